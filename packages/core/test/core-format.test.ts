import fc from 'fast-check';
import { expect, test } from 'vitest';
import { coreFormat, Destination } from '../src/index.ts';
import { anyContent, anyUnicode, plainContent } from './support/contents.ts';

const hex = (text) => Buffer.from(text.replace(/\s/g, ''), 'hex');
const decode = (payload) => plainContent(coreFormat.toContent(payload));
const bytes = Buffer.from('hi');

test('every content comes back as it was, halves of surrogate pairs included', () => {
  const text = fc.oneof(anyUnicode, fc.string({ unit: fc.constantFrom('a', '\ud83d', '\ude00') }));
  const property = fc.property(anyContent(text), (content) => {
    expect(decode(coreFormat.fromContent(content))).toEqual(content);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([63, 64, 8191, 8192, 2 ** 20])(
  'a string of %i bytes, where a size gets longer, comes back',
  (length) => {
    const content = {
      type: 'x'.repeat(length),
      groupSequence: 2 ** 32,
      properties: new Map(),
      body: { kind: 'text', bytes },
    };
    expect(decode(coreFormat.fromContent(content))).toEqual(content);
  },
);

test('the stored bytes of the fields and values never change', () => {
  const content = {
    messageId: 'm',
    correlationId: '\ud800',
    replyTo: new Destination('topic', 'r'),
    type: 'é',
    contentType: 'x'.repeat(64),
    groupSequence: -1,
    properties: new Map([['p', true]]),
    body: {
      kind: 'stream',
      items: [
        null,
        false,
        Buffer.of(9),
        { type: 'byte', value: -1 },
        { type: 'short', value: 2 },
        { type: 'int', value: 3 },
        { type: 'long', value: 4n },
        { type: 'float', value: 1 },
        { type: 'double', value: 2 },
        { type: 'char', value: 'c' },
      ],
    },
  };
  const stored = hex(`05 71
    01 03 03026d   02 04 030500d8   03 0b 0312746f7069633a2f2f72   04 04 0304c3a9
    05 43 038001${'78'.repeat(64)}   06 05 07ffffffff   07 05 0d01027002
    0c0a 00 01 040109 05ff 060002 0700000003 080000000000000004 093f800000 0a4000000000000000 0b0263`);
  expect(coreFormat.code).toBe(1);
  expect(coreFormat.fromContent(content)).toEqual(stored);
  expect(decode(stored)).toEqual(content);
});

test.each([
  ['00 00', { kind: 'none' }],
  ['01 00 6869', { kind: 'bytes', bytes }],
  ['02 00 6869', { kind: 'text', bytes }],
  ['03 00 6869', { kind: 'object', bytes }],
  ['04 00 0d00', { kind: 'map', entries: new Map() }],
])('a body alone is stored as %s', (stored, body) => {
  expect(coreFormat.fromContent({ properties: new Map(), body })).toEqual(hex(stored));
  expect(decode(hex(stored)).body).toEqual(body);
});

test('repeated properties and a declared kind of body have their stored bytes too', () => {
  const fields = {
    repeatedProperties: [
      ['a', '1'],
      ['a', ''],
    ],
    declaresBytes: true,
  };
  const stored = hex('01 12  08 0d 0c04 030261 030231 030261 0300  09 01 02  6869');
  expect(
    coreFormat.fromContent({ ...fields, properties: new Map(), body: { kind: 'bytes', bytes } }),
  ).toEqual(stored);
  expect(coreFormat.toContent(stored)).toMatchObject(fields);
});

test('fields of a later version are skipped', () => {
  expect(decode(hex('01 0c  ff01 02 ffff  7f 00  04 03 030274  6869'))).toMatchObject({
    type: 't',
    body: { bytes },
  });
});

test('the body is a view on the payload, and is found without decoding the properties', () => {
  const payload = hex('01 03  07 01 ff  6869');
  const content = coreFormat.toContent(payload);
  const { bytes: view } = content.body;
  payload.write('H', payload.length - 2);
  expect(view.toString()).toBe('Hi');
  expect(() => content.properties).toThrow('unknown type 255');
});
