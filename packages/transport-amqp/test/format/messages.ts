import { Destination, Message } from '@karere/core';
import fc from 'fast-check';
import rhea from 'rhea';
import { amqpFormat, inspectMessage, outgoingMessage, sendHeaders } from '../../src/format/index.ts';

export const NOW = 1_800_000_000_000;
export const ORDERS = new Destination('queue', 'orders');
export const { encode, decode } = rhea.message;
export const { types } = rhea;

export const hex = (...parts) => Buffer.from(parts.join('').replaceAll(' ', ''), 'hex');
const sized = (code, content) =>
  `${code}${Buffer.of(content.length).toString('hex')}${content.toString('hex')}`;
export const str = (text) => sized('a1', Buffer.from(text));
export const sym = (text) => sized('a3', Buffer.from(text));
export const list = (...items) => sized('c0', Buffer.concat([Buffer.of(items.length), hex(...items)]));
export const map = (...items) => `c1${list(...items).slice(2)}`;

export function received(payload) {
  return new Message({ id: 1, ...sendHeaders(inspectMessage(payload), ORDERS, NOW) }, amqpFormat, payload);
}

export function delivered(payload, changes = {}) {
  const message = received(payload);
  const delivery = {
    redeliveries: 0,
    expiresAt: message.envelope.expiresAt,
    deadLetter: undefined,
    ...changes,
  };
  return outgoingMessage(message, delivery);
}

/** Generates copies of the bytes with a few of them changed, often into format codes. */
export function damaged(original) {
  const byte = fc.oneof(
    fc.nat(255),
    fc.nat(8),
    fc.constantFrom(0x40, 0x45, 0x53, 0x70, 0x77, 0xa0, 0xa1, 0xc0, 0xc1, 0xe0),
  );
  const position = fc.noBias(fc.nat(original.length - 1));
  return fc.array(fc.tuple(position, byte), { minLength: 1, maxLength: 3 }).map((edits) => {
    const bytes = Buffer.from(original);
    for (const [index, value] of edits) bytes[index] = value;
    return bytes;
  });
}

/** A list or map too large for `list` and `map`. */
export function large(code, count, items) {
  const head = hex(code, '00'.repeat(8));
  head.writeUInt32BE(items.length + 4, 1);
  head.writeUInt32BE(count, 5);
  return Buffer.concat([head, items]);
}

/** A properties section with the fields of these indexes. */
export function properties(fields) {
  return `005373${list(...Array.from({ length: 13 }, (_, index) => fields[index] ?? '40'))}`;
}
