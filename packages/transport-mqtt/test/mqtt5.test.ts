// What only MQTT 5 has. Clause numbers are those of 5.0.

import { describe, expect, test } from 'vitest';
import { connectPacket, hex, numbers, texts } from './peer.ts';
import { startServer } from './server.ts';

const asking = (properties) => ({ properties });
const will = (properties) => ({ topic: 'wills', payload: 'gone', properties });

describe('CONNACK', () => {
  test('announces the limits, and nothing that was not asked for', async () => {
    const { client } = await startServer(5, { limits: { messageBytes: 5000 } });
    expect((await client({ keepalive: 60 })).connack.properties).toEqual({
      receiveMaximum: 16_384,
      topicAliasMaximum: 128,
      maximumPacketSize: 5000,
    });
  });

  test('assigns a client id that can be resumed [MQTT-3.2.2-16]', async () => {
    const { client } = await startServer();
    const peers = [await client({ clientId: '', clean: true, stored: true }), await client({ clientId: '' })];
    const [first, second] = peers.map(({ connack }) => connack.properties.assignedClientIdentifier);
    expect(first).not.toBe(second);
    expect((await client({ clientId: first, stored: true })).connack.sessionPresent).toBe(true);
  });

  test('replaces only a keep-alive of 0 with the idle timeout [MQTT-3.2.2-21]', async () => {
    const { client, clock } = await startServer(5, { limits: { idleTimeoutMs: 20_000 } });
    const [peer, older] = [await client({ keepalive: 0 }), await client({ keepalive: 0 }, 4)];
    const sleeper = await client({ keepalive: 1800 });
    expect(peer.connack.properties.serverKeepAlive).toBe(20);
    expect(sleeper.connack.properties).not.toHaveProperty('serverKeepAlive');
    await clock.advance(30_000);
    await peer.expectDisconnect(0x8d);
    await clock.advance(1_800_000);
    await older.expectQuiet();
    await sleeper.expectQuiet();
  });

  test('refuses enhanced authentication [MQTT-4.12.0-1]', async () => {
    const peer = (await startServer()).socket();
    peer.send(connectPacket(5, asking({ authenticationMethod: 'SCRAM-SHA-1' })));
    expect(await peer.closed()).toMatchObject([{ cmd: 'connack', reasonCode: 0x8c }]);
  });

  test.each([
    [5, { reasonCode: 0x97 }],
    [4, { returnCode: 3 }],
  ])('refuses a session past the limit, at level %i', async (version, refusal) => {
    const { client, socket } = await startServer(version, { limits: { sessions: 1 } });
    await client();
    const peer = socket();
    peer.send(connectPacket(version));
    expect(await peer.closed()).toMatchObject([refusal]);
  });
});

describe('a session', () => {
  const session = (sessionExpiryInterval) => ({
    clientId: 's',
    clean: false,
    properties: { sessionExpiryInterval },
  });

  test.each([
    [0, 0, false],
    [10, 9999, true],
    [10, 10_000, false],
    [0xffff_ffff, 2 ** 32 * 1000, true],
  ])(
    'with an expiry interval of %i, after %i ms, is present: %s [MQTT-4.1.0-2]',
    async (interval, ms, isPresent) => {
      const { client, clock } = await startServer();
      await (await client(session(interval))).disconnect();
      await clock.advance(ms);
      expect((await client(session(interval))).connack.sessionPresent).toBe(isPresent);
    },
  );

  test('takes a new interval from DISCONNECT, unless it began with none (3.14.2.2.2)', async () => {
    const { client } = await startServer();
    await (await client(session(10))).disconnect(asking({ sessionExpiryInterval: 0 }));
    const peer = await client(session(0));
    expect(peer.connack.sessionPresent).toBe(false);
    peer.send({ cmd: 'disconnect', properties: { sessionExpiryInterval: 10 } });
    await peer.expectDisconnect(0x82, /expiry interval/);
  });
});

