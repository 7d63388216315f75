import { Destination, Message } from '@karere/core';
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
