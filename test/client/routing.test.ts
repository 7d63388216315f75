import { describe, expect, test } from 'vitest';
import { coded, connected, embedded, flagged, next, remaining, take } from './fixture.ts';

describe.each(['vm', 'amqp'])('over %s://', (scheme) => {
  async function start() {
    const url = (await embedded({ policies: [{ topic: 'news.>', history: 2 }] })).url(scheme);
    const connection = await connected(url);
    return { url, connection, session: connection.createSession() };
  }

  const SHARED = { subscription: 's', shared: true, durable: true };
  test.each([
    ['q', {}, { exclusive: true }],
    ['q,r', {}, { exclusive: true, priority: 5 }],
    ['q', { priority: -1 }, {}],
    ['topic://t', SHARED, { ...SHARED, exclusive: true }],
    ['topic://t', { ...SHARED, priority: 1 }, { ...SHARED, priority: 2 }],
  ])('on %s, a consumer with %j only takes over from one with %j', async (address, lesser, greater) => {
    const { session } = await start();
    const standby = await session.createConsumer(address, lesser);
    const preferred = await session.createConsumer(address, greater);
    const send = (body) => session.send(address.split(',')[0], body);
    for (const body of 'abc') await send(body);
    expect(await standby.receive({ timeout: 0 })).toBeUndefined();
    expect(flagged(await take(preferred, 3))).toEqual(['a', 'b', 'c']);
    await preferred.close();
    await send('d');
    expect((await next(standby)).body).toBe('d');
  });

  test('a temporary queue can have an exclusive consumer', async () => {
    const { connection, session } = await start();
    const queue = await connection.createTemporaryQueue();
    const consumer = await session.createConsumer(queue, { exclusive: true });
    await session.send(queue, 'a');
    expect(await next(consumer)).toMatchObject({ body: 'a', destination: queue.uri });
  });

  test('a retroactive consumer starts with the history', async () => {
    const { session } = await start();
    for (const body of 'abc') await session.send('topic://news.nz', body);
    const consumer = await session.createConsumer('topic://news.>', { retroactive: true });
    await session.send('topic://news.nz', 'd');
    expect(flagged(await take(consumer, 3))).toEqual(['b', 'c', 'd']);
  });

  test('each group goes to one consumer', async () => {
    const { session } = await start();
    const consumers = [await session.createConsumer('q'), await session.createConsumer('q')];
    for (const group of 'abbaab') await session.send('q', group, { group });
    const shares = await Promise.all(consumers.map((consumer) => take(consumer, 3)));
    expect(shares.map((share) => share.map(({ group }) => group).join('')).sort()).toEqual(['aaa', 'bbb']);
  });

  test('a second send with a duplicate key is not stored', async () => {
    const { url, session } = await start();
    await session.send('q', 'first', { duplicateKey: 'k', properties: { n: 1 } });
    await session.send('q', 'again', { duplicateKey: 'k' });
    await session.send('q', 'by its property', { properties: { _AMQ_DUPL_ID: 'k' } });
    await session.send('q', 'other', { duplicateKey: 'l' });
    expect(await remaining(url, 'q')).toEqual(['first', 'other']);
  });

  test("a virtual topic's copy shows its queue, unless AMQP has carried it", async () => {
    const { session } = await start();
    const [queue, topic] = ['queue://Consumer.a.VirtualTopic.t', 'topic://VirtualTopic.t'];
    const consumer = await session.createConsumer(queue);
    await session.send(topic, 'a');
    const { destination, properties } = await next(consumer);
    expect([destination, properties.originalDestination]).toEqual(
      scheme === 'vm' ? [queue, topic] : [topic, undefined],
    );
  });

  test.each([
    ['q', { priority: 128 }, /-128 to 127/],
    ['q', { retroactive: true }, /needs a topic/],
    ['topic://t', { ...SHARED, retroactive: true }, /no subscription/],
    ['topic://t', { exclusive: true }, /a queue or a shared/],
    ['q?consumer.priority=1', { exclusive: true }, /not both/],
  ])('a consumer of %s cannot have %j', async (address, options, message) => {
    const { session } = await start();
    await expect(session.createConsumer(address, options)).rejects.toMatchObject(
      coded('INVALID_ARGUMENT', message),
    );
  });
});
