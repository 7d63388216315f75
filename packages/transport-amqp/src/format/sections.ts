// The layout of a message: AMQP 1.0, section 3.2.

import { quote } from '@karere/core';
import { AmqpDecodeError } from '../codec/error.ts';
import { Reader } from '../codec/reader.ts';

/** Descriptor codes, which rise in the order that the sections must have. */
export const Section = {
  header: 0x70,
  deliveryAnnotations: 0x71,
  messageAnnotations: 0x72,
  properties: 0x73,
  applicationProperties: 0x74,
  data: 0x75,
  sequence: 0x76,
  value: 0x77,
  footer: 0x78,
} as const;

const SYMBOLS = [
  'amqp:header:list',
  'amqp:delivery-annotations:map',
  'amqp:message-annotations:map',
  'amqp:properties:list',
  'amqp:application-properties:map',
  'amqp:data:binary',
  'amqp:amqp-sequence:list',
  'amqp:amqp-value:*',
  'amqp:footer:map',
];

export const HeaderField = { durable: 0, priority: 1, ttl: 2, firstAcquirer: 3, deliveryCount: 4 } as const;

export const PropertiesField = {
  messageId: 0,
  to: 2,
  subject: 3,
  replyTo: 4,
  correlationId: 5,
  contentType: 6,
  contentEncoding: 7,
  absoluteExpiryTime: 8,
  creationTime: 9,
  groupId: 10,
  groupSequence: 11,
} as const;

export function sectionName(section: number): string {
  return SYMBOLS[section - Section.header]?.split(':')[1] as string;
}

export function isBody(section: number): boolean {
  return section >= Section.data && section <= Section.value;
}

/** Reads a section's descriptor, and leaves the reader at its value. */
export function readSection(reader: Reader): number {
  const descriptor = reader.descriptor('A message section');
  const section = typeof descriptor === 'number' ? descriptor : Section.header + SYMBOLS.indexOf(descriptor);
  if (section >= Section.header && section <= Section.footer) return section;
  const shown = typeof descriptor === 'number' ? `0x${descriptor.toString(16)}` : quote(descriptor);
  throw new AmqpDecodeError(`The descriptor ${shown} is not that of a message section`);
}

/** Calls `visit` with a reader at the value of each section of a valid message. */
export function forEachSection(
  payload: Buffer,
  visit: (section: number, reader: Reader, start: number, end: number) => void,
): void {
  const reader = new Reader(payload);
  while (reader.offset < payload.length) {
    const start = reader.offset;
    const section = readSection(reader);
    const valueStart = reader.offset;
    reader.skip();
    const end = reader.offset;
    reader.offset = valueStart;
    visit(section, reader, start, end);
    reader.offset = end;
  }
}
