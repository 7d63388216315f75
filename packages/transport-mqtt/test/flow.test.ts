import { Destination } from '@karere/core';
import { describe, expect, test } from 'vitest';
import { connectPacket, numbers, texts } from './peer.ts';
import { startServer } from './server.ts';

const OWN_IDS = 64_000;

describe('a packet identifier that comes round again', () => {
  /** Leaves the first delivery unanswered, and the next one with its identifier and one more waiting. */
  async function wrapAround(qos) {
    const server = await startServer(4);
    const peer = await server.subscriber('t', qos, { stored: true });
    const publisher = await server.client();
    await publisher.publish('t', 'first', { qos });
    const first = await peer.next();
    const filler = publisher.encode(publisher.publishPacket('t', ''));
    publisher.send(Buffer.alloc(filler.length * (OWN_IDS - 1), filler));
    await publisher.publish('t', 'same id', { qos });
    await publisher.publish('t', 'behind');
    await peer.take(OWN_IDS - 1);
    await peer.expectQuiet();
    return { ...server, peer, first };
  }

  test('holds its delivery, and all behind it, until it is free [MQTT-2.2.1-4]', async () => {
    const { peer, first } = await wrapAround(1);
    await peer.acknowledge(first);
    const packets = await peer.take(2);
    expect(texts(packets)).toEqual(['same id', 'behind']);
    expect(packets[0].messageId).toBe(first.messageId);
  });

  test('is free at QoS 2 only once its PUBCOMP is synced', async () => {
    const { peer, first, store } = await wrapAround(2);
    await peer.exchange('pubrec', first, 'pubrel');
    store.holdWrites();
    peer.send({ cmd: 'pubcomp', messageId: first.messageId });
    await peer.expectQuiet();
    store.releaseWrites();
    expect(texts(await peer.take(2))).toEqual(['same id', 'behind']);
  });
});

test('a PUBREC that overtakes the resending of its PUBLISH releases nothing', async () => {
  const { client, subscriber, socket } = await startServer(4);
  const session = { clientId: 's', stored: true };
  const first = await subscriber('t', 2, session);
  await (await client()).publish('t', 'x', { qos: 2 });
  const { messageId } = await first.next();
  const second = socket();
  second.send(connectPacket(4, session), { cmd: 'pubrec', messageId });
  await second.next('connack');
  expect(await second.next()).toMatchObject({ messageId, dup: true });
});

describe('a full queue', () => {
  const policies = [{ pattern: new Destination('queue', 'q'), policy: { messagesMax: 1 } }];

  async function fill(version, limits) {
    const server = await startServer(version, { policies, limits });
    const peer = await server.client({ keepalive: 0 });
    await peer.publish('$queue/q', 'fills it', { qos: 1 });
    return { ...server, peer };
  }

  test('holds back later acknowledgements, and then refuses with a reason', async () => {
    const { peer, clock } = await fill(5);
    peer.send(['$queue/q', 'free'].map((topic) => peer.publishPacket(topic, 'x', { qos: 1 })));
    await peer.subscribe('still served');
    await clock.advance(30_000);
    expect(await peer.take(2, 'puback')).toMatchObject([{ reasonCode: 0x97 }, { reasonCode: 0 }]);
  });

  test('ends a 3.1.1 connection without an acknowledgement', async () => {
    const { peer, clock } = await fill(4);
    peer.send(peer.publishPacket('$queue/q', 'x', { qos: 1 }));
    await peer.expectQuiet();
    await clock.advance(30_000);
    expect(await peer.closed()).toEqual([]);
  });

  test('does not let a PUBREL overtake its PUBLISH', async () => {
    const { peer } = await fill(5);
    peer.send(peer.publishPacket('$queue/q', 'x', { qos: 2, messageId: 9 }), { cmd: 'pubrel', messageId: 9 });
    await peer.expectDisconnect(0x82, /before its PUBREC/);
  });

  test.each([
    ['Receive Maximum', 'free', 16_384, {}],
    ['the limit on waiting sends', '$queue/q', 10, { waitingSendBytes: 6500 }],
  ])('stops the reading of a client that is past %s', async (_, topic, count, limits) => {
    const { peer, clock, subscriber } = await fill(5, limits);
    const watcher = await subscriber(['last', 'past']);
    const publish = (to) => peer.publishPacket(to, 'x', { qos: 1 });
    const waiting = [publish('$queue/q'), ...numbers(count).map(() => publish(topic))];
    peer.send(waiting.toSpliced(-1, 0, peer.publishPacket('last', '')), publish('past'));
    expect(await watcher.next()).toMatchObject({ topic: 'last' });
    await watcher.expectQuiet();
    await clock.advance(30_000);
    await peer.take(count + 2, 'puback');
    expect(await watcher.next()).toMatchObject({ topic: 'past' });
  });
});

test('a QoS 1 subscriber that falls too far behind is told so', async () => {
  const { client, subscriber } = await startServer(5, { limits: { subscriptionBytes: 10_000 } });
  const peer = await subscriber('t', 1, { properties: { receiveMaximum: 1 } });
  const publisher = await client();
  for (const _ of numbers(5)) await publisher.publish('t', Buffer.alloc(4000), { qos: 1 });
  await peer.next();
  await peer.expectDisconnect(0x97, /10000 bytes/);
});

test('a bridge gets no echo, and sees which messages are retained', async () => {
  const { client, subscriber } = await startServer(4);
  const bridge = await subscriber('t', 0, { bridgeMode: true });
  await bridge.publish('t', 'own', { qos: 1 });
  await (await client()).publish('t', 'other', { retain: true });
  expect(await bridge.next()).toMatchObject({ payload: Buffer.from('other'), retain: true });
});

test('a publisher can use more topics than are cached', async () => {
  const peer = await (await startServer(4)).subscriber('#');
  const topics = numbers(1000).map((number) => `t/${number % 300}`);
  peer.send(topics.map((topic) => peer.publishPacket(topic, '')));
  expect((await peer.take(1000)).map(({ topic }) => topic)).toEqual(topics);
});
