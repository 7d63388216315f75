// How a message looks to protocols that have only text headers and one body of bytes.

import type { Delivery } from '../commands.ts';
import { SCHEDULE_PROPERTY } from '../schedule/schedule.ts';
import type { Content, Value } from './content.ts';
import { DEAD_LETTER_PROPERTY_NAMES, deadLetterProperties } from './dead-letter.ts';
import type { Message } from './message.ts';

export interface PlainBody {
  readonly bytes: Buffer;
  /** The bytes are UTF-8. */
  readonly isText: boolean;
  readonly contentType: string | undefined;
}

const NO_BYTES = Buffer.alloc(0);
const FIRST_OF_GROUP_PROPERTY = 'JMSXGroupFirstForConsumer';
/** They hold for one trip, so that a received message can be sent on whole. */
const SPENT_PROPERTIES = [...Object.values(SCHEDULE_PROPERTY), FIRST_OF_GROUP_PROPERTY];

/** Maps and streams become JSON. */
export function plainBody({ body, contentType }: Content): PlainBody {
  switch (body.kind) {
    case 'none':
      return { bytes: NO_BYTES, isText: false, contentType };
    case 'map':
      return jsonBody({ type: 'map', value: body.entries });
    case 'stream':
      return jsonBody({ type: 'list', value: body.items });
    case 'object':
      return {
        bytes: body.bytes,
        isText: false,
        contentType: contentType ?? 'application/x-java-serialized-object',
      };
    default:
      return { bytes: body.bytes, isText: body.kind === 'text', contentType };
  }
}

function jsonBody(value: Value): PlainBody {
  return { bytes: Buffer.from(valueJson(value)), isText: true, contentType: 'application/json' };
}

/** A long keeps all its digits, bytes become Base64, and NaN and the infinities become strings. */
export function valueJson(value: Value): string {
  if (value === null || typeof value === 'boolean') return String(value);
  if (typeof value === 'string' || Buffer.isBuffer(value)) return JSON.stringify(valueText(value));
  switch (value.type) {
    case 'list':
      return `[${value.value.map(valueJson).join()}]`;
    case 'map':
      return `{${Array.from(value.value, ([key, item]) => `${JSON.stringify(key)}:${valueJson(item)}`).join()}}`;
    case 'char':
      return JSON.stringify(value.value);
    default:
      return Number.isFinite(Number(value.value)) ? valueText(value) : `"${value.value}"`;
  }
}

/** A property as the text of a header. */
export function valueText(value: Value): string {
  if (value === null) return '';
  if (typeof value !== 'object') return String(value);
  if (Buffer.isBuffer(value)) return value.toString('base64');
  if (value.type === 'list' || value.type === 'map') return valueJson(value);
  return value.type === 'float' ? floatText(value.value) : String(value.value);
}

/** The fewest digits that give the same float, so that 0.1f is not 0.10000000149011612. */
function floatText(value: number): string {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(Number(value.toPrecision(9)));
}

/** The URI that a dead letter came from, or that a virtual topic's or composite's message was sent to. */
export function originalDestinationOf({ envelope }: Message, delivery: Delivery): string | undefined {
  const { uri } = envelope.destination;
  return delivery.deadLetter?.origin ?? (uri === delivery.destination.uri ? undefined : uri);
}

/** The producer's properties, with those that the broker adds: of a dead letter, a copy, or a group's first. */
export function deliveredProperties(message: Message, delivery: Delivery): ReadonlyMap<string, Value> {
  const { content, envelope } = message;
  const { deadLetter, isFirstOfGroup } = delivery;
  const given = content.properties;
  const original = originalDestinationOf(message, delivery);
  const hasSpent = given.size > 0 && SPENT_PROPERTIES.some((name) => given.has(name));
  if (original === undefined && !isFirstOfGroup && !hasSpent) return given;
  const properties = new Map(given);
  for (const name of SPENT_PROPERTIES) properties.delete(name);
  if (original !== undefined) properties.set('originalDestination', original);
  if (isFirstOfGroup) properties.set(FIRST_OF_GROUP_PROPERTY, true);
  if (deadLetter === undefined) return properties;
  for (const name of DEAD_LETTER_PROPERTY_NAMES) properties.delete(name);
  return new Map([...properties, ...deadLetterProperties(deadLetter, envelope)]);
}
