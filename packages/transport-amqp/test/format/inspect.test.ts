import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  AmqpDecodeError,
  amqpFormat,
  inspectMessage,
  readControl,
  sendHeaders,
} from '../../src/format/index.ts';
import {
  damaged,
  delivered,
  encode,
  hex,
  large,
  list,
  map,
  NOW,
  ORDERS,
  properties,
  received,
  str,
  sym,
} from './messages.ts';

const headersOf = (payload) => sendHeaders(inspectMessage(payload), ORDERS, NOW);
const annotation = (name, value) => `005372${map(sym(name), value)}`;
const [HEADER, DATA, SEQUENCE, VALUE, FOOTER] = [
  '00537045',
  '005375a000',
  '00537645',
  '00537740',
  '005378c10100',
];

test('the routing fields of a message from rhea are read', () => {
  const payload = encode({
    durable: true,
    priority: 7,
    ttl: 500,
    message_annotations: {
      other: [1],
      'x-opt-jms-dest': 1,
      'x-opt-delivery-time': NOW + 3,
      'x-opt-delivery-delay': 4,
    },
    to: 'prices',
    absolute_expiry_time: new Date(NOW + 2),
    creation_time: new Date(NOW - 1),
    group_id: 'g',
    footer: { sum: 1 },
    body: 'a',
  });
  expect(inspectMessage(payload)).toEqual({
    durable: true,
    priority: 7,
    timestamp: NOW - 1,
    ttlMs: 500,
    absoluteExpiry: NOW + 2,
    deliveryTime: NOW + 3,
    deliveryDelayMs: 4,
    group: 'g',
    to: 'prices',
    toKind: 'topic',
  });
  expect(headersOf(payload)).toMatchObject({ expiresAt: NOW + 2, deliverAt: NOW + 3, group: 'g' });
});

test.each([
  ['nothing', VALUE, { durable: false, priority: 4, timestamp: 0, expiresAt: 0, deliverAt: 0 }],
  ['priority 0', `005370${list('40', '5000')}`, { priority: 0 }],
  ['priority 255', `005370${list('40', '50ff')}`, { priority: 9 }],
  ['a ttl', `005370${list('40', '40', '5210')}`, { expiresAt: NOW + 16 }],
  ['a symbolic descriptor', `00${sym('amqp:header:list')}${list('5601')}`, { durable: true }],
  ['a descriptor of eight bytes', `00800000000000000070${list('41')}`, { durable: true }],
  ['an expiry of 0', properties({ 8: '830000000000000000' }), { expiresAt: 0 }],
  ['an expiry before 1970', properties({ 8: '838000000000000000' }), { expiresAt: 1 }],
  ['the last expiry of all', properties({ 8: '837fffffffffffffff' }), { expiresAt: Number.MAX_SAFE_INTEGER }],
  ['a creation before 1970', properties({ 9: '83ffffffffffffffff' }), { timestamp: 0 }],
  ['a delay', annotation('x-opt-delivery-delay', '5510'), { deliverAt: NOW + 16 }],
  [
    'an endless delay',
    annotation('x-opt-delivery-delay', '727f800000'),
    { deliverAt: Number.MAX_SAFE_INTEGER },
  ],
  ['a delay of NaN', annotation('x-opt-delivery-delay', '727fc00000'), { deliverAt: 0 }],
  ['a delivery time that is past', annotation('x-opt-delivery-time', '5501'), { deliverAt: 0 }],
])('the send headers follow from %s', (_name, sections, expected) => {
  expect(headersOf(hex(sections))).toMatchObject(expected);
});

test.each([
  ['no body', [HEADER]],
  ['several data sections', [DATA, DATA, FOOTER]],
  ['several sequences', [SEQUENCE, SEQUENCE]],
  ['the footer ahead of the body, as rhea has it', [FOOTER, DATA, DATA]],
  ['sections that are null', ['00537040', '00537240', '00537340', '00537440', '00537540']],
])('a message with %s passes unchanged', (_name, sections) => {
  expect(delivered(hex(...sections))).toEqual([hex(...sections)]);
});

