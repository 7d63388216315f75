import type { DeadLetter, Delivery } from '../commands.ts';
import { type Lane, STATE } from './lane.ts';
import type { Reader } from './reader.ts';

/** One delivery of a reference, from dispatch until it is settled. It does not hold the payload. */
export class Lease implements Delivery {
  readonly reader: Reader;
  readonly lane: Lane;
  readonly position: number;
  readonly redeliveries: number;
  readonly expiresAt: number;
  readonly deadLetter: DeadLetter | undefined;
  /** Orders the leases of one consumer. */
  sequence = 0;
  /** The ack timeout took it back. */
  isRevoked = false;

  /** Describes the lane's current row. */
  constructor(
    reader: Reader,
    lane: Lane,
    position: number,
    expiresAt: number,
    deadLetter: DeadLetter | undefined,
  ) {
    this.reader = reader;
    this.lane = lane;
    this.position = position;
    this.redeliveries = lane.failures || (lane.is(STATE.flagged) ? 1 : 0);
    this.expiresAt = expiresAt;
    this.deadLetter = deadLetter;
  }
}
