import type { DeadLetter, Delivery } from '../commands.ts';
import { type Lane, STATE } from './lane.ts';
import type { Reader } from './reader.ts';
import type { Tags } from './tags.ts';

/** One delivery of a reference, from dispatch until it is settled. It does not hold the payload. */
export class Lease implements Delivery {
  readonly reader: Reader;
  readonly lane: Lane;
  readonly position: number;
  readonly redeliveries: number;
  readonly expiresAt: number;
  readonly isPersistent: boolean;
  readonly tags: Tags;
  /** Orders the leases of one consumer. */
  order = 0;
  /** The ack timeout took it back. */
  isRevoked = false;

  /** Describes the lane's current row. */
  constructor(reader: Reader, lane: Lane, position: number, expiresAt: number, tags: Tags) {
    this.reader = reader;
    this.lane = lane;
    this.position = position;
    this.redeliveries = lane.failures || (lane.is(STATE.flagged) ? 1 : 0);
    this.expiresAt = expiresAt;
    this.isPersistent = lane.is(STATE.persistent);
    this.tags = tags;
  }

  get deadLetter(): DeadLetter | undefined {
    return this.tags.deadLetter;
  }
}
