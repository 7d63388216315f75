import { randomUUID } from 'node:crypto';
import { DEFAULT_PRIORITY, DUPLICATE_KEY_PROPERTY, PRIORITY_MAX, type Value } from '@karere/core';
import type { Body, DeliveryOptions, SendOptions } from './api/index.ts';
import {
  anything,
  type Checks,
  checkOptions,
  flag,
  milliseconds,
  name,
  record,
  signal,
  text,
  whole,
} from './checks.ts';
import type { Outgoing } from './providers/provider.ts';
import { type Target, targetOf } from './temporary.ts';
import { toBody, toProperties } from './values.ts';

/** A thousand years. Added to the time, it stays an exact integer. */
const PERIOD_MS_MAX = 1000 * 365 * 86_400_000;
const NO_PROPERTIES: ReadonlyMap<string, Value> = new Map();

export const DELIVERY: Checks<DeliveryOptions> = {
  persistent: flag,
  priority: whole(0, PRIORITY_MAX),
  timeToLive: milliseconds(0, PERIOD_MS_MAX),
  delay: milliseconds(0, PERIOD_MS_MAX),
};

export const SEND: Checks<SendOptions> = {
  ...DELIVERY,
  properties: record,
  correlationId: text,
  replyTo: anything,
  type: text,
  contentType: {
    expected: 'ASCII text',
    accepts: (value) => typeof value === 'string' && /^[ -~]*$/.test(value),
  },
  group: text,
  groupSequence: whole(-(2 ** 31), 2 ** 31 - 1),
  duplicateKey: name,
  signal,
};

const ID_PREFIX = `ID:${randomUUID()}:`;
let sequence = 0;

export function nextId(): string {
  return ID_PREFIX + ++sequence;
}

/** A checked copy of what the application has sent. */
export interface Draft {
  readonly id: string;
  readonly signal: AbortSignal | undefined;
  /** With the names that its temporary destinations have now. */
  address(): Outgoing;
}

function propertiesOf({ properties, duplicateKey }: SendOptions): ReadonlyMap<string, Value> {
  if (duplicateKey !== undefined)
    return toProperties({ ...properties, [DUPLICATE_KEY_PROPERTY]: duplicateKey });
  return properties ? toProperties(properties) : NO_PROPERTIES;
}

export function draftOf(
  target: Target,
  given: Body,
  options: SendOptions,
  defaults: DeliveryOptions,
  id = nextId(),
): Draft {
  checkOptions(options, SEND);
  const { correlationId, type, contentType, group, groupSequence } = options;
  const {
    persistent: durable = defaults.persistent ?? true,
    priority = defaults.priority ?? DEFAULT_PRIORITY,
  } = options;
  const { timeToLive = defaults.timeToLive, delay = defaults.delay } = options;
  const body = toBody(given);
  const properties = propertiesOf(options);
  const replyTo = options.replyTo === undefined ? undefined : targetOf(options.replyTo);
  const timestamp = Date.now();
  const expiresAt = timeToLive ? timestamp + Math.ceil(timeToLive) : 0;
  const deliverAt = delay ? timestamp + Math.ceil(delay) : 0;
  return {
    id,
    signal: options.signal,
    address: () => ({
      headers: { destination: target.destination, durable, priority, timestamp, expiresAt, deliverAt, group },
      content: {
        messageId: id,
        correlationId,
        replyTo: replyTo?.destination,
        type,
        contentType,
        groupSequence,
        properties,
        body,
      },
    }),
  };
}
