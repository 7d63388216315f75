import type { Destination } from './routing/destination.ts';

export interface Policy {
  /** Redeliveries before a failing message becomes a dead letter; infinity for no limit. */
  readonly redeliveriesMax: number;
  readonly redeliveryDelayMs: number;
  /** Each further failure multiplies the delay by this. */
  readonly redeliveryMultiplier: number;
  readonly redeliveryDelayMaxMs: number;
  /** One shared queue, or one for each destination, named by a prefix. */
  readonly deadLetter: { readonly queue: string } | { readonly prefix: string };
  /** How long a consumer may hold a message unacknowledged; 0 for ever. */
  readonly ackTimeoutMs: number;
  /** At either size, producers wait. A non-durable subscription drops its oldest message instead. */
  readonly messagesMax: number;
  readonly bytesMax: number;
}

/** Sets some fields of the policy of each destination that matches. A field that is not set is absent. */
export interface PolicyRule {
  readonly pattern: Destination;
  readonly policy: Partial<Policy>;
}

export const DEFAULT_POLICY: Policy = {
  redeliveriesMax: 6,
  redeliveryDelayMs: 0,
  redeliveryMultiplier: 1,
  redeliveryDelayMaxMs: 3_600_000,
  deadLetter: { queue: 'ActiveMQ.DLQ' },
  ackTimeoutMs: 0,
  messagesMax: Number.POSITIVE_INFINITY,
  bytesMax: Number.POSITIVE_INFINITY,
};
