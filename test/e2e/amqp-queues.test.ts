import rhea from 'rhea';
import { describe, expect, test } from 'vitest';
import { bodiesOf, DLQ, persistent, range, sharedBroker, transient } from '../support/amqp-fixture.ts';
import { acceptAll } from '../support/amqp-links.ts';

const { connect, counted } = sharedBroker();

describe('a queue', () => {
  test('keeps messages until a consumer comes, and gives each once, in order', async () => {
    await (await connect()).send('plain', persistent(range(3000)));
    const client = await connect();
    expect(bodiesOf(await client.empty('queue://plain'))).toEqual(range(3000));
    expect(await client.empty('plain')).toEqual([]);
  });

  test('keeps the order of a producer that mixes persistent and non-persistent messages', async () => {
    const client = await connect();
    const receiver = await client.receiver('mixed');
    receiver.grant(500);
    await client.send(
      'mixed',
      range(500).map((body) => ({ body, durable: body % 3 === 0 })),
    );
    expect(bodiesOf(await receiver.consume(500))).toEqual(range(500));
  });

  test('takes turns among consumers that have credit', async () => {
    const clients = await Promise.all(range(3).map(() => connect()));
    const receivers = await Promise.all(clients.map((client) => client.receiver('fair')));
    for (const receiver of receivers) receiver.grant(100);
    await Promise.all(clients.map((client) => client.roundTrip()));
    await clients[0].send('fair', persistent(range(90)));
    const shares = await Promise.all(receivers.map(async (receiver) => bodiesOf(await receiver.drain())));
    expect(shares.map((share) => share.length)).toEqual([30, 30, 30]);
    expect(shares.flat().sort((a, b) => a - b)).toEqual(range(90));
  });

  test('gives a consumer no more than its credit, and the rest to others', async () => {
    const client = await connect();
    const [slow, fast] = [await client.receiver('credit'), await client.receiver('credit')];
    slow.grant(2);
    fast.grant(100);
    await client.send('credit', persistent(range(50)));
    expect(await fast.drain()).toHaveLength(48);
    expect(slow.arrived).toHaveLength(2);
  });

  test('does not give an unsettled message to a second consumer', async () => {
    const client = await connect();
    await client.send('held', persistent(['a', 'b']));
    await (await client.receiver('held')).next();
    expect(bodiesOf(await client.empty('held'))).toEqual(['b']);
  });

  test('forgets a message as it delivers it pre-settled', async () => {
    const [client, leaver] = [await connect(), await connect()];
    await client.send('at-most-once', persistent(['a', 'b']));
    const delivery = await (await leaver.receiver('at-most-once', { presettled: true })).next();
    expect(delivery.isSettledByBroker).toBe(true);
    await leaver.close();
    expect(bodiesOf(await client.empty('at-most-once'))).toEqual(['b']);
  });

  test('takes messages through the anonymous relay, by their "to"', async () => {
    const client = await connect();
    const relay = await client.sender();
    await relay.sendAll([
      { to: 'relay.a', body: 1 },
      { to: 'queue://relay.b', body: 2 },
    ]);
    await expect(relay.send({ body: 'nowhere' })).rejects.toThrow(/^amqp:/);
    await relay.send({ to: 'relay.a', body: 3 });
    expect(bodiesOf(await client.empty('relay.a'))).toEqual([1, 3]);
    expect(bodiesOf(await client.empty('relay.b'))).toEqual([2]);
  });
});

describe('a wildcard over queues', () => {
  test.each([
    ['*.x', ['a.x', 'b.x']],
    ['a.*', ['a.x']],
    ['a.>', ['a', 'a.x', 'a.x.y']],
  ])('%s consumes from %j', async (pattern, matching) => {
    const root = `wild${Buffer.from(pattern).toString('hex')}`;
    const client = await connect();
    for (const name of ['a', 'a.x', 'a.x.y', 'b.x']) await client.send(`${root}.${name}`, persistent([name]));
    expect(bodiesOf(await client.empty(`${root}.${pattern}`)).sort()).toEqual(matching);
  });

  test('covers a queue that is created later', async () => {
    const client = await connect();
    const next = (await client.receiver('late.>')).next();
    await client.send('late.comer', persistent(['hello']));
    expect((await next).body).toBe('hello');
  });

  test('cannot be sent to', async () => {
    await expect((await connect()).sender('late.*')).rejects.toThrow(/^amqp:.*late\.\*/);
  });
});

