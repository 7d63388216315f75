import { coreFormat, Destination, Message } from '@karere/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { anyContent, anyUnicode, plainContent } from '../../../core/test/support/contents.ts';
import { amqpFormat, outgoingMessage } from '../../src/format/index.ts';
import { decode, hex, large, list, map, NOW, ORDERS, properties, received, str, sym } from './messages.ts';

const ENVELOPE = {
  id: 1,
  destination: ORDERS,
  durable: false,
  priority: 4,
  timestamp: NOW,
  expiresAt: 0,
  deliverAt: 0,
};
const JAVA_OBJECT = 'application/x-java-serialized-object';
const UUID = '00112233445566778899aabbccddeeff';
const EMPTY = { properties: new Map(), body: { kind: 'none' } };

const contentOf = (...sections) => received(hex(...sections)).content;
const encoded = (content) => amqpFormat.fromContent({ ...EMPTY, ...content }, ENVELOPE);
const of = (type, value) => ({ type, value });
const contentType = (type) => properties({ 6: sym(type) });
const jmsType = (code) => `005372${map(sym('x-opt-jms-msg-type'), `510${code}`)}`;
const bytes = Buffer.from('é');
const DATA = '005375a002c3a9';
const [TEXT, BYTES] = [
  { kind: 'text', bytes },
  { kind: 'bytes', bytes },
];

test.each([
  ['no section', '', { kind: 'none' }],
  ['a null', '00537740', { kind: 'none' }],
  ['a string', `005377${str('é')}`, TEXT],
  ['a described string', `005377005301${str('é')}`, TEXT],
  ['a string that is not UTF-8', '005377a101ff', { kind: 'bytes', bytes: hex('ff') }],
  ['a binary value', '005377a002c3a9', BYTES],
  ['data', DATA, BYTES],
  ['data in pieces', '005375a001c3 005375a001a9 005378c10100', BYTES],
  ['data after a footer', `005378c10100${DATA}`, BYTES],
  ['plain text data', contentType('text/plain') + DATA, TEXT],
  ['JSON data', contentType('Application/LD+JSON; charset="UTF-8"') + DATA, TEXT],
  [
    'text data with a BOM',
    `${contentType('text/csv')}005375a003efbbbf`,
    { kind: 'text', bytes: hex('efbbbf') },
  ],
  ['text data in Latin-1', contentType('text/plain;charset=iso-8859-1') + DATA, BYTES],
  [
    'text data that is not UTF-8',
    `${contentType('text/plain')}005375a001ff`,
    { kind: 'bytes', bytes: hex('ff') },
  ],
  ['compressed text data', properties({ 6: sym('text/plain'), 7: sym('gzip') }) + DATA, BYTES],
  ['a JMS BytesMessage with a textual type', jmsType(3) + contentType('text/plain') + DATA, BYTES],
  ['a JMS TextMessage as data', jmsType(5) + DATA, TEXT],
  ['a Java object', contentType(JAVA_OBJECT) + DATA, { kind: 'object', bytes }],
  [
    'a map',
    `005377${map(sym('a'), '41', '5407', '42')}`,
    {
      kind: 'map',
      entries: new Map([
        ['a', true],
        ['7', false],
      ]),
    },
  ],
  ['a list', `005377${list('41')}`, { kind: 'stream', items: [true] }],
  ['sequences', `005376${list('41')}005376${list('42')}`, { kind: 'stream', items: [true, false] }],
  ['a number', '0053775407', { kind: 'stream', items: [of('int', 7)] }],
])('the body of a message with %s', (_name, sections, body) => {
  expect(contentOf(sections).body).toEqual(body);
});

test('a body of more than a million values is not decoded, and stays whole', () => {
  const payload = Buffer.concat([hex('005377'), large('d0', 1_000_000, Buffer.alloc(1_000_000, 0x43))]);
  const { body } = received(payload).content;
  expect(body.kind).toBe('bytes');
  expect(body.bytes.equals(payload)).toBe(true);
});

test.each([
  ['50ff', of('short', 255)],
  ['60ffff', of('int', 65535)],
  ['70ffffffff', of('long', 2n ** 32n - 1n)],
  ['807fffffffffffffff', of('long', 2n ** 63n - 1n)],
  ['808000000000000000', of('double', 2 ** 63)],
  ['830000000000000005', of('long', 5n)],
  [sym('s'), 's'],
  [`98${UUID}`, '00112233-4455-6677-8899-aabbccddeeff'],
  ['7400000001', hex('00000001')],
  ['e003015407', of('list', [of('int', 7)])],
])('the property %s, whose type JMS lacks, gets the nearest', (value, expected) => {
  expect(contentOf('005374', map(str('p'), value)).properties.get('p')).toEqual(expected);
});

