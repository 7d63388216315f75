import type { MemoryBudget } from '@karere/core';
import { memoryExhausted } from './protocol.ts';

const EMPTY = Buffer.alloc(0);

/** Joins the pieces of a frame or message in linear time, and charges them to the memory budget. */
export class ByteCollector {
  readonly #memory: MemoryBudget;
  #buffer: Buffer = EMPTY;
  #length = 0;

  constructor(memory: MemoryBudget) {
    this.#memory = memory;
  }

  get length(): number {
    return this.#length;
  }

  /** Stays intact after `clear`, as no buffer is used twice. */
  view(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  /** Throws `MEMORY_EXHAUSTED`. */
  append(source: Buffer, start: number, end: number): void {
    const length = this.#length + end - start;
    if (length > this.#buffer.length) this.#grow(length);
    source.copy(this.#buffer, this.#length, start, end);
    this.#length = length;
  }

  clear(): void {
    this.#memory.release(this.#buffer.length);
    this.#buffer = EMPTY;
    this.#length = 0;
  }

  // Room follows the bytes that have arrived, never a size that the peer has only declared.
  #grow(length: number): void {
    const capacity = Math.max(length, Math.ceil(this.#buffer.length * 1.5));
    if (!this.#memory.reserve(capacity - this.#buffer.length)) throw memoryExhausted(this.#memory);
    const grown = Buffer.allocUnsafe(capacity);
    this.#buffer.copy(grown, 0, 0, this.#length);
    this.#buffer = grown;
  }
}