describe('a will', () => {
  test('is sent with its properties after DISCONNECT with reason 0x04 [MQTT-3.1.3-10]', async () => {
    const { client, subscriber } = await startServer();
    const watcher = await subscriber('wills');
    const properties = { messageExpiryInterval: 9, contentType: 'a/b', userProperties: { k: ['2', '1'] } };
    await (await client({ will: will(properties) })).disconnect({ reasonCode: 4 });
    expect((await watcher.next()).properties).toEqual(properties);
  });

  test('waits for its delay, and is dropped if the client returns [MQTT-3.1.3-9]', async () => {
    const { client, subscriber, clock } = await startServer();
    const watcher = await subscriber('wills');
    const delayed = { clientId: 'w', stored: true, will: will({ willDelayInterval: 5 }) };
    for (const _visit of [1, 2]) {
      await (await client(delayed)).drop();
      await clock.advance(4999);
      await watcher.expectQuiet();
    }
    await clock.advance(1);
    expect(texts([await watcher.next()])).toEqual(['gone']);
  });
});

describe('a message', () => {
  test.each([
    ['user properties with repeated and numeric names', '26 000162 000131  26 000131 0000  26 000162 000130'],
    ['user properties with numeric names', '26 000132 000178  26 000131 000179'],
    ['binary correlation data', '09 0003 00ff80'],
    ['empty correlation data', '09 0000'],
    ['a format indicator of 0', '01 00'],
    ['text, a content type and a response topic', '01 01  03 0003 612f62  08 0005 612e622c2a'],
  ])('keeps %s byte for byte [MQTT-3.3.2-15 to -20]', async (_, encoded) => {
    const { client, subscriber } = await startServer();
    const peer = await subscriber('t');
    const properties = hex(encoded);
    const packet = Buffer.concat([
      Buffer.of(0x30, properties.length + 5, 0, 1, 0x74, properties.length),
      properties,
      hex('78'),
    ]);
    (await client()).send(packet);
    expect((await peer.next()).bytes).toEqual(packet);
  });

  test('carries what is left of its expiry interval, or expires [MQTT-3.3.2-5, -6]', async () => {
    const { client, subscriber, clock } = await startServer();
    const session = { clientId: 's', stored: true };
    await (await subscriber('t', 1, session)).disconnect();
    const publisher = await client();
    for (const messageExpiryInterval of [4, 10, 0xffff_ffff, 0]) {
      await publisher.publish('t', 'x', { qos: 1, properties: { messageExpiryInterval } });
    }
    await clock.advance(4000);
    const packets = await (await client(session)).take(3);
    expect(packets.map(({ properties }) => properties?.messageExpiryInterval)).toEqual([
      6,
      0xffff_fffb,
      undefined,
    ]);
  });

  test.each([1, 2])('that is not the UTF-8 it claims to be is refused at QoS %i (3.3.2.3.2)', async (qos) => {
    const { client, subscriber } = await startServer();
    const [watcher, peer] = [await subscriber('t'), await client()];
    const fields = { qos, messageId: 7, properties: { payloadFormatIndicator: true } };
    expect(await peer.publish('t', hex('ff'), fields)).toMatchObject({
      reasonCode: 0x99,
      properties: { reasonString: expect.stringContaining('UTF-8') },
    });
    // A refusal frees the identifier [MQTT-4.3.3-9].
    await peer.publish('t', 'é', fields);
    expect(texts([await watcher.next()])).toEqual(['é']);
  });

  test.each([{ requestProblemInformation: false }, { maximumPacketSize: 30 }])(
    'is refused without a reason string for a client with %j [MQTT-3.1.2-29, MQTT-3.4.2-2]',
    async (properties) => {
      const peer = await (await startServer()).client({ keepalive: 60, properties });
      expect((await peer.publish('$SYS/x', '', { qos: 1 })).bytes.subarray(0, 5)).toEqual(
        hex('40 04 0001 87'),
      );
    },
  );

  test('to a temporary queue that is gone is counted, and does not end the connection', async () => {
    const { client, core } = await startServer();
    const peer = await client();
    await peer.publish('$temp-queue/gone', 'x');
    expect(await peer.publish('$temp-queue/gone', 'x', { qos: 1 })).toMatchObject({ reasonCode: 0x90 });
    expect(core.totals().refused).toBe(2);
  });

  test.each([0, 1, 2])(
    'over the maximum packet size is dropped and counted at QoS %i [MQTT-3.1.2-25]',
    async (qos) => {
      const { client, subscriber, core } = await startServer();
      const peer = await subscriber('t', qos, asking({ maximumPacketSize: 100, receiveMaximum: 1 }));
      const publisher = await client();
      const fitting = qos === 0 ? 94 : 92;
      for (const size of [fitting + 1, fitting]) await publisher.publish('t', Buffer.alloc(size), { qos });
      expect((await peer.next()).bytes).toHaveLength(100);
      expect(core.totals().dropped).toBe(1);
    },
  );

  test.each([
    [1, 'puback'],
    [2, 'pubrec'],
  ])('that a client refuses at QoS %i is dropped and counted [MQTT-4.4.0-2]', async (qos, cmd) => {
    const { client, subscriber, core } = await startServer();
    const peer = await subscriber('t', qos, { stored: true, properties: { receiveMaximum: 1 } });
    const publisher = await client();
    for (const text of ['refused', 'next']) await publisher.publish('t', text, { qos });
    peer.send({
      cmd,
      messageId: (await peer.next()).messageId,
      reasonCode: 0x80,
      properties: { reasonString: 'no' },
    });
    expect(texts([await peer.next()])).toEqual(['next']);
    expect(core.totals()).toMatchObject({ dropped: 1, messages: 1 });
  });
});

