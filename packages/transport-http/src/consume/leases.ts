import { randomBytes } from 'node:crypto';
import type { Core, Delivery, Identity, Outcome, Timer } from '@karere/core';
import { HttpError } from '../errors.ts';
import type { Feed } from './feed.ts';

const TOKEN_BYTES = 16;
const REFERENCE = /^(?<token>[\da-f]+)(?:\.(?<index>\d+))?$/;

/** The hold that a client has on the messages of one response. */
export class Lease {
  readonly token = randomBytes(TOKEN_BYTES).toString('hex');
  readonly feed: Feed;
  readonly user: string | undefined;
  /** The unsettled ones, by their place in the response. */
  readonly deliveries = new Map<number, Delivery>();
  expiresAt = 0;
  timer: Timer | undefined;

  constructor(feed: Feed, user: string | undefined) {
    this.feed = feed;
    this.user = user;
  }

  get path(): string {
    return `/api/lease/${this.token}`;
  }
}

/** A lease, or with an index one of its messages. */
export interface Held {
  readonly lease: Lease;
  readonly index?: number | undefined;
}

export class Leases {
  readonly #core: Core;
  readonly #byToken = new Map<string, Lease>();
  #messageCount = 0;

  constructor(core: Core) {
    this.#core = core;
  }

  /** How many more messages can be leased. */
  get room(): number {
    return this.#core.limits.unsettledPerConsumer - this.#messageCount;
  }

  checkRoom(): void {
    if (this.room > 0) return;
    throw new HttpError('TOO_MANY_HELD', `The limit of ${this.#messageCount} leased messages is reached`);
  }

  grant(feed: Feed, { user }: Identity, deliveries: readonly Delivery[], durationMs: number): Lease {
    const lease = new Lease(feed, user);
    for (const [index, delivery] of deliveries.entries()) {
      if (feed.onLoss(delivery, () => this.#forget(lease, index))) lease.deliveries.set(index, delivery);
    }
    this.#messageCount += lease.deliveries.size;
    if (lease.deliveries.size > 0) {
      this.#byToken.set(lease.token, lease);
      this.extend(lease, durationMs);
    }
    return lease;
  }

  /** Takes `TOKEN` or `TOKEN.INDEX`. */
  find(reference: string, { user }: Identity): Held {
    const { token = '', index: digits } = REFERENCE.exec(reference)?.groups ?? {};
    const lease = this.#byToken.get(token);
    const index = digits === undefined ? undefined : Number(digits);
    if (lease !== undefined && lease.user === user && (index === undefined || lease.deliveries.has(index))) {
      return { lease, index };
    }
    throw new HttpError('LEASE_NOT_FOUND', 'The lease has expired, has been settled, or was never given');
  }

  extend(lease: Lease, durationMs: number): void {
    const { clock } = this.#core;
    lease.timer?.cancel();
    lease.expiresAt = clock.now() + durationMs;
    lease.timer = clock.setTimer(durationMs, () => this.settle({ lease }, 'failed'));
  }

  settle({ lease, index }: Held, outcome: Outcome, cause?: string): void {
    for (const each of index === undefined ? lease.deliveries.keys() : [index]) {
      const delivery = lease.deliveries.get(each) as Delivery;
      this.#forget(lease, each);
      lease.feed.settle(delivery, outcome, cause);
    }
  }

  #forget(lease: Lease, index: number): void {
    if (lease.deliveries.delete(index)) this.#messageCount--;
    if (lease.deliveries.size > 0) return;
    lease.timer?.cancel();
    this.#byToken.delete(lease.token);
  }
}
