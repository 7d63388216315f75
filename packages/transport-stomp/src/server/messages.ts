// A SEND frame as a core message, and a core message as a MESSAGE frame.

import { isUtf8 } from 'node:buffer';
import {
  type Body,
  coreFormat,
  DEFAULT_PRIORITY,
  type Delivery,
  Destination,
  deliveredProperties,
  type Message,
  originalDestinationOf,
  plainBody,
  type SendRequest,
  type Transaction,
  type Value,
  valueText,
} from '@karere/core';
import { badHeader, type Frame } from '../frames/frame.ts';
import type { Output } from '../frames/output.ts';
import type { Destinations } from './destinations.ts';

/**
 * Headers that the broker acts on or vouches for. None becomes a property or is made from one, so a
 * received message can be sent on with all its headers.
 */
const BROKER_HEADERS: ReadonlySet<string> = new Set([
  'destination',
  'content-length',
  'amq-msg-type',
  'receipt',
  'transaction',
  'persistent',
  'priority',
  'expires',
  'timestamp',
  'message-id',
  'subscription',
  'ack',
  'redelivered',
  'browser',
  'original-destination',
  'JMSXGroupID',
  'JMSXGroupSeq',
  'JMSXUserID',
]);
/** The producer's own headers that have a field in the content. */
const CONTENT_HEADERS: ReadonlySet<string> = new Set(['correlation-id', 'reply-to', 'type', 'content-type']);
const NO_PROPERTIES: ReadonlyMap<string, Value> = new Map();

export function toSendRequest(
  frame: Frame,
  destinations: Destinations,
  transaction: Transaction | undefined,
): SendRequest {
  const destination = destinations.parse(frame.require('destination'));
  const replyTo = frame.get('reply-to');
  return {
    destination,
    durable: frame.flag('persistent'),
    priority: frame.integer('priority') ?? DEFAULT_PRIORITY,
    timestamp: frame.integer('timestamp', 0) ?? 0,
    expiresAt: Math.max(frame.integer('expires') ?? 0, 0),
    deliverAt: 0,
    group: frame.get('JMSXGroupID'),
    format: coreFormat,
    payload: coreFormat.fromContent({
      correlationId: frame.get('correlation-id'),
      replyTo: replyTo ? destinations.parse(replyTo) : undefined,
      type: frame.get('type'),
      contentType: frame.get('content-type'),
      groupSequence: frame.integer('JMSXGroupSeq'),
      properties: propertiesOf(frame),
      body: bodyOf(frame),
    }),
    producerBytes: frame.body.length,
    transaction,
  };
}

function propertiesOf({ headers }: Frame): ReadonlyMap<string, Value> {
  let properties: Map<string, Value> | undefined;
  for (let index = 0; index < headers.length; index += 2) {
    const name = headers[index] as string;
    const value = headers[index + 1] as string;
    if (!BROKER_HEADERS.has(name) && !CONTENT_HEADERS.has(name)) {
      properties ??= new Map();
      if (!properties.has(name)) properties.set(name, value);
    }
  }
  return properties ?? NO_PROPERTIES;
}

/** ActiveMQ's rule: a body with a length is bytes, and one without is text. */
function bodyOf(frame: Frame): Body {
  const stated = frame.get('amq-msg-type');
  const kind = stated?.toLowerCase() ?? (frame.get('content-length') === undefined ? 'text' : 'bytes');
  if (kind !== 'text' && kind !== 'bytes') throw badHeader('amq-msg-type', 'text or bytes', stated ?? '');
  return { kind: kind === 'text' && isUtf8(frame.body) ? 'text' : 'bytes', bytes: frame.body };
}

/** `lines` are the headers that depend on the subscription: the ids and the destination. */
export function writeMessage(
  output: Output,
  destinations: Destinations,
  lines: string,
  message: Message,
  delivery: Delivery,
): void {
  const { envelope, content } = message;
  const { bytes, isText, contentType } = plainBody(content);
  const replyTo = content.replyTo && destinations.spell(content.replyTo);
  let head = `MESSAGE\n${lines}expires:${delivery.expiresAt}\npriority:${envelope.priority}\ntimestamp:${envelope.timestamp}\n`;
  if (!isText || !isUtf8(bytes)) head += `content-length:${bytes.length}\n`;
  else if (bytes.includes(0)) head += `content-length:${bytes.length}\namq-msg-type:text\n`;
  if (envelope.durable) head += 'persistent:true\n';
  if (delivery.redeliveries > 0) head += 'redelivered:true\n';
  const original = originalDestinationOf(message, delivery);
  if (original !== undefined)
    head += output.line('original-destination', destinations.spell(Destination.parse(original)));
  const contentLines =
    output.line('content-type', contentType) +
    output.line('correlation-id', content.correlationId) +
    output.line('reply-to', replyTo) +
    output.line('type', content.type);
  head += contentLines + output.line('JMSXGroupID', envelope.group);
  if (content.groupSequence !== undefined) head += `JMSXGroupSeq:${content.groupSequence}\n`;
  const properties = deliveredProperties(message, delivery);
  if (properties.size > 0) head += propertyLines(output, properties, contentLines);
  output.write(`${head}\n`, bytes);
}

function propertyLines(output: Output, properties: ReadonlyMap<string, Value>, contentLines: string): string {
  let lines = '';
  for (const [name, value] of properties) {
    // Some clients trim names, and some let the last of two headers win.
    const trimmed = name.trim();
    if (trimmed === '' || BROKER_HEADERS.has(trimmed)) continue;
    if (CONTENT_HEADERS.has(trimmed) && `\n${contentLines}`.includes(`\n${trimmed}:`)) continue;
    lines += output.line(output.escaping.name(name), valueText(value));
  }
  return lines;
}
