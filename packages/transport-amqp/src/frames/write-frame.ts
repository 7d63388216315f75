// The frames that go with every message, encoded in place. Numbers take their widest form, so each
// field has a fixed offset.

import type { Writer } from '@karere/wire';
import { Code } from '../codec/codes.ts';
import { Descriptor } from './descriptors.ts';
import { encodeState } from './encode-control.ts';
import { ACCEPTED, type DeliveryState } from './performatives.ts';

export const EMPTY_FRAME = Buffer.from([0, 0, 0, 8, 2, 0, 0, 0]);

/** The frame header, the descriptor, and a list32's code, size and count. */
const FIELDS_OFFSET = 20;
const TRANSFER_HEAD_BYTES = FIELDS_OFFSET + 19;
const DISPOSITION_HEAD_BYTES = FIELDS_OFFSET + 12;
const ACCEPTED_BYTES = encodeState(ACCEPTED);

export interface TransferHead {
  readonly handle: number;
  readonly deliveryId: number;
  readonly settled: boolean;
  /** Encoded. It names the transaction of a send. */
  readonly state: Buffer | undefined;
}

export function transferHeadBytes({ state }: TransferHead): number {
  return state === undefined ? TRANSFER_HEAD_BYTES : TRANSFER_HEAD_BYTES + 1 + state.length;
}

/** The payload must be written next. The delivery id serves as the tag. */
export function writeTransferHead(
  writer: Writer,
  channel: number,
  head: TransferHead,
  payloadBytes: number,
  more: boolean,
): void {
  const { handle, deliveryId, settled, state } = head;
  const headBytes = transferHeadBytes(head);
  const start = writer.reserve(headBytes);
  const { buffer } = writer;
  putFrameHeader(buffer, start, headBytes + payloadBytes, channel);
  let offset = putListHead(buffer, start, Descriptor.transfer, headBytes, state === undefined ? 6 : 8);
  offset = putUint(buffer, offset, handle);
  offset = putUint(buffer, offset, deliveryId);
  buffer[offset++] = Code.binary8;
  buffer[offset++] = 4;
  offset = put32(buffer, offset, deliveryId);
  buffer[offset++] = Code.uint0;
  buffer[offset++] = settled ? Code.true : Code.false;
  buffer[offset++] = more ? Code.true : Code.false;
  if (state !== undefined) {
    buffer[offset++] = Code.null; // rcv-settle-mode
    buffer.set(state, offset);
  }
  writer.commit(start + headBytes);
}

/** Writes one session's settling dispositions, and joins neighbours of equal state into one range. */
export class DispositionWriter {
  readonly #writer: Writer;
  readonly #channel: number;
  readonly #isReceiver: boolean;
  #state: DeliveryState = ACCEPTED;
  #stateBytes = ACCEPTED_BYTES;
  #nextId = -1;
  #mark = -1;

  constructor(writer: Writer, channel: number, isReceiver: boolean) {
    this.#writer = writer;
    this.#channel = channel;
    this.#isReceiver = isReceiver;
  }

  /** States are equal if they are the same object. */
  settle(first: number, last: number, state: DeliveryState): void {
    const end = first === this.#nextId && state === this.#state ? this.#writer.amendableEnd(this.#mark) : -1;
    // Not wrapped, so that no joined range crosses 2^32, which some peers cannot follow.
    this.#nextId = last + 1;
    if (end === -1) this.#write(first, last, state);
    // `last` is followed by `settled` and the state.
    else put32(this.#writer.buffer, end - this.#stateBytes.length - 5, last);
  }

  #write(first: number, last: number, state: DeliveryState): void {
    if (state !== this.#state) this.#stateBytes = state === ACCEPTED ? ACCEPTED_BYTES : encodeState(state);
    this.#state = state;
    const size = DISPOSITION_HEAD_BYTES + this.#stateBytes.length;
    const start = this.#writer.reserve(size);
    const { buffer } = this.#writer;
    putFrameHeader(buffer, start, size, this.#channel);
    let offset = putListHead(buffer, start, Descriptor.disposition, size, 5);
    buffer[offset++] = this.#isReceiver ? Code.true : Code.false;
    offset = putUint(buffer, offset, first);
    offset = putUint(buffer, offset, last);
    buffer[offset++] = Code.true;
    buffer.set(this.#stateBytes, offset);
    this.#writer.commit(start + size);
    this.#mark = this.#writer.totalBytes;
  }
}

function putFrameHeader(buffer: Buffer, start: number, size: number, channel: number): void {
  put32(buffer, start, size);
  // A data offset of two words, and the type 0.
  put32(buffer, start + 4, 0x0200_0000 | channel);
}

/** `listEnd` counts from the start of the frame. */
function putListHead(buffer: Buffer, start: number, code: number, listEnd: number, count: number): number {
  buffer[start + 8] = Code.described;
  buffer[start + 9] = Code.smallUlong;
  buffer[start + 10] = code;
  buffer[start + 11] = Code.list32;
  put32(buffer, start + 12, listEnd - 16);
  return put32(buffer, start + 16, count);
}

function putUint(buffer: Buffer, offset: number, value: number): number {
  buffer[offset] = Code.uint;
  return put32(buffer, offset + 1, value);
}

function put32(buffer: Buffer, offset: number, value: number): number {
  buffer[offset] = value >>> 24;
  buffer[offset + 1] = value >>> 16;
  buffer[offset + 2] = value >>> 8;
  buffer[offset + 3] = value;
  return offset + 4;
}
