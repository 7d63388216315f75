import fc from 'fast-check';
import { expect, test } from 'vitest';
import { truthOf } from './select.ts';

const like = (value, pattern, suffix = '') => truthOf(`v LIKE '${pattern}' ${suffix}`, { v: value });

/** The textbook table: after each pattern character, which prefixes of the value match. */
function oracle(value, pattern) {
  const characters = [...value];
  let row = [true, ...characters.map(() => false)];
  for (const wanted of pattern) {
    const before = row;
    row = [wanted === '%' && before[0]];
    for (const [index, character] of characters.entries()) {
      row.push(
        wanted === '%'
          ? row[index] || before[index + 1]
          : before[index] && (wanted === '_' || wanted === character),
      );
    }
  }
  return row.at(-1);
}

test.each([
  ['12993', '12%3', '', true],
  ['1234', '12%3', '', false],
  ['a', 'a%a', '', false],
  ['', '%', '', true],
  ['A', 'a', '', false],
  ['a\nb\r\n', 'a_b%', '', true],
  ['a\n', 'a', '', false],
  ['😀', '_', '', true],
  ['😀', '%__', '', false],
  ['ab', '.*', '', false],
  ['_foo', '\\_%', "ESCAPE '\\'", true],
  ['bar', '\\_%', "ESCAPE '\\'", false],
  ['5%!', '5!%!!', "ESCAPE '!'", true],
  ['%', '😀%', "ESCAPE '😀'", true],
  ['!a!', '!a!', "ESCAPE '!'", true],
  ['a', '%%', "ESCAPE '%'", false],
])('%j LIKE %j %s is %s', (value, pattern, suffix, truth) => {
  expect(like(value, pattern, suffix)).toBe(truth);
});

test('short patterns agree with the textbook algorithm', () => {
  const characters = ['a', 'b', '\n', '😀', '\ud83d', '\ude00'];
  const text = (units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  const property = fc.property(
    text(characters),
    text([...characters, '%', '%', '%', '_']),
    (value, pattern) => {
      expect(like(value, pattern)).toBe(oracle(value, pattern));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

test('long patterns that nearly match agree with the textbook algorithm', () => {
  const outcomes = new Set();
  const character = fc.constantFrom('a', 'a', 'a', 'b', '😀');
  const edit = fc.tuple(fc.nat(), fc.constantFrom('_', '_', '_', '%', 'a', ''));
  const long = fc.array(character, { minLength: 40, maxLength: 150, size: 'max' });
  const property = fc.property(long, fc.nat(8), fc.array(edit, { maxLength: 5 }), (value, margin, edits) => {
    const middle = value.slice(margin, value.length - margin);
    for (const [index, replacement] of edits) middle[index % middle.length] = replacement;
    const pattern = `%${middle.join('')}%`;
    const truth = like(value.join(''), pattern);
    expect(truth).toBe(oracle(value.join(''), pattern));
    outcomes.add(truth);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
  expect(outcomes).toEqual(new Set([true, false]));
});

test('a pattern that would make a backtracking matcher run for ever is answered', () => {
  expect(like('a'.repeat(100_000), `${'%a'.repeat(2000)}%b%`)).toBe(false);
  expect(like('a'.repeat(100_000), `${'%a_'.repeat(2000)}%b%`)).toBe(false);
});

test('a search past the work allowed is unknown, while the ends of any value can be matched', () => {
  const value = `${'a'.repeat(9_000_000)}b`;
  expect(like(value, '%ab%')).toBe(null);
  expect(like(value, `%${'a_'.repeat(5000)}b%`)).toBe(null);
  expect(like(value, 'a%a%ab')).toBe(true);
  expect(like(value.slice(2_000_000), '%ab%')).toBe(true);
});