describe('a browser', () => {
  test('sees the waiting messages in order and leaves them as they were', async () => {
    const client = await connect();
    await client.send('browsed', persistent(range(2500)));
    expect(bodiesOf(await client.empty('browsed', { browse: true }))).toEqual(range(2500));
    const consumed = await client.empty('browsed');
    expect(bodiesOf(consumed)).toEqual(range(2500));
    expect(consumed.filter((delivery) => delivery.redeliveries > 0)).toEqual([]);
  });

  test('applies its selector', async () => {
    const client = await connect();
    await client.send(
      'browsed.some',
      range(6).map((n) => ({ body: n, application_properties: { n } })),
    );
    expect(bodiesOf(await client.empty('browsed.some', { browse: true, selector: 'n > 3' }))).toEqual([4, 5]);
  });
});

describe('priority', () => {
  test('orders a backlog in ten levels, oldest first within each', async () => {
    const client = await connect();
    const messages = range(50).map((body) => ({ body, priority: (body * 7) % 10, durable: body % 2 === 0 }));
    await client.send('ranked', messages);
    const ranked = messages.toSorted((a, b) => b.priority - a.priority).map(({ body }) => body);
    expect(bodiesOf(await client.empty('ranked'))).toEqual(ranked);
  });

  test('is 4 when absent, and 9 when above that', async () => {
    const client = await connect();
    await client.send(
      'ranked.edges',
      [3, undefined, 5, 9, 200].map((priority) => ({ body: `${priority}`, priority })),
    );
    expect(bodiesOf(await client.empty('ranked.edges'))).toEqual(['9', '200', '5', 'undefined', '3']);
  });
});

describe('time to live', () => {
  test('sends a persistent message to the dead-letter queue, with no consumer there to notice', async () => {
    const client = await connect();
    const expiry = Date.now() + 100;
    await client.send('expiring', [
      { body: 'transient', ttl: 50 },
      { body: 'persistent', durable: true, ttl: 100, absolute_expiry_time: new Date(expiry) },
      { body: 'lasting', durable: true, ttl: 3_600_000 },
    ]);
    const deadLetters = await client.receiver(DLQ);
    const [{ message }] = await deadLetters.consume(1);
    expect(message.body).toBe('persistent');
    expect(message.application_properties).toMatchObject({
      dlqDeliveryFailureCause: expect.stringMatching(/expir/i),
      originalDestination: expect.stringContaining('expiring'),
    });
    expect(Number(message.application_properties.originalExpiration)).toBe(expiry);
    expect([message.ttl || 0, Number(message.absolute_expiry_time ?? 0)]).toEqual([0, 0]);
    expect(bodiesOf(await client.empty('expiring'))).toEqual(['lasting']);
    expect(await deadLetters.drain()).toEqual([]);
  });

  test('keeps a message that has already expired from a waiting consumer', async () => {
    const client = await connect();
    const next = (await client.receiver('stale')).next();
    await client.send('stale', [{ body: 'stale', absolute_expiry_time: new Date(1000) }, { body: 'fresh' }]);
    expect((await next).body).toBe('fresh');
    await counted('queue://stale', 'expired', 1);
  });
});

describe('delayed delivery', () => {
  test('holds a message until its time, and holds up no other', async () => {
    const client = await connect();
    const at = (time) => ({
      body: time,
      message_annotations: { 'x-opt-delivery-time': rhea.types.wrap_long(time) },
    });
    const now = Date.now();
    await client.send('delayed', [at(now + 3_600_000), ...transient([now]), at(now + 400)]);
    const receiver = await client.receiver('delayed');
    expect(bodiesOf(await receiver.consume(2))).toEqual([now, now + 400]);
    expect(Date.now()).toBeGreaterThanOrEqual(now + 400);
    expect(await receiver.drain()).toEqual([]);
  });

  test('delays a message afresh when it is sent again with all that it arrived with', async () => {
    const client = await connect();
    const receiver = await client.receiver('rescheduled');
    let message = { body: 'again', durable: true };
    for (const delay of [100, 600]) {
      const sentAt = Date.now();
      const message_annotations = { ...message.message_annotations, 'x-opt-delivery-delay': delay };
      await client.send('rescheduled', [{ ...message, message_annotations }]);
      [{ message }] = acceptAll(await receiver.take(1));
      expect(Date.now() - sentAt).toBeGreaterThanOrEqual(delay);
    }
  });
});
