import { type Delivery, quote } from '@karere/core';
import { type Frame, StompError, type Version } from '../frames/frame.ts';
import type { Subscription } from './subscription.ts';

/** A delivery that the client has yet to answer, in its subscription's list. */
export interface Pending {
  /** What an ACK calls it: on 1.2 its ack id, and before that its message id. */
  readonly key: string;
  readonly subscription: Subscription;
  readonly delivery: Delivery;
  /** An ack timeout or the end of its subscription has taken it back. */
  isStale: boolean;
  older: Pending | undefined;
  newer: Pending | undefined;
}

/** Finds the delivery that an ACK or NACK means, over all of a connection's subscriptions. */
export class Unacked {
  readonly usesAckIds: boolean;
  readonly #staleMax: number;
  /** Message ids repeat, as when two subscriptions get one message. */
  readonly #byKey = new Map<string, Pending[]>();
  /** Kept so that the core hears of a late ack, which must fail a transaction. Oldest first. */
  readonly #stale = new Set<Pending>();
  #lastAckId = 0;
  /** Some delivery is not in the table, so an unknown message id may be a true one. */
  #hasForgotten = false;

  constructor(version: Version, staleMax: number) {
    this.usesAckIds = version === '1.2';
    this.#staleMax = staleMax;
  }

  nextAckId(): string {
    return String(++this.#lastAckId);
  }

  add(pending: Pending): void {
    // The client cannot tell this delivery from an earlier one of the message, so it means this one.
    const earlier = this.#stale.size > 0 ? this.#byKey.get(pending.key) : undefined;
    const replaced = earlier?.find(
      (twin) => twin.isStale && twin.subscription.id === pending.subscription.id,
    );
    if (replaced !== undefined) this.remove(replaced);
    const twins = this.usesAckIds ? undefined : this.#byKey.get(pending.key);
    if (twins === undefined) this.#byKey.set(pending.key, [pending]);
    else twins.push(pending);
  }

  /** Notes a delivery that needs no answer. */
  skip(): void {
    this.#hasForgotten = true;
  }

  remove(pending: Pending): void {
    const twins = this.#byKey.get(pending.key) as Pending[];
    if (twins.length === 1) this.#byKey.delete(pending.key);
    else twins.splice(twins.indexOf(pending), 1);
    if (pending.isStale) this.#stale.delete(pending);
    pending.subscription.unlink(pending);
    this.#hasForgotten = true;
  }

  markStale(pending: Pending): void {
    pending.isStale = true;
    this.#stale.add(pending);
    if (this.#stale.size <= this.#staleMax) return;
    for (const oldest of this.#stale) {
      this.remove(oldest);
      if (this.#stale.size <= this.#staleMax / 2) return;
    }
  }

  /** Gives nothing for a delivery that is already settled, and throws for one that was never made. */
  find(frame: Frame): Pending | undefined {
    const key = frame.require(this.usesAckIds ? 'id' : 'message-id');
    const twins = this.#byKey.get(key);
    const id = this.usesAckIds ? undefined : frame.get('subscription');
    const matches = ({ subscription }: Pending): boolean => id === undefined || subscription.id === id;
    const found = twins?.find((twin) => !twin.isStale && matches(twin)) ?? twins?.find(matches);
    if (found !== undefined || this.#mayHaveGiven(key)) return found;
    const header = this.usesAckIds ? 'ack' : 'message-id';
    const where = id === undefined ? 'this connection' : `the subscription ${quote(id)}`;
    throw new StompError(`${frame.command} names ${quote(key)}, the "${header}" of no message on ${where}`);
  }

  #mayHaveGiven(key: string): boolean {
    if (!this.usesAckIds) return this.#hasForgotten;
    return /^[1-9]\d*$/.test(key) && Number(key) <= this.#lastAckId;
  }
}