test.each([
  [str('ID:a'), 'ID:a', 'ID:a'],
  [str('a'), 'ID:AMQP_NO_PREFIX:a', 'a'],
  [str('ID:AMQP_ULONG:1'), 'ID:AMQP_STRING:ID:AMQP_ULONG:1'],
  ['80ffffffffffffffff', 'ID:AMQP_ULONG:18446744073709551615'],
  [`98${UUID}`, 'ID:AMQP_UUID:00112233-4455-6677-8899-aabbccddeeff'],
  ['a0020aff', 'ID:AMQP_BINARY:0AFF'],
])(
  'the id %s reads as Qpid JMS shows it, and gets its type back',
  (id, messageId, correlationId = messageId) => {
    expect(contentOf(properties({ 0: id, 5: id }))).toMatchObject({ messageId, correlationId });
    for (const content of [{ messageId }, { correlationId }, { correlationId: messageId }]) {
      expect(encoded(content).includes(hex(id))).toBe(true);
    }
  },
);

test.each(['ID:AMQP_ULONG:18446744073709551616', 'ID:AMQP_ULONG:', 'ID:AMQP_UUID:1', 'ID:AMQP_BINARY:ABC'])(
  'the id %s, which does not fit its type, goes out as a string',
  (correlationId) => {
    expect(decode(encoded({ correlationId })).correlation_id).toBe(correlationId);
  },
);

test.each([
  ['r', '40', 'queue://r'],
  ['r', '5101', 'topic://r'],
  ['temp-topic://r', '5100', 'temp-topic://r'],
  ['a,,b', '40', undefined],
])('the reply address %s with the annotation %s is %s', (address, kind, uri) => {
  const annotations = `005372${map(sym('x-opt-jms-reply-to'), kind)}`;
  expect(contentOf(annotations, properties({ 4: str(address) })).replyTo?.uri).toBe(uri);
});

test('rhea reads a message that came over another protocol', () => {
  const destination = new Destination('topic', 'prices');
  const envelope = {
    ...ENVELOPE,
    destination,
    durable: true,
    priority: 7,
    expiresAt: NOW + 9,
    deliverAt: NOW + 1,
    group: 'g',
    user: 'app',
  };
  const payload = coreFormat.fromContent({
    messageId: 'ID:m',
    correlationId: 'c',
    replyTo: new Destination('temp-queue', 'r'),
    type: 't',
    contentType: 'text/plain',
    groupSequence: 2,
    properties: new Map([['n', of('int', -1)]]),
    body: { kind: 'text', bytes: Buffer.from('😀') },
  });
  const delivery = { redeliveries: 0, expiresAt: envelope.expiresAt };
  const wire = Buffer.concat(outgoingMessage(new Message(envelope, coreFormat, payload), delivery));
  expect({ ...decode(wire) }).toEqual({
    durable: true,
    priority: 7,
    ttl: 9,
    message_annotations: {
      'x-opt-jms-msg-type': 5,
      'x-opt-jms-dest': 1,
      'x-opt-jms-reply-to': 2,
      'x-opt-delivery-time': NOW + 1,
    },
    message_id: 'ID:m',
    user_id: Buffer.from('app'),
    to: 'topic://prices',
    subject: 't',
    reply_to: 'temp-queue://r',
    correlation_id: 'c',
    content_type: 'text/plain',
    absolute_expiry_time: new Date(NOW + 9),
    creation_time: new Date(NOW),
    group_id: 'g',
    group_sequence: 2,
    application_properties: { n: -1 },
    body: '😀',
  });
  // Qpid JMS casts these to Byte.
  expect(wire.includes(hex(sym('x-opt-jms-msg-type'), '5105', sym('x-opt-jms-dest'), '5101'))).toBe(true);
});

test('text that is not UTF-8 goes out as data, which no client fails to decode', () => {
  expect(decode(encoded({ body: { kind: 'text', bytes: hex('ff') } })).body.content).toEqual(hex('ff'));
});

test('any content comes back from AMQP as it was', () => {
  const property = fc.property(anyContent(anyUnicode), (generated) => {
    const content = {
      ...generated,
      messageId: generated.messageId?.replace(/^/, 'ID:'),
      contentType: generated.body.kind === 'object' ? JAVA_OBJECT : generated.contentType,
    };
    expect(plainContent(received(encoded(content)).content)).toEqual({
      ...content,
      messageId: content.messageId ?? expect.stringMatching(/^ID:karere:\d+:\d+$/),
    });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
