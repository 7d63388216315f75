import { NOWHERE, type PositionRange, type Slicer, type StoreIndex } from '@karere/core';
import { addReference, encodeOperations, type Operation, operationBytes } from '../format/operations.ts';
import { PAYLOAD_CHECKSUM_BYTES } from '../format/payloads.ts';

/**
 * Lists an index as operations, in slices between which it keeps changing. Replayed in order with
 * the writes made meanwhile, they give the index as it is at the end: a write to an entry that is
 * not listed yet does nothing, and the entry then comes in its new state.
 */
export class Snapshot {
  isDone = false;
  readonly #slicer: Slicer;
  readonly #ranges: PositionRange[];
  readonly #steps: Generator<void>;
  #slice: Operation[] = [];
  #sliceBytes = 0;
  #segment = NOWHERE;
  #offset = 0;

  constructor(index: StoreIndex, slicer: Slicer) {
    this.#slicer = slicer;
    this.#ranges = index.queueIds().map((queueId) => ({ queueId, first: 0, last: Number.MAX_SAFE_INTEGER }));
    this.#steps = this.#list(index);
  }

  /** A move can take a reference from where the listing has yet to look to where it has been. */
  noteMoved(ranges: readonly PositionRange[]): void {
    for (const range of ranges) this.#ranges.push(range);
  }

  /** No write may be applied until this resolves. */
  async nextSlice(bytesMin: number): Promise<{ operations: Buffer; operationCount: number }> {
    this.#sliceBytes = 0;
    this.#segment = NOWHERE;
    while (this.#sliceBytes < bytesMin && !this.isDone) {
      this.isDone = this.#steps.next().done === true;
      if (this.#slicer.step()) await this.#slicer.pause();
    }
    const slice = this.#slice;
    this.#slice = [];
    const operationCount = slice.filter(({ kind }) => kind !== 'locate').length;
    return { operations: encodeOperations(slice), operationCount };
  }

  *#list(index: StoreIndex): Generator<void> {
    const { payloads } = index;
    for (let place = payloads.findFrom(0); place; place = payloads.findFrom(place.messageId + 1)) {
      const { messageId, bytes, segment, offset } = place;
      if (segment === NOWHERE) continue;
      this.#add({ kind: 'notePayload', messageId, bytes }, segment, offset);
      this.#offset += PAYLOAD_CHECKSUM_BYTES + bytes;
      yield;
    }
    for (const [key, { value, segment }] of index.records) {
      this.#add({ kind: 'putRecord', key, value }, segment, this.#offset);
      yield;
    }
    for (let range = this.#ranges.pop(); range; range = this.#ranges.pop()) {
      let reference = index.findFrom(range.queueId, range.first);
      while (reference !== undefined && reference.position <= range.last) {
        this.#add(addReference(reference), reference.segment, this.#offset);
        yield;
        reference = index.findFrom(range.queueId, reference.position + 1);
      }
    }
  }

  #add(operation: Operation, segment: number, offset: number): void {
    if (segment !== this.#segment || offset !== this.#offset) {
      this.#slice.push({ kind: 'locate', segment, offset });
      this.#segment = segment;
      this.#offset = offset;
    }
    this.#slice.push(operation);
    this.#sliceBytes += operationBytes(operation);
  }
}
