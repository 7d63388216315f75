import rhea from 'rhea';
import { describe, expect, test } from 'vitest';
import { bodiesOf, sharedBroker } from '../support/amqp-fixture.ts';

const { connect, restart } = sharedBroker();
const { types } = rhea;
const hex = (...parts) => Buffer.from(parts.join('').replaceAll(' ', ''), 'hex');

describe('a selector', () => {
  const long = (digits) => types.wrap_long(hex(BigInt(digits).toString(16).padStart(16, '0')));
  const message = (body, application_properties, headers) => ({ body, application_properties, ...headers });
  const MESSAGES = [
    message('a', { n: types.wrap_byte(1), s: 'red', on: true, big: long('9007199254740992') }),
    message('b', { n: 2.5, s: '50%_off', on: false, big: long('9007199254740993') }, { durable: true }),
    message('c', { n: types.wrap_int(-7), s: "it's" }, { subject: 'order', correlation_id: 'c-1' }),
    message('d', { n: '1' }, { priority: 2, creation_time: new Date(5000) }),
  ];

  test.each([
    ['n = 1.0', 'a'],
    ['n * 2 = 5 OR -n = 7', 'bc'],
    ['n BETWEEN 0 AND 2.5', 'ab'],
    ['n NOT BETWEEN 0 AND 2.5 AND s IS NOT NULL', 'c'],
    ["n = '1'", 'd'],
    ['big = 9007199254740993', 'b'],
    ['big + 1 = 9007199254740993', 'a'],
    ["s IN ('red', 'it''s')", 'ac'],
    ["s NOT IN ('red')", 'bc'],
    ["s LIKE '_e%'", 'a'],
    ["s like '%!%!_%' escape '!'", 'b'],
    ['s IS NULL', 'd'],
    ['NOT on', 'b'],
    ['on OR NOT on', 'ab'],
    ['NOT (on AND FALSE)', 'abcd'],
    ["JMSDeliveryMode = 'PERSISTENT'", 'b'],
    ["JMSType = 'order' AND JMSCorrelationID = 'c-1'", 'c'],
    ['JMSPriority < 4 AND JMSTimestamp = 5000', 'd'],
  ])('%s picks %s, from a queue and from a topic', async (selector, picked) => {
    const name = `selected.${Buffer.from(selector).toString('hex')}`;
    const client = await connect();
    const subscriber = await client.receiver(`topic://${name}`, { selector });
    await client.send(`topic://${name}`, MESSAGES);
    await client.send(name, MESSAGES);
    expect(bodiesOf(await subscriber.drain()).join('')).toBe(picked);
    expect(bodiesOf(await client.empty(name, { selector })).join('')).toBe(picked);
    expect(bodiesOf(await client.empty(name))).toEqual([...'abcd'].filter((body) => !picked.includes(body)));
  });

  test('that does not parse is refused with its position, and the connection goes on', async () => {
    const client = await connect();
    const refusal = client.receiver('unparsed', { selector: "colour = 'red' AND AND size > 2" });
    await expect(refusal).rejects.toThrow(/^amqp:invalid-field.*\b20\b/);
    expect(await client.empty('unparsed')).toEqual([]);
  });

  test('with a pattern that would make a regular expression backtrack still answers', async () => {
    const client = await connect();
    await client.send('like', [
      message('no', { s: 'a'.repeat(5000) }),
      message('yes', { s: `${'a'.repeat(5000)}b` }),
    ]);
    expect(bodiesOf(await client.empty('like', { selector: `s LIKE '${'%a'.repeat(40)}%b'` }))).toEqual([
      'yes',
    ]);
  });

  test('cannot fail the send of a message that it cannot evaluate', async () => {
    const client = await connect();
    const subscriber = await client.receiver('topic://negated', { selector: '-n > 0 OR 1 / n > 5' });
    await client.send('topic://negated', [
      message('string', { n: 'x' }),
      message('zero', { n: 0 }),
      message('byte', { n: types.wrap_byte(-1) }),
    ]);
    expect(bodiesOf(await subscriber.drain())).toEqual(['byte']);
  });
});

describe('the bare message', () => {
  const DURABLE_HEADER = hex('005370 c0 02 01 41');
  const list = (...items) => `d0 ${size(items)} ${items.join('')}`;
  const map = (...items) => `d1 ${size(items)} ${items.join('')}`;
  const u32 = (value) => value.toString(16).padStart(8, '0');
  const size = (items) => u32(hex(...items).length + 4) + u32(items.length);
  const SCALARS = [
    ...['40', '56 01', '50 05', '51 05', '60 0005', '61 0005', '70 00000005', '71 00000005', '55 05'],
    ...['81 0020000000000001', '80 ffffffffffffffff', '72 40000000', '82 4000000000000000'],
    ...['82 7ff8000000000001', '73 0001f600', '83 0000000000001388', '74 22500001', `94 ${'22'.repeat(16)}`],
    ...[`98 ${'ab'.repeat(16)}`, 'a0 02 00ff', 'a1 04 f09f9880', 'b1 00000001 61', 'a3 03 73796d'],
  ];
  const properties = SCALARS.flatMap((value, index) => [`a1 01 ${(0x61 + index).toString(16)}`, value]);
  const BARE = {
    'every scalar as an application property': hex('005374', map(...properties), '005377 40'),
    'a binary message id and a ulong correlation id': hex(
      '005373',
      list('a0 03 010203', '40', '40', '40', '40', '53 07'),
      '005375 a0 00',
    ),
    'a value with a map, an array and a described type': hex(
      '005377',
      map('54 01', 'e0 04 02 51 01 02', '54 02', `00 a3 01 78 ${list(...SCALARS)}`),
    ),
    'several data sections': hex('005375 a0 01 01', '005375 b0 00000002 0203', '005375 a0 00'),
    'several sequence sections': hex('005376', list('41', '42'), '005376 45'),
    'symbolic and long descriptors': hex(
      '00 80 0000000000000073 45',
      '00 a3 10',
      Buffer.from('amqp:data:binary').toString('hex'),
      'a0 01 2a',
    ),
    'a body of several frames': Buffer.concat([
      hex('005375 b0', u32(3 << 20)),
      Buffer.alloc(3 << 20, 'karere'),
    ]),
  };
  const FOOTER = hex('005378', map('a3 03 782d66', '51 07'));
  const ANNOTATION = 'a3 03 782d61 61 0007';

  test.each(['at once', 'from the disk'])(
    'arrives byte for byte %s, with its annotations and footer',
    async (when) => {
      const annotations = hex('005372', map('a3 03 782d61', '61 0007'));
      const messages = Object.values(BARE).map((bare) =>
        Buffer.concat([DURABLE_HEADER, annotations, bare, FOOTER]),
      );
      await (await connect()).send('exact', messages);
      if (when === 'from the disk') await restart('kill');
      const receiver = await (await connect()).receiver('exact');
      // The second delivery has a new header, so it cannot be passed through whole.
      for (const settle of ['fail', 'accept']) {
        const deliveries = await receiver.take(messages.length);
        for (const [index, [name, bare]] of Object.entries(BARE).entries()) {
          const { bytes } = deliveries[index];
          const tail = Buffer.concat([bare, FOOTER]);
          expect(bytes.subarray(-tail.length).equals(tail), name).toBe(true);
          expect(bytes.subarray(0, -tail.length).includes(hex(ANNOTATION)), name).toBe(true);
          deliveries[index][settle]();
        }
      }
      await receiver.close();
    },
  );
});
