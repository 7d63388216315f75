import { expect, test } from 'vitest';
import { plainBody, valueText } from '../src/index.ts';

test('a map becomes JSON that keeps every digit and is always valid', () => {
  const entries = new Map([
    ['long', { type: 'long', value: 2n ** 63n - 1n }],
    ['float', { type: 'float', value: Math.fround(0.1) }],
    ['nan', { type: 'double', value: Number.NaN }],
    ['"', { type: 'list', value: [null, true, '😀\n', Buffer.from([0, 255]), { type: 'char', value: 'c' }] }],
  ]);
  const { bytes, ...rest } = plainBody({ properties: new Map(), body: { kind: 'map', entries } });
  expect(bytes.toString()).toBe(
    '{"long":9223372036854775807,"float":0.1,"nan":"NaN","\\"":[null,true,"😀\\n","AP8=","c"]}',
  );
  expect(rest).toEqual({ isText: true, contentType: 'application/json' });
});

test('a property becomes bare text', () => {
  const values = ['a"b', false, null, { type: 'int', value: -3 }, { type: 'float', value: Number.NaN }];
  expect(values.map(valueText)).toEqual(['a"b', 'false', '', '-3', 'NaN']);
});
