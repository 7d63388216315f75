import { describe, expect, test } from 'vitest';
import { BrokerError, Destination, Message } from '../../src/index.ts';
import { compileSelector } from '../../src/selector/selector.ts';
import { byte, double, ENVELOPE, float, int, long, messageWith, OPTIONS, truthOf, typed } from './select.ts';

const PROPERTIES = {
  yes: true,
  no: false,
  s: 'abc',
  ten: '10',
  n: int(7),
  b: byte(-128),
  big: long(2n ** 53n + 1n),
  f: float(Math.fround(0.1)),
  nan: double(Number.NaN),
  c: typed('char')('x'),
  bytes: Buffer.of(1),
  nothing: null,
  'a-"b"': 'quoted',
  größe$_1: int(1),
  ın: int(1),
};

describe.each([
  [
    true,
    [
      "s = 'abc' and n bEtWeEn 7 AND 8 Or no",
      "\t(s\r\n<>\f'ABC')",
      'yes OR missing',
      'yes OR yes AND no',
      'NOT n = 8',
      'yes = TRUE AND no <> true AND (n > 1) = yes',
      'missing IS NULL AND nothing IS NULL AND bytes IS NOT NULL AND N IS NULL AND constructor IS NULL',
      "'it''s' LIKE 'it_s' AND '' = ''",
      "s IN ('x', 'abc') AND s NOT IN ('ab') AND n NOT IN ('7') AND n NOT LIKE '7'",
      'n NOT BETWEEN 8 AND missing',
      `"a-""b""" = 'quoted' AND größe$_1 = 1 AND ın = 1 AND c = 'x'`,
      '1 + 2 * 3 = 7 AND 10 - 3 - 2 = 5 AND 12 / 2 / 3 = 2 AND - -n = +7 AND n -1 = 6',
      'n / 2 = 3 AND -n / 2 = -3 AND n / 2.0 = 3.5 AND -n % 4 = -3',
      '-b = 128 AND b * b = 16384',
      '2147483647 + 1 = -2147483648 AND 2147483647L + 1 = 2147483648 AND -2147483648 - 1 > 0',
      '9223372036854775807 + 1 = -9223372036854775808 AND -9223372036854775808L / -1 < 0',
      'big = 9007199254740993 AND big > 9007199254740992 AND big = 9007199254740992.0',
      'f = 0.1F AND f <> 0.1 AND 16777217 = 16777216f AND 16777217 <> 16777216D',
      '4611686293305294849 = 4611686568183201792f',
      '0x1F = 31 AND 0X1fL = 31 AND 017 = 15 AND 0b11 = 3 AND 1_000 = 1000 AND 0xe+1 = 15',
      '0xFFFFFFFF = -1 AND 0xFFFFFFFFL = 4294967295 AND 0xFFFFFFFFFFFFFFFF = -1 AND -0x10 = -16',
      '7E3 = 7000 AND -57.9e-2 = -.579 AND 7. = 7 AND 09.5 = 9.5 AND 0.0 = -0.0',
      'nan <> nan',
    ],
  ],
  [
    false,
    [
      'no AND missing',
      'ten = 10',
      'ten <> 10',
      'ten > 5',
      's > ten',
      'yes >= no',
      'yes = 1',
      'bytes = bytes',
      'nan = nan OR nan < 1 OR nan >= 1',
      "n IN ('7') OR n LIKE '%'",
      's BETWEEN 1 AND 2 OR s NOT BETWEEN 1 AND 2',
      'n BETWEEN 8 AND missing',
    ],
  ],
  [
    null,
    [
      'missing',
      's',
      'yes AND missing',
      'no OR missing',
      'missing = missing',
      'missing <> 1',
      'missing + 1 > 0',
      "missing NOT IN ('a')",
      "missing NOT LIKE 'a'",
      'missing NOT BETWEEN 1 AND 2',
      '-s > 0',
      '-yes > 0',
      'bytes * 2 > 0',
      'n / 0 > 0',
      'big % 0 > 0',
      'n / 0.0 > 0',
    ],
  ],
])('a selector is %s', (truth, selectors) => {
  test.each(selectors)('%j', (text) => {
    expect(truthOf(text, PROPERTIES)).toBe(truth);
  });
});

