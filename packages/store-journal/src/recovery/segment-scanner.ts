import { crc32 } from 'node:zlib';
import { zeros } from '../disk/disk.ts';
import { type FileWindow, WINDOW_BYTES } from '../disk/file-window.ts';
import {
  decodeWriteHeader,
  type FileHeader,
  ID_BYTES,
  type LogPosition,
  WRITE_HEADER_BYTES,
  type WriteHeader,
  writeBytesOf,
} from '../format/headers.ts';
import { OperationReader } from '../format/operations.ts';
import { PAYLOAD_CHECKSUM_BYTES, payloadChecksum } from '../format/payloads.ts';

/** A write whose header and operations are intact. */
export interface ScannedWrite {
  readonly position: LogPosition;
  readonly header: WriteHeader;
  readonly operations: Buffer;
  readonly damagedPayloads: readonly { readonly messageId: number; readonly offset: number }[];
}

/** Reads one segment for recovery. It judges nothing, and changes nothing. */
export class SegmentScanner {
  readonly #window: FileWindow;
  readonly #segment: FileHeader;

  constructor(window: FileWindow, segment: FileHeader) {
    this.#window = window;
    this.#segment = segment;
  }

  async writeAt(offset: number, sequence: number): Promise<ScannedWrite | undefined> {
    const header = await this.#headerAt(offset);
    if (header?.sequence !== sequence) return undefined;
    const bytes = await this.#window.at(offset, writeBytesOf(header));
    const payloadsStart = WRITE_HEADER_BYTES + header.operationsBytes;
    const operations = bytes.subarray(WRITE_HEADER_BYTES, payloadsStart);
    if (bytes.length < writeBytesOf(header) || crc32(operations) !== header.operationsChecksum)
      return undefined;

    const damagedPayloads: { messageId: number; offset: number }[] = [];
    const reader = new OperationReader(operations);
    let at = payloadsStart;
    for (let operation = reader.next(); operation !== undefined; operation = reader.next()) {
      if (operation.kind !== 'notePayload') continue;
      const { messageId } = operation;
      const start = at + PAYLOAD_CHECKSUM_BYTES;
      const checksum = payloadChecksum(messageId, bytes.subarray(start, start + operation.bytes));
      if (checksum !== bytes.readUInt32LE(at)) damagedPayloads.push({ messageId, offset: offset + at });
      at = start + operation.bytes;
    }
    const headerBytes = Buffer.from(bytes.subarray(0, WRITE_HEADER_BYTES));
    const position = { segment: this.#segment.segment, offset, header: headerBytes };
    return { position, header, operations: Buffer.from(operations), damagedPayloads };
  }

  /** A write starts only once the one before is synced, so even its header alone vouches for that one. */
  async hasWriteAfter(offset: number, sequence: number): Promise<boolean> {
    for (let from = offset; from + WRITE_HEADER_BYTES <= this.#window.fileBytes; ) {
      // Small steps stay within the window that the scan has read already.
      const bytes = await this.#window.at(from, WINDOW_BYTES / 16);
      const found = bytes.indexOf(this.#segment.salt);
      if (found >= 0 && ((await this.#headerAt(from + found))?.sequence ?? 0) > sequence) return true;
      from += found >= 0 ? found + 1 : Math.max(1, bytes.length - ID_BYTES);
    }
    return false;
  }

  /** The end of the last byte from this offset on that is not zero, or the offset if there is none. */
  async endOfData(offset: number): Promise<number> {
    let end = offset;
    for (let from = offset; from < this.#window.fileBytes; from += WINDOW_BYTES) {
      const bytes = await this.#window.at(from, WINDOW_BYTES);
      if (!bytes.equals(zeros(bytes.length))) end = from + bytes.findLastIndex((byte) => byte !== 0) + 1;
    }
    return end;
  }

  async #headerAt(offset: number): Promise<WriteHeader | undefined> {
    return decodeWriteHeader(await this.#window.at(offset, WRITE_HEADER_BYTES), this.#segment.salt, offset);
  }
}