test.each([
  [[VALUE, HEADER], 'The header section cannot follow the amqp-value section'],
  [[HEADER, HEADER], 'The header section cannot follow the header section'],
  [[VALUE, VALUE], 'The amqp-value section cannot follow the amqp-value section'],
  [[DATA, SEQUENCE], 'The amqp-sequence section cannot follow the data section'],
  [[DATA, FOOTER, DATA], 'The data section cannot follow the footer section'],
  [[FOOTER, DATA, FOOTER], 'The footer section cannot follow the footer section'],
  [[str('bare')], 'A message section must be a described value'],
  [['004145'], 'must be described by a ulong or a symbol'],
  [['00531045'], 'The descriptor 0x10 is not that of a message section'],
  [[`00${sym('x')}45`], 'The descriptor "x" is not that of a message section'],
  [['005375', str('a')], 'The data section must be binary'],
  [['005370c10100'], 'The header section must be a list'],
  [['00537445'], 'The application-properties section must be a map'],
  [['005370', list('5001')], 'The header field durable must be a boolean'],
  [[properties({ 2: '5001' })], 'The property to must be a string'],
  [[annotation('x-opt-delivery-time', str('soon'))], 'The annotation x-opt-delivery-time must be a number'],
  [[VALUE, '00'], 'cut short'],
  [['005377 f000000005ffffffff40'], 'values are claimed'],
  [Array(20).fill(`005376${list('e0023240')}`), 'values are claimed'],
])('%j is refused: %s', (sections, cause) => {
  expect(() => inspectMessage(hex(...sections))).toThrow(AmqpDecodeError);
  expect(() => inspectMessage(hex(...sections))).toThrow(cause);
});

test('application properties are limited in number', () => {
  const withCount = (count) =>
    Buffer.concat([hex('005374'), large('d1', 2 * count, hex('a10041'.repeat(count)))]);
  expect(inspectMessage(withCount(49_000)).priority).toBe(4);
  expect(() => inspectMessage(withCount(50_000))).toThrow('more than 100000 values');
});

test.each([
  ['a value', `005377${map(str('k'), list('5401', '00530141', 'e0020240'))}`],
  ['data', `005375a0026869${DATA}`],
  ['sequences', `005376${list('5401', '730000006a')}${SEQUENCE}`],
])('whatever passes, of damaged messages with %s, can be converted and dead-lettered', (_name, body) => {
  const sample = hex(
    `005370${list('41', '5007', '5210', '42', '43')} 005371${map(sym('a'), '41')}`,
    annotation('x-opt-jms-reply-to', '5101'),
    properties({ 0: '5301', 4: str('r'), 5: 'a00107', 6: sym('text/x'), 8: '830000010000000000', 11: '43' }),
    `005374${map(str('p'), '5401')}${body}${FOOTER}`,
  );
  let passed = 0;
  const property = fc.property(damaged(sample), (payload) => {
    try {
      inspectMessage(payload);
    } catch (error) {
      expect(error).toBeInstanceOf(AmqpDecodeError);
      return;
    }
    passed++;
    const { content, envelope } = received(payload);
    inspectMessage(amqpFormat.fromContent(content, envelope));
    inspectMessage(Buffer.concat(delivered(payload)));
    const dead = Buffer.concat(
      delivered(payload, { expiresAt: 0, deadLetter: { cause: 'c', origin: 'queue://o' } }),
    );
    expect(headersOf(dead).expiresAt).toBe(0);
    expect(received(dead).content.body).toEqual(content.body);
  });
  fc.assert(property, { seed: 1, numRuns: 4000 });
  expect(passed).toBeGreaterThan(100);
});

describe('a message to the coordinator', () => {
  const txnId = hex('07');

  test.each([
    ['00533145', { kind: 'declare', globalId: undefined }],
    [`00${sym('amqp:declare:list')}${list('40')}`, { kind: 'declare', globalId: undefined }],
    [`005331${list(str('x'))}`, { kind: 'declare', globalId: hex(str('x')) }],
    [`005332${list('a00107')}`, { kind: 'discharge', txnId, fail: false }],
    [`005332${list('a00107', '42')}`, { kind: 'discharge', txnId, fail: false }],
    [`00${sym('amqp:discharge:list')}${list('a00107', '41')}`, { kind: 'discharge', txnId, fail: true }],
  ])('%s is read', (body, control) => {
    expect(readControl(hex(HEADER, '005377', body))).toEqual(control);
  });

  test.each([
    [DATA, 'needs an amqp-value section'],
    ['00537745', 'must be a described value'],
    ['005377 005331 40', 'must be a described list'],
    ['005377 005333 45', 'must be a declare or a discharge'],
    ['005377 005332 45', 'The txn-id of a discharge must be binary'],
    [`005377 005332${list('a00107', '5001')}`, 'The fail flag of a discharge must be a boolean'],
    ['005377 005332 c005', 'cut short'],
  ])('%s is refused: %s', (payload, cause) => {
    expect(() => readControl(hex(payload))).toThrow(cause);
  });
});
