// What holds in every version. Clause numbers are those of MQTT 3.1.1.

import { BrokerError } from '@karere/core';
import { describe, expect, test } from 'vitest';
import { connectPacket, numbers, texts, VERSIONS } from './peer.ts';
import { startServer } from './server.ts';

const WILL = { topic: 'wills', payload: 'gone', qos: 1 };

describe.each(VERSIONS)('MQTT $name', ({ version }) => {
  const start = (options) => startServer(version, options);

  test('delivers at the lower of the published and the granted QoS [MQTT-3.8.4-6]', async () => {
    const { client, subscriber } = await start();
    const subscribers = await Promise.all([0, 1, 2].map((qos) => subscriber('t', qos)));
    const publisher = await client();
    for (const qos of [0, 1, 2]) {
      await publisher.publish('t', `at ${qos}`, { qos });
      for (const [granted, peer] of subscribers.entries()) {
        const packet = await peer.next();
        expect(packet).toMatchObject({ topic: 't', qos: Math.min(qos, granted), dup: false, retain: false });
        expect(String(packet.payload)).toBe(`at ${qos}`);
        await peer.acknowledge(packet);
      }
    }
  });

  test.each([0, 1, 124, 16_380, 2 ** 21])('carries a payload of %i bytes to every version', async (size) => {
    const { client, subscriber } = await start();
    const subscribers = await Promise.all(VERSIONS.map((other) => subscriber('t', 0, {}, other.version)));
    const payload = Buffer.alloc(size, '00ff80c3', 'hex');
    await (await client()).publish('t', payload);
    for (const peer of subscribers) expect((await peer.next()).payload.equals(payload)).toBe(true);
  });

  test.each([
    ['a/+', ['a/b', 'a/']],
    ['a/#', ['a', 'a/b', 'a/', 'a/b/c']],
    ['+', ['a', 'A']],
    ['+/+', ['a/b', 'a/', '/a']],
    ['#', ['a', 'A', 'a/b', 'a/', '/a', 'a/b/c']],
    ['$x/#', ['$x/a']],
  ])('matches %s, and no leading wildcard a $ topic [MQTT-4.7.2-1]', async (filter, matched) => {
    const { client, subscriber } = await start();
    const peer = await subscriber(filter);
    const publisher = await client();
    for (const topic of ['$x/a', 'a', 'A', 'a/b', 'a/', '/a', 'a/b/c']) await publisher.publish(topic, '');
    await publisher.expectQuiet();
    expect((await peer.take(matched.length)).map(({ topic }) => topic)).toEqual(matched);
    await peer.expectQuiet();
  });

  test.each(['a.b', '*', '>', 'a,b', ',', '*2C', '', 'é😀 \ufeff'])(
    'keeps the level %j in live and retained topic names [MQTT-4.7.3-4]',
    async (level) => {
      const { client, subscriber } = await start();
      const topic = `spBv1.0/${level}`;
      const [live, stranger] = [await subscriber('spBv1.0/+'), await subscriber(['spBv1/0/#', 'spBv1.0/x'])];
      await (await client()).publish(topic, 'x', { qos: 1, retain: true });
      expect(await live.next()).toMatchObject({ topic, retain: false });
      expect(await (await subscriber(topic)).next()).toMatchObject({ topic, retain: true });
      await stranger.expectQuiet();
    },
  );

  test('gives one copy, at the highest QoS, for overlapping subscriptions [MQTT-3.3.5-1]', async () => {
    const { client, subscriber } = await start();
    const peer = await subscriber('a/#', 0);
    await peer.subscribe('a/+', 2);
    await (await client()).publish('a/b', 'x', { qos: 2 });
    expect(await peer.next()).toMatchObject({ qos: 2 });
    await peer.expectQuiet();
  });

  test('answers a repeated filter each time, and stops at an UNSUBSCRIBE [MQTT-3.10.4-2]', async () => {
    const { client, subscriber } = await start();
    const peer = await subscriber(['a', 'a', 'b'], 1);
    await peer.unsubscribe('a', 'never');
    const publisher = await client();
    for (const topic of ['a', 'b']) await publisher.publish(topic, topic, { qos: 1 });
    expect(await peer.next()).toMatchObject({ topic: 'b' });
  });

  test('keeps the last retained message until an empty one clears it [MQTT-3.3.1-10]', async () => {
    const { client, subscriber } = await start();
    const publisher = await client();
    for (const text of ['old', 'new']) await publisher.publish('r', text, { qos: 1, retain: true });
    const peer = await subscriber('r', 2);
    expect(await peer.next()).toMatchObject({ payload: Buffer.from('new'), qos: 1, retain: true });
    await publisher.publish('r', '', { qos: 1, retain: true });
    expect(await peer.next()).toMatchObject({ payload: Buffer.alloc(0), retain: false });
    await (await subscriber('r', 2)).expectQuiet();
  });

  test('keeps QoS 1 and 2 for a stored session, until a clean start [MQTT-3.1.2-5, -6]', async () => {
    const { client, subscriber } = await start();
    const session = { clientId: 's', stored: true };
    const first = await subscriber('t', 2, session);
    expect(first.connack.sessionPresent).toBe(false);
    await first.disconnect();
    const publisher = await client();
    for (const qos of [0, 1, 2]) await publisher.publish('t', `at ${qos}`, { qos });
    const second = await client(session);
    expect(second.connack.sessionPresent).toBe(version > 3);
    expect(texts(await second.take(2))).toEqual(['at 1', 'at 2']);
    await second.disconnect();
    await (await client({ clientId: 's' })).disconnect();
    const last = await client(session);
    expect(last.connack.sessionPresent).toBe(false);
    await last.expectQuiet();
  });

  test('resends PUBLISH and PUBREL in order, with their identifiers [MQTT-4.4.0-1]', async () => {
    const { client, subscriber } = await start();
    const session = { clientId: 's', stored: true };
    const first = await subscriber('t', 2, session);
    const publisher = await client();
    for (const qos of [2, 1, 1, 2]) await publisher.publish('t', 'x', { qos });
    const [released, acknowledged, ...unanswered] = await first.take(4);
    await first.acknowledge(acknowledged);
    await first.exchange('pubrec', released, 'pubrel');
    await first.drop();
    const second = await client(session);
    expect(await second.next('pubrel')).toMatchObject({ messageId: released.messageId });
    expect(await second.take(2)).toMatchObject(
      unanswered.map(({ messageId, qos }) => ({ messageId, qos, dup: true })),
    );
    await second.expectQuiet();
  });

  test('takes a QoS 2 identifier once until it is released [MQTT-4.3.3-2]', async () => {
    const { client, subscriber } = await start();
    const peer = await subscriber('t');
    const session = { clientId: 'p', stored: true };
    const first = await client(session);
    const packet = first.publishPacket('t', 'once', { qos: 2 });
    first.send(packet, { ...packet, dup: true });
    await first.take(2, 'pubrec');
    await first.drop();
    const second = await client(session);
    await second.publish('t', 'once', { ...packet, dup: true });
    await second.publish('t', 'new', { qos: 2, messageId: packet.messageId });
    expect(texts(await peer.take(2))).toEqual(['once', 'new']);
  });

  test('acknowledges in order, and only what is synced [MQTT-4.6.0-2]', async () => {
    const { client, subscriber, store } = await start();
    const peer = await subscriber('stored', 1, { stored: true });
    const publisher = await client();
    store.holdWrites();
    publisher.send(['stored', 'nowhere'].map((topic) => publisher.publishPacket(topic, 'x', { qos: 1 })));
    await publisher.expectQuiet();
    await peer.expectQuiet();
    store.releaseWrites();
    expect(await publisher.take(2, 'puback')).toMatchObject([{ messageId: 1 }, { messageId: 2 }]);
    await peer.next();
  });

  test('sends SUBACK, PUBREC, PUBCOMP, PUBREL and UNSUBACK only after their sync', async () => {
    const { client, store } = await start();
    const peer = await client({ stored: true });
    async function answeredAfterSync(packet, answer) {
      store.holdWrites();
      peer.send(packet);
      await peer.expectQuiet();
      store.releaseWrites();
      await peer.next(answer);
    }
    await answeredAfterSync(
      { cmd: 'subscribe', messageId: 1, subscriptions: [{ topic: 't', qos: 2 }] },
      'suback',
    );
    await answeredAfterSync(peer.publishPacket('t', 'x', { qos: 2, messageId: 2 }), 'pubrec');
    const { messageId } = await peer.next();
    await answeredAfterSync({ cmd: 'pubrel', messageId: 2 }, 'pubcomp');
    await answeredAfterSync({ cmd: 'pubrec', messageId }, 'pubrel');
    await answeredAfterSync({ cmd: 'unsubscribe', messageId: 3, unsubscriptions: ['t'] }, 'unsuback');
  });

  test('sends CONNACK after its sync, and before any answer to what was pipelined [MQTT-3.2.0-1]', async () => {
    const { client, socket, store, core } = await start();
    const other = await client();
    store.holdWrites();
    const peer = socket();
    peer.send(connectPacket(version, { stored: true }), { cmd: 'pingreq' });
    await expect.poll(() => core.totals().sessions, { timeout: 60_000 }).toBe(2);
    await other.expectQuiet();
    expect(peer.packets).toEqual([]);
    store.releaseWrites();
    await peer.next('connack');
    await peer.next('pingresp');
  });

  test('has at most 1,024 deliveries unacknowledged', async () => {
    const { client, subscriber } = await start();
    const peer = await subscriber('t', 1);
    const publisher = await client();
    publisher.send(numbers(1026).map((number) => publisher.publishPacket('t', String(number), { qos: 1 })));
    const [first] = await peer.take(1024);
    await peer.expectQuiet();
    await peer.acknowledge(first);
    expect(texts([await peer.next()])).toEqual(['1024']);
    await peer.expectQuiet();
  });

  test('hands a client id to the newcomer, and sends the will of the old one [MQTT-3.1.4-2]', async () => {
    const { client, subscriber } = await start();
    const watcher = await subscriber('wills');
    const old = await client({ clientId: 'same', will: WILL });
    const newcomer = await client({ clientId: 'same' });
    await old.expectDisconnect(0x8e);
    expect(texts([await watcher.next()])).toEqual(['gone']);
    await newcomer.expectQuiet();
  });

  test('sends a will when the connection is lost, but not after DISCONNECT [MQTT-3.1.2-8, -10]', async () => {
    const { client, subscriber } = await start();
    const watcher = await subscriber('wills', 2);
    await (await client({ will: { ...WILL, payload: 'polite' } })).disconnect();
    await (await client({ will: { ...WILL, retain: true } })).drop();
    expect(await watcher.next()).toMatchObject({ payload: Buffer.from('gone'), qos: 1, retain: false });
    expect(await (await subscriber('wills')).next()).toMatchObject({ retain: true });
  });

  test('hangs up after one and a half times the keep-alive [MQTT-3.1.2-24]', async () => {
    const { client, clock } = await start();
    const [silent, alive] = [await client({ keepalive: 10 }), await client({ keepalive: 10 })];
    await clock.advance(14_999);
    await alive.expectQuiet();
    expect(silent).toMatchObject({ isClosed: false, packets: [] });
    await clock.advance(1);
    await silent.expectDisconnect(0x8d);
    await alive.expectQuiet();
  });

  test('shares the messages of a $share group, and returns those of a lost member', async () => {
    const { client, subscriber } = await start();
    const members = [await subscriber('$share/g/t', 1), await subscriber('$share/g/t', 1)];
    const publisher = await client();
    publisher.send(numbers(4).map((number) => publisher.publishPacket('t', String(number), { qos: 1 })));
    const [lost, kept] = [await members[0].take(2), await members[1].take(2)];
    expect(texts([...lost, ...kept]).sort()).toEqual(['0', '1', '2', '3']);
    await members[0].drop();
    const returned = await members[1].take(2);
    expect(returned).toMatchObject(lost.map(({ payload }) => ({ payload, dup: false })));
    expect(new Set([...kept, ...returned].map(({ messageId }) => messageId)).size).toBe(4);
  });

  test('takes what came before a DISCONNECT in the same write, and nothing behind it', async () => {
    const { socket, subscriber } = await start();
    const watcher = await subscriber('t');
    const peer = socket();
    const [before, after] = ['before', 'after'].map((text) => peer.publishPacket('t', text));
    peer.send(connectPacket(version), before, { cmd: 'disconnect' }, after);
    expect(texts([await watcher.next()])).toEqual(['before']);
    await watcher.expectQuiet();
  });

  test('lets nothing behind a refused login take effect [MQTT-3.1.4-5]', async () => {
    const { socket, subscriber, core } = await start();
    const watcher = await subscriber('#');
    const given = [];
    core.authenticate = async (credentials) => {
      given.push(credentials);
      throw new BrokerError('LOGIN_FAILED', 'No');
    };
    const peer = socket();
    peer.send(
      connectPacket(version, { username: 'u', password: 'p', will: WILL }),
      peer.publishPacket('t', 'x'),
    );
    expect(await peer.closed()).toMatchObject([version === 5 ? { reasonCode: 0x86 } : { returnCode: 4 }]);
    expect(given).toEqual([{ user: 'u', password: 'p' }]);
    await watcher.expectQuiet();
  });

  test('refuses a publish under $SYS, with a reason or else by hanging up [MQTT-3.3.5-2]', async () => {
    const { client, subscriber } = await start();
    const watcher = await subscriber('$SYS/#');
    const peer = await client();
    peer.send(peer.publishPacket('$SYS/x', 'x', { qos: 1 }));
    if (version === 5) {
      expect(await peer.next('puback')).toMatchObject({ reasonCode: 0x87 });
      peer.send(peer.publishPacket('$SYS/x', 'x'));
    }
    await peer.expectDisconnect(0x87, /\$SYS/);
    await watcher.expectQuiet();
  });

  test('says why it hangs up when the broker stops', async () => {
    const { client, core } = await start();
    const peer = await client();
    await core.stop();
    await peer.expectDisconnect(0x8b);
  });
});
