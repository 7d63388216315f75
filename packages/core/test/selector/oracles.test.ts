import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BrokerError } from '../../src/index.ts';
import { compileSelector } from '../../src/selector/selector.ts';
import { anyContent, anyUnicode } from '../support/contents.ts';
import { int, long, messageWith, OPTIONS, truthOf } from './select.ts';

test('AND, OR and NOT are the least, the greatest and the opposite of false < unknown < true', () => {
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom({ text: 'no', rank: 0 }, { text: 'missing', rank: 1 }, { text: 'yes', rank: 2 }),
      tie('node').map(({ text, rank }) => ({ text: `NOT ${text}`, rank: 2 - rank })),
      fc
        .array(fc.array(tie('node'), { minLength: 1, maxLength: 2 }), { minLength: 1, maxLength: 2 })
        .map((terms) => ({
          text: `(${terms.map((term) => term.map(({ text }) => text).join(' AND ')).join(' OR ')})`,
          rank: Math.max(...terms.map((term) => Math.min(...term.map(({ rank }) => rank)))),
        })),
    ),
  }));
  const property = fc.property(node, ({ text, rank }) => {
    expect(truthOf(text, { yes: true, no: false })).toBe([false, null, true][rank]);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('integer arithmetic is exact arithmetic cut to the width of the wider operand', () => {
  const exact = {
    '+': (a, b) => a + b,
    '-': (a, b) => a - b,
    '*': (a, b) => a * b,
    '/': (a, b) => a / b,
    '%': (a, b) => a % b,
  };
  const operand = fc.oneof(fc.integer().map(int), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(long));
  const property = fc.property(operand, fc.constantFrom(...Object.keys(exact)), operand, (a, operator, b) => {
    fc.pre(Number(b.value) !== 0);
    const bits = a.type === 'int' && b.type === 'int' ? 32 : 64;
    const result = BigInt.asIntN(bits, exact[operator](BigInt(a.value), BigInt(b.value)));
    expect(truthOf(`a ${operator} b = ${result} AND a ${operator} b <> ${result ^ 1n}`, { a, b })).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('no operator throws, whatever the types of the properties', () => {
  const selectors = [
    ...['=', '<>', '<', '> 0 AND', 'OR'].map((operator) => `a ${operator} b`),
    ...['+', '-', '*', '/', '%'].map((operator) => `-a ${operator} +b > a`),
    "NOT a LIKE '%a_%' OR a IN ('') OR a BETWEEN b AND 1f",
  ].flatMap((text) =>
    [false, true].map((convertStrings) => compileSelector(text, { ...OPTIONS, convertStrings })),
  );
  const text = fc.oneof(anyUnicode, fc.constantFrom('0', '1e999', '-9223372036854775809', 'true'));
  const property = fc.property(anyContent(text), ({ properties }) => {
    const [a, b] = properties.values();
    for (const selector of selectors) expect(selector.matches(messageWith({ a, b }))).toBeTypeOf('boolean');
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('any text either compiles or is refused with a position', () => {
  const words = `a b ( ) ' " 'x' , = < + - * / . 0 0x 1e 9 _ L NOT AND OR IN IS NULL LIKE ESCAPE BETWEEN TRUE 😀`;
  const text = fc.string({ unit: fc.constantFrom(' ', ' ', ' ', ...words.split(' ')) });
  const property = fc.property(text, (source) => {
    try {
      compileSelector(source, OPTIONS).matches(messageWith({ a: int(1) }));
    } catch (error) {
      expect(error).toBeInstanceOf(BrokerError);
      expect(error.message).toMatch(/ at position \d+: /);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
