import { describe, expect, test } from 'vitest';
import {
  bodiesOf,
  connectTo,
  idsOf,
  ownBroker,
  padded,
  persistent,
  range,
  sharedBroker,
} from '../support/amqp-fixture.ts';

const KIB = 1024;
const { connect, counted } = sharedBroker({
  limits: { cache: '1 MiB', messageSize: '2 MiB', subscriptionBacklog: '4 MiB' },
  policies: [
    { queue: 'few.>', maxMessages: 10 },
    { topic: 'few.>', maxMessages: 10 },
    { queue: 'small', maxSize: '1 MiB' },
  ],
});

/** Starts the sends, and counts the confirmations as they come. */
function startSending(sender, messages) {
  const progress = { confirmed: 0 };
  progress.done = Promise.all(
    messages.map((message) => sender.send(message).then(() => progress.confirmed++)),
  );
  return progress;
}

describe('a backlog twenty times the size of the cache', () => {
  test.each([
    ['persistent', true],
    ['non-persistent', false],
  ])('drains in order when %s', async (queue, durable) => {
    const client = await connect();
    await client.send(queue, padded(range(10_000), 2 * KIB, durable));
    const receiver = await client.receiver(queue);
    expect(idsOf(await receiver.consume(10_000))).toEqual(range(10_000));
    expect(await receiver.drain()).toEqual([]);
  });

  test('does not hide its last message from a selector, and keeps the order of the rest', async () => {
    const client = await connect();
    const kindOf = (id) => ({ kind: id === 10_000 ? 'image' : 'video' });
    const messages = padded(range(10_001), 2 * KIB);
    await client.send(
      'deep',
      messages.map((message, id) => ({ ...message, application_properties: kindOf(id) })),
    );
    expect(idsOf(await client.empty('deep', { selector: "kind = 'image'" }))).toEqual([10_000]);
    expect(idsOf(await client.empty('deep'))).toEqual(range(10_000));
  });
});

describe('a full queue', () => {
  test('holds back its own producers only, and lets them on as it is consumed', async () => {
    const client = await connect();
    const sender = await client.sender('few.a');
    await sender.sendAll(persistent(range(10)));
    const waiting = startSending(sender, persistent(range(20, 10)));
    await client.send('roomy', persistent(range(5000)));
    expect(waiting.confirmed).toBe(0);
    expect(bodiesOf(await client.empty('few.a', { browse: true }))).toEqual(range(10));
    const receiver = await client.receiver('few.a');
    for (const body of range(30)) expect(bodiesOf(await receiver.consume(1))).toEqual([body]);
    await waiting.done;
  });

  test('does not deadlock a producer and a consumer that share a connection', async () => {
    const client = await connect();
    const sending = startSending(await client.sender('small'), padded(range(1000), 10 * KIB));
    const receiver = await client.receiver('small');
    for (const id of range(1000)) {
      expect(idsOf(await receiver.consume(1))).toEqual([id]);
      // 1 MiB holds 102 of them, and the one that crosses the line.
      expect(sending.confirmed - id).toBeLessThanOrEqual(103);
    }
    await sending.done;
  });
});

describe('a full subscription', () => {
  test('that is not durable drops its oldest messages, and counts them', async () => {
    const client = await connect();
    const subscriber = await client.receiver('topic://few.passing');
    await client.send('topic://few.passing', persistent(range(25)));
    expect(bodiesOf(await subscriber.drain())).toEqual(range(10, 15));
    await counted('topic://few.passing', 'dropped', 15);
  });

  test('that is durable holds back the publisher, and loses nothing', async () => {
    const client = await connect();
    const subscriber = await client.receiver('topic://few.lasting', { durable: true });
    const sender = await client.sender('topic://few.lasting');
    await sender.sendAll(persistent(range(10)));
    const waiting = startSending(sender, persistent(range(15, 10)));
    await client.send('elsewhere', persistent(['passes']));
    expect(waiting.confirmed).toBe(0);
    for (const body of range(25)) expect(bodiesOf(await subscriber.consume(1))).toEqual([body]);
    await waiting.done;
  });
});

test('a subscriber that stops reading its socket loses its oldest messages and holds up nobody', async () => {
  const [publisher, stalled] = [await connect(), await connect()];
  const stuck = await stalled.receiver('topic://firehose', { presettled: true });
  stuck.grant(10_000);
  await stalled.roundTrip();
  stalled.connection.socket.pause();
  const readers = await Promise.all(range(2).map(async () => (await connect()).receiver('topic://firehose')));
  const sender = await publisher.sender('topic://firehose');
  // 64 MiB in all, in steps that fit the readers' own backlogs.
  for (const step of range(32)) {
    const ids = range(32, step * 32);
    await sender.sendAll(padded(ids, 64 * KIB, false));
    for (const reader of readers) expect(idsOf(await reader.consume(32))).toEqual(ids);
  }
  stalled.connection.socket.resume();
  const ids = idsOf(await stuck.drain());
  expect(ids.length).toBeLessThan(512);
  expect(ids).toEqual(ids.toSorted((a, b) => a - b));
  expect(ids.slice(-32)).toEqual(range(32, 992));
  await counted('topic://firehose', 'dropped', 1024 - ids.length);
});

test('a message over the size limit is refused, and other clients go on', async () => {
  const [greedy, modest] = [await connect(), await connect()];
  await expect(greedy.send('sized', padded([0], 2049 * KIB))).rejects.toThrow(/message-size-exceeded/);
  await modest.send('sized', padded([1], 2047 * KIB));
  expect(idsOf(await modest.empty('sized'))).toEqual([1]);
});

test('a client that falls silent is dropped, and what it held goes to another', async () => {
  const broker = await ownBroker({ config: { limits: { idleTimeout: '2s' } } });
  const [silent, worker] = [await connectTo(broker), await connectTo(broker)];
  await worker.send('work', persistent(['x']));
  await (await silent.receiver('work')).next();
  silent.connection.socket.cork();
  const delivery = await (await worker.receiver('work')).next();
  expect([delivery.body, delivery.redeliveries]).toEqual(['x', 1]);
});
