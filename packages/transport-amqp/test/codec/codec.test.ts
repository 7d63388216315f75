import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AmqpDecodeError, Reader, skipValue, Writer } from '../../src/codec/index.ts';
import { damaged, hex, list, map, str, sym, types } from '../format/messages.ts';

const skip = (bytes) => skipValue(bytes, 0, bytes.length);
const of = (type, value) => ({ type, value });
const SIXTEEN = '00112233445566778899aabbccddeeff';

/** Each encoding of section 1.6. */
const VALUES = [
  ['40', null],
  ['41', true],
  ['42', false],
  ['5601', true],
  ['5600', false],
  ['50ff', of('ubyte', 255)],
  ['60ffff', of('ushort', 65535)],
  ['43', of('uint', 0)],
  ['52ff', of('uint', 255)],
  ['70ffffffff', of('uint', 2 ** 32 - 1)],
  ['44', of('ulong', 0n)],
  ['53ff', of('ulong', 255n)],
  ['80ffffffffffffffff', of('ulong', 2n ** 64n - 1n)],
  ['51ff', of('byte', -1)],
  ['61fffe', of('short', -2)],
  ['54fd', of('int', -3)],
  ['71fffffffc', of('int', -4)],
  ['55fb', of('long', -5n)],
  ['810020000000000001', of('long', 2n ** 53n + 1n)],
  ['723fc00000', of('float', 1.5)],
  ['824000000000000000', of('double', 2)],
  ['7400112233', of('decimal', hex('00112233'))],
  ['840011223344556677', of('decimal', hex('0011223344556677'))],
  [`94${SIXTEEN}`, of('decimal', hex(SIXTEEN))],
  ['730001f600', of('char', '😀')],
  ['73ffffffff', of('char', '\ufffd')],
  ['83ffffffffffffffff', of('timestamp', -1n)],
  [`98${SIXTEEN}`, of('uuid', hex(SIXTEEN))],
  ['a00107', of('binary', hex('07'))],
  ['b00000000107', of('binary', hex('07'))],
  ['a102c3a9', of('string', 'é')],
  ['b10000000161', of('string', 'a')],
  ['a30161', of('symbol', 'a')],
  ['b30000000161', of('symbol', 'a')],
  ['45', of('list', [])],
  ['c0020141', of('list', [true])],
  ['d0000000050000000141', of('list', [true])],
  ['c103024142', of('map', [true, false])],
  ['d100000006000000024142', of('map', [true, false])],
  ['e0020240', of('array', [null, null])],
  ['e00402540102', of('array', [of('int', 1), of('int', 2)])],
  ['f00000000a00000001005301a10161', of('array', [of('string', 'a')])],
  ['e00501c0020141', of('array', [of('list', [true])])],
  ['00530141', { type: 'described', descriptor: of('ulong', 1n), value: true }],
];

test.each(VALUES)('%s is read with its type, and refused if any of it is missing', (encoded, value) => {
  const bytes = hex('ff', encoded, 'ff');
  const end = bytes.length - 1;
  expect(skipValue(bytes, 1, bytes.length)).toBe(end);
  const reader = new Reader(bytes, 1);
  expect(reader.read()).toEqual(value);
  expect(reader.offset).toBe(end);
  expect(new Reader(bytes, 1).encoded()).toEqual(hex(encoded));
  for (let cut = 1; cut < end; cut++) expect(() => skipValue(bytes, 1, cut)).toThrow(AmqpDecodeError);
});

describe('the scanner', () => {
  test.each([
    ['an array of 2^32-1 nulls', 'f0 00000005 ffffffff 40', 'values are claimed'],
    ['a list that claims 30 million items', 'd0 00000005 01c9c380 40', 'values are claimed'],
    ['small arrays of nulls that add up', list(...Array(20).fill('e0023240')), 'values are claimed'],
    ['a string of 4 GiB', 'b1 ffffffff 61', 'cut short'],
    ['an item that overruns its list', 'c0 03 01 a102 6161', 'cut short'],
    ['a list without a count', 'c000', 'cut short'],
    ['an array without a constructor', 'e0 01 00', 'cut short'],
    ['a list with bytes to spare', 'c0 03 01 40 40', 'disagrees with its count'],
    ['an array shorter than its count', 'e0 03 02 50 01', 'disagrees with its count'],
    ['a key without a value', map('40'), 'key without a value'],
    ['an unknown type', '57 00', '0x57 at byte 0 is not an AMQP type'],
    ['an array of an unknown type', 'e0 02 00 01', '0x01 at byte 3'],
    ['endless descriptors of descriptors', '00'.repeat(20_000), 'nested more than 32'],
    ['a value described again and again', `${'0044'.repeat(20_000)}40`, 'nested more than 32'],
    ['array elements described again and again', `e0 ca 00 ${'0044'.repeat(100)}40`, 'nested more than 32'],
  ])('refuses %s', (_name, encoded, cause) => {
    expect(() => skip(hex(encoded))).toThrow(AmqpDecodeError);
    expect(() => skip(hex(encoded))).toThrow(cause);
  });

  test('allows a depth of 32 and no more', () => {
    const nest = (depth) => (depth === 0 ? '40' : list(nest(depth - 1)));
    expect(skip(hex(nest(32)))).toBe(97);
    expect(() => skip(hex(nest(33)))).toThrow('nested more than 32');
  });

  test('passes only what the reader and rhea both read to the same end', () => {
    let passed = 0;
    const sample = hex(
      list(str('a'), map(sym('k'), 'e00402540102'), 'e00501c0020141', '00530141', '45', '5601'),
    );
    const property = fc.property(damaged(sample), (bytes) => {
      let end: number;
      try {
        end = skip(bytes);
      } catch (error) {
        expect(error).toBeInstanceOf(AmqpDecodeError);
        return;
      }
      passed++;
      for (const reader of [new Reader(bytes), new types.Reader(bytes)]) {
        reader.read();
        expect(reader.offset ?? reader.position).toBe(end);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 5000 });
    expect(passed).toBeGreaterThan(100);
  });
});

test('rhea reads what the writer wrote, however often its buffer grew', () => {
  const writer = new Writer(1);
  writer.descriptor(0x77);
  const mark = writer.begin('list');
  writer.integer('ushort', 65535);
  writer.integer('int', -4);
  writer.bigint('long', -5n);
  writer.float(1.5);
  writer.string('é'.repeat(128));
  writer.symbol('s'.repeat(255));
  writer.binary(hex('07'));
  writer.end(mark, 7);
  const read = new types.Reader(writer.finish()).read();
  expect(read.descriptor.value).toBe(0x77);
  expect(read.value.map(({ type, value }) => [type.name, value])).toEqual([
    ['Ushort', 65535],
    ['Int', -4],
    ['Long', -5],
    ['Float', 1.5],
    ['Str32', 'é'.repeat(128)],
    ['Sym8', 's'.repeat(255)],
    ['Vbin8', hex('07')],
  ]);
});
