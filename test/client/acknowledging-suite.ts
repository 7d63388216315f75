// Acknowledgements, redelivery and transactions, with any broker.
import { expect, test } from 'vitest';
import type { Message } from '../../packages/karere/src/client.ts';
import { coded, filled, flagged, gate, next, remaining, take, unique } from './fixture.ts';

/** `keepsFlags`: a message that failed at one consumer is still flagged at the next. */
export function acknowledgingSuite(url: () => string, { keepsFlags = true } = {}): void {
  const seenBefore = (body: string): string => (keepsFlags ? `${body}*` : body);

  test.each(['auto', 'dups-ok'] as const)(
    '%s consumes what was received, and releases the prefetch unflagged',
    async (mode) => {
      const { connection, session, queue } = await filled(url(), mode, ['a', 'b', 'c']);
      await next(await session.createConsumer(queue));
      await connection.close();
      expect(await remaining(url(), queue)).toEqual(['b', 'c']);
    },
  );

  test('client acknowledges all so far, and only what was seen after that comes back flagged', async () => {
    const { connection, session, queue } = await filled(url(), 'client', ['a', 'b', 'c', 'd']);
    const consumer = await session.createConsumer(queue);
    const [a] = await take(consumer, 2);
    await a.acknowledge();
    const c = await next(consumer);
    await connection.close();
    await expect(c.acknowledge()).rejects.toMatchObject(coded('CLOSED'));
    expect(await remaining(url(), queue)).toEqual([seenBefore('c'), 'd']);
  });

  test('individual acknowledges one message, also after its consumer has closed', async () => {
    const { session, queue } = await filled(url(), 'individual', ['a', 'b', 'c']);
    const consumer = await session.createConsumer(queue);
    const [, b] = await take(consumer, 2);
    await consumer.close();
    await b.acknowledge();
    await session.close();
    expect(await remaining(url(), queue)).toEqual([seenBefore('a'), 'c']);
  });

  test('recover brings back what was seen, ahead of what was prefetched', async () => {
    const { session, queue } = await filled(url(), 'client', ['a', 'b', 'c', 'd']);
    const consumer = await session.createConsumer(queue);
    const [a] = await take(consumer, 2);
    await session.recover();
    const again = await take(consumer, 4);
    expect(flagged(again)).toEqual(['a*', 'b*', 'c', 'd']);
    expect(again[0].deliveryCount).toBe(2);
    await expect(a.acknowledge()).rejects.toMatchObject(coded('ILLEGAL_STATE'));
  });

  test('a listener that throws gets the message again, in its order', async () => {
    const { session, queue } = await filled(url(), 'auto', ['a', 'b', 'c']);
    const consumer = await session.createConsumer(queue);
    const [seen, errors]: [Message[], unknown[]] = [[], []];
    const listener = async (message: Message) => {
      seen.push(message);
      if (message.body === 'b' && !message.redelivered) throw 'not yet';
      if (message.body === 'c') await consumer.close();
    };
    await consumer.listen(listener, { onError: (error, { body }) => errors.push([error, body]) });
    expect(flagged(seen)).toEqual(['a', 'b', 'b*', 'c']);
    expect(errors).toEqual([['not yet', 'b']]);
    await session.close();
    expect(await remaining(url(), queue)).toEqual([]);
  });

  test('a close waits for a running listener, which can still send', async () => {
    const { connection, session, queue } = await filled(url(), 'auto', ['a', 'b']);
    const [[started, start], [mayEnd, end], out] = [gate(), gate(), unique()];
    const listening = (await session.createConsumer(queue)).listen(async ({ body }) => {
      start();
      await mayEnd;
      await session.send(out, body);
    });
    await started;
    const closing = connection.close();
    end();
    await Promise.all([closing, listening]);
    expect([await remaining(url(), queue), await remaining(url(), out)]).toEqual([['b'], ['a']]);
  });

  test('for await acknowledges a message when its turn ends, and gives back one whose turn is cut short', async () => {
    const { session, queue } = await filled(url(), 'auto', ['a', 'b', 'c']);
    const consumer = await session.createConsumer(queue);
    const loop = async () => {
      for await (const { body } of consumer) if (body === 'b') throw new Error('cut short');
    };
    await expect(loop()).rejects.toThrow('cut short');
    const seen: Message[] = [];
    for await (const message of consumer) if (seen.push(message) === 2) await consumer.close();
    expect(flagged(seen)).toEqual(['b*', 'c']);
    await session.close();
    expect(await remaining(url(), queue)).toEqual([]);
  });

  test('a rejected message becomes a dead letter', async () => {
    const { session, queue, producer } = await filled(url(), 'individual', []);
    await producer.send('poison', { properties: { queue } });
    await (await next(await session.createConsumer(queue))).reject('unreadable');
    const dead = await next(await session.createConsumer('ActiveMQ.DLQ', { selector: `queue = '${queue}'` }));
    expect(dead.body).toBe('poison');
    await dead.acknowledge();
  });

  test('a commit applies sends and receipts together, and a rollback neither', async () => {
    const { session, queue } = await filled(url(), 'transacted', ['a', 'b', 'c']);
    const out = unique();
    const [consumer, producer] = [await session.createConsumer(queue), await session.createProducer(out)];
    await take(consumer, 2);
    await producer.send('dropped');
    producer.send('dropped too');
    await session.rollback();
    expect(flagged(await take(consumer, 1))).toEqual(['a*']);
    producer.send('kept');
    session.send(out, 'kept too');
    await consumer.close();
    await session.commit();
    await session.commit();
    await producer.send('never committed');
    await session.close();
    expect([await remaining(url(), queue), await remaining(url(), out)]).toEqual([
      [seenBefore('b'), 'c'],
      ['kept', 'kept too'],
    ]);
  });

  test('a failed send rolls its transaction back, and the next one works', async () => {
    const { session, queue } = await filled(url(), 'transacted', []);
    await session.send(queue, 'half');
    session.send('a.>.b', 'the other half');
    await expect(session.commit()).rejects.toMatchObject(coded('TRANSACTION_ROLLED_BACK', /segments after/));
    await session.send(queue, 'whole');
    await session.commit();
    expect(await remaining(url(), queue)).toEqual(['whole']);
  });

  test('the listeners of a transacted session take turns, and one that throws rolls back', async () => {
    const { session, queue, connection } = await filled(url(), 'transacted', ['a', 'b']);
    const [other, out] = [unique(), unique()];
    await connection.createSession().send(other, 'x');
    const stop = new AbortController();
    let [running, most, commits] = [0, 0, 0];
    const listener = async (message: Message) => {
      most = Math.max(most, ++running);
      await session.send(out, message.body);
      running--;
      if (message.body === 'a' && !message.redelivered) throw new Error('once');
      await session.commit();
      if (++commits === 3) stop.abort();
    };
    const consumers = [await session.createConsumer(queue), await session.createConsumer(other)];
    await Promise.all(
      consumers.map((consumer) => consumer.listen(listener, { signal: stop.signal, onError: () => {} })),
    );
    expect([most, (await remaining(url(), out)).toSorted()]).toEqual([1, ['a', 'b', 'x']]);
  });
}