test.each([
  ['size > 5', { size: '10' }, true],
  ['size = 10 AND size * 2 = 20.0 AND -size < 0', { size: '010' }, true],
  ['size BETWEEN 1 AND 2', { size: '1.5e0' }, true],
  ['id > 9007199254740992', { id: '9007199254740993' }, true],
  ['a > b', { a: '10', b: '9' }, true],
  ['a = b', { a: '1', b: '1.0' }, false],
  ["size = '10'", { size: int(10) }, true],
  ['urgent AND urgent = TRUE', { urgent: 'True' }, true],
  ['size = 0', { size: '' }, false],
  ['size > 5', { size: '10 kg' }, false],
  ['urgent', { urgent: 'yes' }, null],
])('with strings converted, %s on %o is %s', (text, properties, truth) => {
  expect(truthOf(text, properties, { convertStrings: true })).toBe(truth);
});

describe('header fields', () => {
  const matches = (text, message, delivery) => compileSelector(text, OPTIONS).matches(message, delivery);

  test('those of the envelope are read without decoding the payload', () => {
    const format = { toContent: () => expect.unreachable() };
    const envelope = { ...ENVELOPE, expiresAt: 3000, deliverAt: 2000, group: 'g', user: 'app' };
    const text = `JMSDeliveryMode = 'PERSISTENT' AND JMSPriority = 4 AND JMSTimestamp = 1000
      AND JMSExpiration = 3000 AND JMSDeliveryTime = 2000 AND JMSDestination = 'queue://orders'
      AND JMSXGroupID = 'g' AND JMSXUserID = 'app' AND NOT JMSRedelivered AND JMSXDeliveryCount = 1`;
    expect(matches(text, new Message(envelope, format, Buffer.alloc(0)))).toBe(true);
  });

  test('those of the content are read, and are null if absent, except the id', () => {
    const replyTo = new Destination('topic', 'r');
    const headers = {
      messageId: 'ID:1',
      correlationId: 'c',
      type: 't',
      replyTo,
      groupSequence: 2,
      contentType: 'a/b',
    };
    const text = `JMSMessageID = 'ID:1' AND JMSCorrelationID = 'c' AND JMSType = 't'
      AND JMSReplyTo = 'topic://r' AND JMSXGroupSeq = 2 AND "content-type" = 'a/b'`;
    expect(matches(text, messageWith({}, headers))).toBe(true);
    const absent = text.replace("= 'ID:1'", "LIKE 'ID:karere:%'").replace(/= \S+/g, 'IS NULL');
    expect(matches(absent, messageWith({}))).toBe(true);
  });

  test('a message that is neither durable nor delayed says so', () => {
    const message = messageWith({}, {}, { durable: false });
    expect(matches("JMSDeliveryMode = 'NON_PERSISTENT' AND JMSDeliveryTime = 1000", message)).toBe(true);
  });

  test('a dead letter shows what its consumer will see', () => {
    const message = messageWith({ originalSubscription: 'stale' }, {}, { expiresAt: 3000 });
    const delivery = {
      redeliveries: 2,
      expiresAt: 0,
      deadLetter: { cause: 'expired', origin: 'queue://orders' },
    };
    const text = `JMSExpiration = 0 AND originalExpiration = 3000 AND JMSRedelivered AND JMSXDeliveryCount = 3
      AND dlqDeliveryFailureCause = 'expired' AND originalDestination = 'queue://orders'
      AND originalSubscription IS NULL`;
    expect(matches(text, message, delivery)).toBe(true);
    expect(matches("originalSubscription = 'stale' AND originalDestination IS NULL", message)).toBe(true);
  });
});

