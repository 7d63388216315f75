import { randomBytes } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { Allocator } from './allocator.ts';
import type { Context } from './context.ts';
import { type DiskFile, ignoreOutOfSpace } from './disk/disk.ts';
import type { EncodedBatch } from './format/batch-encoder.ts';
import {
  encodeFileHeader,
  encodeWriteHeader,
  FILE_HEADER_BYTES,
  type FileHeader,
  ID_BYTES,
  type LogPosition,
  WRITE_HEADER_BYTES,
} from './format/headers.ts';
import { segmentName } from './format/names.ts';

export interface Segment {
  readonly header: FileHeader;
  readonly fileBytes: number;
}

/** Where the next write goes in the last segment. */
export interface LogEnd {
  readonly offset: number;
  readonly sequence: number;
}

interface ActiveSegment extends Segment {
  readonly file: DiskFile;
}

// So that a new broker starts without waiting for a whole segment of zeros.
const FIRST_SEGMENT_BYTES = 1024 * 1024;

/** The numbered segment files. Only the last is written, and only the oldest is deleted. */
export class SegmentLog {
  readonly journalId: Buffer;
  readonly #context: Context;
  readonly #allocator: Allocator;
  /** The sizes of the segments before the active one, oldest first. */
  readonly #sealed: number[] = [];
  #sealedBytes = 0;
  #active: ActiveSegment | undefined;
  #offset = 0;
  #sequence = 1;
  #oldestNeeded = 1;

  constructor(context: Context, allocator: Allocator, journalId: Buffer) {
    this.#context = context;
    this.#allocator = allocator;
    this.journalId = journalId;
  }

  get active(): number {
    return this.#active?.header.segment ?? 0;
  }

  get oldest(): number {
    return this.active - this.#sealed.length;
  }

  /** Without the active segment's zeros. */
  get usedBytes(): number {
    return this.#sealedBytes + this.#offset;
  }

  get fileBytes(): number {
    return this.#sealedBytes + (this.#active?.fileBytes ?? 0);
  }

  /** False while a new journal has had so little use that it may stay small. */
  get isInUse(): boolean {
    return this.active > 1 || this.#offset * 4 > this.fileBytes;
  }

  create(): Promise<void> {
    return this.roll(0, Math.min(FIRST_SEGMENT_BYTES, this.#allocator.segmentBytes));
  }

  async resume(segments: readonly Segment[], end: LogEnd): Promise<void> {
    for (const { fileBytes } of segments.slice(0, -1)) this.#seal(fileBytes);
    const { header, fileBytes } = segments.at(-1) as Segment;
    const file = await this.#context.disk.open(segmentName(header.segment), 'synced');
    // The limits may be lower than when it was made.
    const keptBytes = Math.min(fileBytes, Math.max(end.offset, this.#allocator.segmentBytes));
    this.#active = { header, file, fileBytes: keptBytes };
    this.#offset = end.offset;
    this.#sequence = end.sequence;
    this.#oldestNeeded = this.oldest;
    if (keptBytes < fileBytes) await file.truncate(keptBytes);
  }

  /** Resolves once the batch is synced. After running out of space it may be called again, with any batch. */
  async append({ operations, payloads, payloadsBytes }: EncodedBatch): Promise<LogPosition> {
    const bytes = WRITE_HEADER_BYTES + operations.length + payloadsBytes;
    if (this.#offset + bytes > (this.#active as ActiveSegment).fileBytes) await this.roll(bytes);
    const active = this.#active as ActiveSegment;
    const offset = this.#offset;
    const fields = {
      operationsChecksum: crc32(operations),
      operationsBytes: operations.length,
      payloadsBytes,
      sequence: this.#sequence,
      oldestSegment: this.#oldestNeeded,
    };
    const header = encodeWriteHeader(fields, active.header.salt, offset);
    await active.file.write([header, operations, ...payloads], offset);
    this.#offset += bytes;
    this.#sequence++;
    return { segment: active.header.segment, offset, header };
  }

  /** Starts a new segment with room for a write of this size. */
  async roll(writeBytes: number, bytesWanted?: number): Promise<void> {
    const next = await this.#makeSegment(FILE_HEADER_BYTES + writeBytes, bytesWanted);
    const previous = this.#active;
    const previousBytes = this.#offset;
    if (previous !== undefined) this.#seal(previousBytes);
    this.#active = next;
    this.#offset = FILE_HEADER_BYTES;
    try {
      await this.#context.disk.syncDirectory().catch((cause: Error) => {
        // Not to be retried, whatever the cause: the kernel may have dropped what it could not write.
        throw new Error(`syncing the directory failed: ${cause.message}`, { cause });
      });
      // Left in place, the zeros would count as dead bytes that no compaction gets rid of.
      await previous?.file.truncate(previousBytes).catch(ignoreOutOfSpace);
    } finally {
      await previous?.file.close();
    }
  }

  /** From the next write on, the log says that it can do without its oldest segment. */
  releaseOldest(): void {
    this.#oldestNeeded = this.oldest + 1;
  }

  async deleteOldest(): Promise<void> {
    const { disk } = this.#context;
    await disk.remove(segmentName(this.oldest));
    // Were a later deletion to reach the disk before this one, a power cut would leave a gap.
    await disk.syncDirectory();
    this.#sealedBytes -= this.#sealed.shift() as number;
  }

  async close(): Promise<void> {
    await this.#active?.file.close();
  }

  #seal(bytes: number): void {
    this.#sealed.push(bytes);
    this.#sealedBytes += bytes;
  }

  /** The header is synced before the file gets its name, so a segment without one is never a crash's doing. */
  async #makeSegment(bytesMin: number, bytesWanted: number | undefined): Promise<ActiveSegment> {
    const { disk } = this.#context;
    const spare = await this.#allocator.take(bytesMin, bytesWanted);
    const header = {
      journalId: this.journalId,
      salt: randomBytes(ID_BYTES),
      segment: this.active + 1,
      firstSequence: this.#sequence,
      oldestSegment: this.#oldestNeeded,
    };
    const file = await disk.open(spare.name, 'synced');
    try {
      await file.write([encodeFileHeader('segment', header)], 0);
      await disk.rename(spare.name, segmentName(header.segment));
    } catch (error) {
      this.#allocator.giveBack(spare);
      await file.close();
      throw error;
    }
    return { header, file, fileBytes: spare.bytes };
  }
}