describe('a subscription', () => {
  test('gives one copy with the identifiers of all that overlap [MQTT-3.3.4-4]', async () => {
    const { client } = await startServer();
    const peer = await client();
    await peer.subscribe('a/#', 0, asking({ subscriptionIdentifier: 1 }));
    await peer.subscribe('a/+', 0, asking({ subscriptionIdentifier: 268_435_455 }));
    await peer.publish('a/b', 'x');
    expect((await peer.next()).properties.subscriptionIdentifier.sort()).toEqual([1, 268_435_455]);
    await peer.expectQuiet();
  });

  test('with No Local leaves out the own messages [MQTT-3.8.3-3]', async () => {
    const { client } = await startServer();
    const peer = await client();
    await peer.subscribe('t', 0, { nl: true });
    await peer.publish('t', 'own', { qos: 1 });
    await (await client()).publish('t', 'other');
    expect(texts([await peer.next()])).toEqual(['other']);
  });

  test('with Retain As Published keeps the flag [MQTT-3.3.1-13]', async () => {
    const peer = await (await startServer()).client();
    await peer.subscribe('t', 0, { rap: true });
    for (const retain of [true, false]) await peer.publish('t', 'x', { retain });
    expect(await peer.take(2)).toMatchObject([{ retain: true }, { retain: false }]);
  });

  test.each([
    [0, [1, 1]],
    [1, [1, 0]],
    [2, [0, 0]],
  ])('with Retain Handling %i gets %j retained messages [MQTT-3.3.1-9 to -11]', async (rh, counts) => {
    const peer = await (await startServer()).client();
    await peer.publish('t', 'x', { qos: 1, retain: true });
    for (const count of counts) {
      await peer.subscribe('t', 0, { rh });
      await peer.take(count);
      await peer.expectQuiet();
    }
  });

  test('is answered with a reason for each filter [MQTT-3.9.3-1, MQTT-3.11.3-1]', async () => {
    const peer = await (await startServer()).client();
    const filters = ['ok', 'a+', '$share/g', '$share/+/t', '$queue/q', 'x'.repeat(1025), '$share/g/ok'];
    expect(await peer.subscribe(filters, 1)).toEqual([1, 0x8f, 0x8f, 0x8f, 0x8f, 0x8f, 1]);
    expect(await peer.unsubscribe('ok', 'never', 'a+', '$share/g/ok')).toEqual([0, 0x11, 0x8f, 0]);
  });
});