test.each([
  ['a =', 4, 'expected a value, found the end'],
  ['a == 1', 4, 'expected a value, found "="'],
  ['a != 1', 3, 'write <>'],
  ["a = 'b", 5, "the ' is never closed"],
  ["'😀' = a #", 9, 'unexpected character "#"'],
  ['(a = 1', 7, 'expected ")"'],
  ['a = 1 b', 7, 'expected an operator or the end, found "b"'],
  ['a < b < c', 7, 'expected an operator or the end'],
  ['a = NULL', 5, 'NULL is not a value'],
  ['a IS 1', 6, 'expected "NULL"'],
  ['a NOT NULL', 7, 'expected BETWEEN, LIKE or IN'],
  ['escape = 1', 1, 'expected a value'],
  ['"" = 1', 1, 'the name is empty'],
  ['a IN ()', 7, 'expected a string'],
  ['a IN (1)', 7, 'expected a string'],
  ['a LIKE b', 8, 'expected a string'],
  ["a LIKE 'b' ESCAPE 'cd'", 19, 'ESCAPE takes exactly one character'],
  ['a = 09', 5, 'the number "09" is malformed'],
  ['a = 1.5L', 5, 'the number "1.5L" is malformed'],
  ['a = 1_', 5, 'the number "1_" is malformed'],
  ['a = 9223372036854775808', 5, 'the number "9223372036854775808" is out of range'],
  ['a = 1e39f', 5, 'the number "1e39f" is out of range'],
  ['a = 1e-999', 5, 'the number "1e-999" is out of range'],
  ['a + 1', 1, 'expected a condition, found a number'],
  ["a AND 'b'", 7, 'expected a condition, found a string'],
  ['NOT 1', 5, 'expected a condition'],
  ["a > 'b'", 5, 'expected a number, found a string'],
  ["a BETWEEN 'a' AND 'b'", 11, 'expected a number'],
  ["'a' + 1 = 2", 1, 'expected a number'],
  ['-TRUE = 1', 2, 'expected a number, found a condition'],
  ["1 = 'a'", 5, 'expected a number'],
  ["1 LIKE 'a'", 1, 'expected a string, found a number'],
])('%s is refused at position %i', (text, position, cause) => {
  const compile = () => compileSelector(text, OPTIONS);
  expect(compile).toThrow(BrokerError);
  expect(compile).toThrow(expect.objectContaining({ code: 'INVALID_SELECTOR' }));
  expect(compile).toThrow(`at position ${position}: ${cause}`);
});

describe('limits', () => {
  const nest = (opening, closing, depth) => `${opening.repeat(depth)}a${closing.repeat(depth)}`;

  test('the length is limited', () => {
    expect(compileSelector('a = 1', { ...OPTIONS, lengthMax: 5 }).text).toBe('a = 1');
    expect(() => compileSelector('a = 12', { ...OPTIONS, lengthMax: 5 })).toThrow('longer than 5 characters');
  });

  test.each([
    ['(', ')'],
    ['NOT ', ''],
    ['-', ''],
  ])('nesting by "%s" is limited, however high the limit is set', (opening, closing) => {
    expect(truthOf(`${nest(opening, closing, 100)} IS NULL`)).toBe(true);
    expect(() => compileSelector(nest(opening, closing, 101), OPTIONS)).toThrow('more than 100 deep');
    const unlimited = { ...OPTIONS, depthMax: 1e9 };
    expect(() => compileSelector(nest(opening, closing, 100_000), unlimited)).toThrow('more than 250 deep');
  });

  test.each([
    ['OR', `${'(a = 2) OR '.repeat(30_000)}a = 1`],
    ['AND', `${'a = 1 AND '.repeat(30_000)}TRUE`],
    ['+', `${'a + '.repeat(30_000)}0 = 30000`],
    ['IN', `s IN (${"'x', ".repeat(30_000)}'y')`],
  ])('a long flat chain of %s is not deep', (_name, text) => {
    expect(truthOf(text, { a: int(1), s: 'y' }, { depthMax: 1 })).toBe(true);
  });

  test('BETWEEN, which reads its operand twice, cannot be nested', () => {
    expect(() => compileSelector('(a BETWEEN 1 AND 2) BETWEEN 1 AND 2', OPTIONS)).toThrow(
      'expected a number',
    );
  });

  test('comparisons of huge strings become unknown once the work allowed is done', () => {
    const properties = { a: 'x'.repeat(8_000_000), b: `${'x'.repeat(7_999_999)}y` };
    expect(truthOf('a = b', properties)).toBe(false);
    expect(truthOf(`${'a = b OR '.repeat(1000)}FALSE`, properties)).toBe(null);
  });
});
