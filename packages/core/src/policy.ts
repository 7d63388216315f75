import { ANY_REST, ANY_SEGMENT, Destination, literalName, NAME_BYTES_MAX } from './routing/destination.ts';
import { patternCovers } from './routing/patterns.ts';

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
  /** Every consumer is exclusive. */
  readonly exclusive: boolean;
  /** How many of a topic's last messages are kept for retroactive consumers. */
  readonly historyMessages: number;
  /** How long a queue may stay empty and unused before it is deleted; 0 for ever. */
  readonly inactivityMs: number;
  /** How long a sender's duplicate key is remembered; 0 for not at all. */
  readonly duplicateWindowMs: number;
}

/** Sets some fields of the policy of each destination that matches. A field that is not set is absent. */
export interface PolicyRule {
  readonly pattern: Destination;
  readonly policy: Partial<Policy>;
}

const SHARED_DEAD_LETTER_QUEUE = 'ActiveMQ.DLQ';

export const DEFAULT_POLICY: Policy = {
  redeliveriesMax: 6,
  redeliveryDelayMs: 0,
  redeliveryMultiplier: 1,
  redeliveryDelayMaxMs: 3_600_000,
  deadLetter: { queue: SHARED_DEAD_LETTER_QUEUE },
  ackTimeoutMs: 0,
  messagesMax: Number.POSITIVE_INFINITY,
  bytesMax: Number.POSITIVE_INFINITY,
  exclusive: false,
  historyMessages: 0,
  inactivityMs: 0,
  duplicateWindowMs: 600_000,
};

function specificity(segment: string | undefined): number {
  if (segment === ANY_REST) return 0;
  return segment === ANY_SEGMENT ? 1 : 2;
}

/** The first segment that differs in kind decides: a name beats `*`, which beats `>`. */
function bySpecificity({ pattern: a }: PolicyRule, { pattern: b }: PolicyRule): number {
  for (let index = 0; index < Math.max(a.segments.length, b.segments.length); index++) {
    const difference = specificity(a.segments[index]) - specificity(b.segments[index]);
    if (difference !== 0) return difference;
  }
  return 0;
}

export class Policies {
  readonly keepsHistory: boolean;
  /** Infinity if no rule deletes queues. */
  readonly shortestInactivityMs: number;
  readonly #rules: readonly PolicyRule[];

  constructor(rules: readonly PolicyRule[]) {
    this.#rules = rules.toSorted(bySpecificity);
    this.keepsHistory = rules.some(({ policy }) => policy.historyMessages);
    this.shortestInactivityMs = Math.min(
      ...rules.map(({ policy }) => policy.inactivityMs || Number.POSITIVE_INFINITY),
    );
  }

  /** Every rule that matches applies. Of two that set a field, the more specific or else the later wins. */
  of(destination: Destination): Policy {
    let merged = DEFAULT_POLICY;
    for (const { pattern, policy } of this.#rules) {
      if (pattern.kind === destination.kind && patternCovers(pattern.segments, destination.segments)) {
        merged = { ...merged, ...policy };
      }
    }
    return merged;
  }

  isDeadLetterQueue({ kind, name }: Destination): boolean {
    if (kind !== 'queue') return false;
    return [DEFAULT_POLICY, ...this.#rules.map((rule) => rule.policy)].some(({ deadLetter }) => {
      if (deadLetter === undefined) return false;
      return 'queue' in deadLetter ? name === deadLetter.queue : name.startsWith(deadLetter.prefix);
    });
  }
}

export function deadLetterQueueOf(origin: Destination, { deadLetter }: Policy): Destination {
  if ('queue' in deadLetter) return new Destination('queue', deadLetter.queue);
  const name = deadLetter.prefix + literalName(origin);
  return new Destination('queue', Buffer.byteLength(name) > NAME_BYTES_MAX ? SHARED_DEAD_LETTER_QUEUE : name);
}

/** The wait before the delivery that follows a message's nth failure. */
export function redeliveryDelayMs(policy: Policy, failures: number): number {
  if (policy.redeliveryDelayMs === 0) return 0;
  const delayMs = policy.redeliveryDelayMs * policy.redeliveryMultiplier ** (failures - 1);
  return Math.round(Math.min(delayMs, Math.max(policy.redeliveryDelayMaxMs, policy.redeliveryDelayMs)));
}