describe('topic aliases', () => {
  test('from a client can be set, used and replaced [MQTT-3.3.2-12]', async () => {
    const { client, subscriber } = await startServer();
    const [watcher, peer] = [await subscriber('#'), await client()];
    for (const topic of ['a', '', 'b', '']) await peer.publish(topic, 'x', asking({ topicAlias: 128 }));
    expect((await watcher.take(4)).map(({ topic }) => topic)).toEqual(['a', 'a', 'b', 'b']);
  });

  test('to a client stay within its maximum [MQTT-3.3.2-11]', async () => {
    const peer = await (await startServer()).subscriber('#', 0, asking({ topicAliasMaximum: 2 }));
    for (const topic of ['a', 'b', 'c', 'b', 'c']) await peer.publish(topic, 'x');
    expect((await peer.take(5)).map(({ topic, properties }) => [topic, properties?.topicAlias])).toEqual([
      ['a', 1],
      ['b', 2],
      ['c', undefined],
      ['', 2],
      ['c', undefined],
    ]);
  });

  test('are not set by a packet that would then be too large', async () => {
    const { subscriber } = await startServer();
    const peer = await subscriber('#', 0, asking({ topicAliasMaximum: 2, maximumPacketSize: 100 }));
    for (const size of [94, 1]) await peer.publish('t', Buffer.alloc(size));
    expect((await peer.take(2)).map(({ topic, properties }) => [topic, properties?.topicAlias])).toEqual([
      ['t', undefined],
      ['t', 1],
    ]);
  });
});

describe('Receive Maximum', () => {
  test('of a client counts a message until its PUBCOMP, on a resume too [MQTT-4.9.0-2]', async () => {
    const { client, subscriber } = await startServer();
    const session = (receiveMaximum) => ({ clientId: 's', stored: true, properties: { receiveMaximum } });
    const first = await subscriber('t', 2, session(2));
    const publisher = await client();
    for (const text of ['0', '1', '2']) await publisher.publish('t', text, { qos: 2 });
    const packets = await first.take(2);
    for (const packet of packets) await first.exchange('pubrec', packet, 'pubrel');
    await first.expectQuiet();
    const second = await client(session(1));
    for (const { messageId } of packets) {
      expect(await second.next('pubrel')).toMatchObject({ messageId });
      await second.expectQuiet();
      second.send({ cmd: 'pubcomp', messageId });
    }
    expect(texts([await second.next()])).toEqual(['2']);
  });

  test('of the broker is enforced, in a DISCONNECT that a busy writer can read (3.3.4)', async () => {
    const peer = await (await startServer()).client();
    const packets = numbers(40_000).map(() => peer.publishPacket('t', 'x', { qos: 2 }));
    peer.send(packets);
    await peer.take(16_384, 'pubrec');
    await peer.expectDisconnect(0x93);
  });
});

test('an unknown identifier in PUBREL or PUBREC is answered with 0x92 (3.6.2.1, 3.7.2.1)', async () => {
  const peer = await (await startServer()).client();
  expect(await peer.exchange('pubrel', { messageId: 5 }, 'pubcomp')).toMatchObject({ reasonCode: 0x92 });
  expect(await peer.exchange('pubrec', { messageId: 5 }, 'pubrel')).toMatchObject({ reasonCode: 0x92 });
});

test('a PUBREL that is repeated because its PUBCOMP was lost succeeds (3.7.2.1)', async () => {
  const { client } = await startServer();
  const session = { clientId: 'p', stored: true };
  const first = await client(session);
  await first.publish('t', 'x', { qos: 2, messageId: 5 });
  await first.drop();
  const second = await client(session);
  expect(await second.exchange('pubrel', { messageId: 5 }, 'pubcomp')).toMatchObject({ reasonCode: 0 });
});
