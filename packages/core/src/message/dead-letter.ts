import type { DeadLetter } from '../commands.ts';
import type { Value } from './content.ts';
import type { Envelope } from './envelope.ts';

/** The properties that a dead letter gains on every protocol, under ActiveMQ's names. */
export function deadLetterProperties(deadLetter: DeadLetter, envelope: Envelope): Map<string, Value> {
  const properties = new Map<string, Value>([
    ['dlqDeliveryFailureCause', deadLetter.cause],
    ['originalDestination', deadLetter.origin],
  ]);
  if (deadLetter.subscription !== undefined) properties.set('originalSubscription', deadLetter.subscription);
  if (envelope.expiresAt !== 0) {
    properties.set('originalExpiration', { type: 'long', value: BigInt(envelope.expiresAt) });
  }
  return properties;
}

/** A message that is sent again and dies again may carry any of these from its earlier death. */
export const DEAD_LETTER_PROPERTY_NAMES: ReadonlySet<string> = new Set([
  'dlqDeliveryFailureCause',
  'originalDestination',
  'originalSubscription',
  'originalExpiration',
]);
