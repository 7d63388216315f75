import { PagedTable } from '../table/paged-table.ts';

export const COLUMN = { messageId: 0, bytes: 1, state: 2, expiresAt: 3, notBefore: 4, tags: 5 } as const;
export const COLUMN_COUNT = 6;

// The state column holds these flags, and above them the number of failed deliveries.
export const STATE = {
  /** The store has this reference. */
  stored: 1,
  persistent: 2,
  flagged: 4,
  /** A consumer has the message and has not settled it. */
  taken: 8,
  /** A prepared transaction has acknowledged it, so not even a browser sees it. */
  prepared: 16,
} as const;
const FAILURES_SHIFT = 5;
export const FAILURES_MAX = 65_535;

export function failureState(failures: number, flagged: boolean): number {
  return (failures << FAILURES_SHIFT) | (flagged ? STATE.flagged : 0);
}

/** A queue's references of one priority, keyed by position. The accessors read the current row. */
export class Lane extends PagedTable {
  readonly priority: number;

  constructor(priority: number) {
    super(COLUMN_COUNT);
    this.priority = priority;
  }

  get messageId(): number {
    return this.get(COLUMN.messageId);
  }

  get bytes(): number {
    return this.get(COLUMN.bytes);
  }

  get failures(): number {
    return this.get(COLUMN.state) >> FAILURES_SHIFT;
  }

  is(flag: number): boolean {
    return (this.get(COLUMN.state) & flag) !== 0;
  }

  mark(flag: number, on: boolean): void {
    const state = this.get(COLUMN.state);
    this.set(COLUMN.state, on ? state | flag : state & ~flag);
  }

  /** Flags the reference, and sets its failures. */
  markSeen(failures: number): void {
    const flags = this.get(COLUMN.state) & ((1 << FAILURES_SHIFT) - 1);
    this.set(COLUMN.state, flags | failureState(failures, true));
  }
}
