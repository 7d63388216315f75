import { PagedTable } from '../table/paged-table.ts';
import type { Slicer } from './slicer.ts';

/** The segment of a payload whose bytes the store does not have. */
export const NOWHERE = 0;

export interface PayloadPlace {
  readonly messageId: number;
  readonly bytes: number;
  readonly segment: number;
  readonly offset: number;
}

/** Told of each payload, reference and record that enters (1) or leaves (-1) a segment. */
export interface Ledger {
  payload(segment: number, sign: number, bytes: number): void;
  reference(segment: number, sign: number, tags: string): void;
  record(segment: number, sign: number, key: string, value: Buffer): void;
}

const HOLDERS = 0;
const BYTES = 1;
const SEGMENT = 2;
const OFFSET = 3;

/** Where each payload lies, and how many references name it. Either may be known first. */
export class PayloadTable {
  readonly #rows = new PagedTable(4);
  readonly #row = new Float64Array(4);
  readonly #ledger: Ledger;
  /** Payloads that had no reference at some time since the last sweep. */
  #orphans: number[] = [];
  #swept = 0;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  get size(): number {
    return this.#rows.size;
  }

  /** Adds a payload, or gives it a new place. */
  place(messageId: number, bytes: number, segment: number, offset: number): void {
    const rows = this.#rows;
    if (rows.seek(messageId)) {
      this.#charge(-1);
      rows.set(BYTES, bytes);
      rows.set(SEGMENT, segment);
      rows.set(OFFSET, offset);
    } else {
      this.#put(messageId, 0, bytes, segment, offset);
      this.#orphans.push(messageId);
    }
    if (segment !== NOWHERE) this.#ledger.payload(segment, 1, bytes);
  }

  find(messageId: number): PayloadPlace | undefined {
    return this.#rows.seek(messageId) ? this.#current(messageId) : undefined;
  }

  /** The payload with the lowest id from this one on. */
  findFrom(messageId: number): PayloadPlace | undefined {
    const found = this.#rows.seekAtLeast(messageId);
    return found < 0 ? undefined : this.#current(found);
  }

  bytesOf(messageId: number): number {
    return this.#rows.seek(messageId) ? this.#rows.get(BYTES) : 0;
  }

  /** The lowest ids of payloads that lie in this segment or an earlier one. */
  idsUpTo(segment: number, count: number): number[] {
    return this.#rows.keysUpTo(SEGMENT, segment, count);
  }

  retain(messageId: number): void {
    const rows = this.#rows;
    if (rows.seek(messageId)) rows.set(HOLDERS, rows.get(HOLDERS) + 1);
    else this.#put(messageId, 1, 0, NOWHERE, 0);
    // The first reference nearly always follows its payload at once, which keeps the list short.
    if (this.#orphans.at(-1) === messageId) this.#orphans.pop();
  }

  release(messageId: number): void {
    const rows = this.#rows;
    rows.seek(messageId);
    const holders = rows.get(HOLDERS) - 1;
    rows.set(HOLDERS, holders);
    if (holders === 0) this.#orphans.push(messageId);
  }

  /** Forgets the payloads that no reference names. This ends a batch. */
  async sweep(slicer: Slicer): Promise<void> {
    while (!this.#sweepSlice(slicer)) await slicer.pause();
  }

  #sweepSlice(slicer: Slicer): boolean {
    const rows = this.#rows;
    while (this.#swept < this.#orphans.length) {
      if (rows.seek(this.#orphans[this.#swept++] as number) && rows.get(HOLDERS) === 0) {
        this.#charge(-1);
        rows.remove();
      }
      if (slicer.step()) return false;
    }
    this.#orphans = [];
    this.#swept = 0;
    return true;
  }

  #current(messageId: number): PayloadPlace {
    const rows = this.#rows;
    return { messageId, bytes: rows.get(BYTES), segment: rows.get(SEGMENT), offset: rows.get(OFFSET) };
  }

  #charge(sign: number): void {
    const segment = this.#rows.get(SEGMENT);
    if (segment !== NOWHERE) this.#ledger.payload(segment, sign, this.#rows.get(BYTES));
  }

  #put(messageId: number, holders: number, bytes: number, segment: number, offset: number): void {
    const row = this.#row;
    row[HOLDERS] = holders;
    row[BYTES] = bytes;
    row[SEGMENT] = segment;
    row[OFFSET] = offset;
    this.#rows.put(messageId, row);
  }
}
