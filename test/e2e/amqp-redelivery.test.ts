import { describe, expect, test } from 'vitest';
import { bodiesOf, DLQ, persistent, range, sharedBroker, transient } from '../support/amqp-fixture.ts';

const { connect, restart } = sharedBroker({
  policies: [
    { queue: 'own.>', deadLetter: { prefix: 'DLQ.' } },
    { queue: 'own.twice', redelivery: { max: 2 } },
    { queue: 'named.>', redelivery: { max: 0 }, deadLetter: { queue: 'morgue' } },
    { queue: 'backoff', redelivery: { delay: '100ms', multiplier: 2 } },
    { queue: 'capped', redelivery: { delay: '200ms', multiplier: 1000, maxDelay: '300ms' } },
    { queue: 'patient', redelivery: { delay: '1h' } },
    { queue: 'hasty', ackTimeout: '200ms' },
    { topic: 'alerts', redelivery: { max: 0 }, deadLetter: { queue: 'dead.alerts' } },
  ],
});

const countsOf = (deliveries) => deliveries.map(({ redeliveries }) => redeliveries);
const deadLetter = (cause, origin) => ({
  dlqDeliveryFailureCause: expect.stringMatching(cause),
  originalDestination: expect.stringContaining(origin),
});

/** Fails the next message again and again, and gives the count that each delivery showed. */
async function failRepeatedly(receiver, times) {
  const counts = [];
  for (const _ of range(times)) {
    const delivery = await receiver.next();
    counts.push(delivery.redeliveries);
    delivery.fail();
  }
  return counts;
}

describe('the redelivery count', () => {
  test('rises when a message fails and not when it is released, and the order holds', async () => {
    const client = await connect();
    await client.send('outcomes', persistent(range(4)));
    const [first, second, third] = await (await client.receiver('outcomes')).take(3);
    third.release();
    second.accept();
    first.fail();
    const again = await client.empty('outcomes');
    expect([bodiesOf(again), countsOf(again)]).toEqual([
      [0, 2, 3],
      [1, 0, 0],
    ]);
  });

  test('after a clean close marks the message that was seen, not those only prefetched', async () => {
    const client = await connect();
    await client.send('prefetched', persistent(range(10)));
    const [seen, ...prefetched] = await (await client.receiver('prefetched')).take(10);
    seen.fail();
    for (const delivery of prefetched) delivery.release();
    await client.close();
    expect(countsOf(await (await connect()).empty('prefetched'))).toEqual([1, ...Array(9).fill(0)]);
  });

  test('after a lost socket flags all that was unsettled and nothing else', async () => {
    const [client, lost] = [await connect(), await connect()];
    await client.send('lost', persistent(range(5)));
    await (await lost.receiver('lost')).take(3);
    const receiver = await client.receiver('lost');
    expect(countsOf(await receiver.consume(2))).toEqual([0, 0]);
    lost.drop();
    const again = await receiver.consume(3);
    expect([bodiesOf(again), countsOf(again)]).toEqual([
      [0, 1, 2],
      [1, 1, 1],
    ]);
  });

  test('over twelve lost sockets uses up only the attempts of the oldest message', async () => {
    const client = await connect();
    await client.send('own.dropped', persistent(range(10)));
    for (const drop of range(12)) {
      const victim = await connect();
      await (await victim.receiver('own.dropped')).take(drop < 7 ? 10 : 9);
      victim.drop();
    }
    const left = await (await client.receiver('own.dropped')).consume(9);
    expect([bodiesOf(left), countsOf(left)]).toEqual([range(9, 1), [5, ...Array(8).fill(1)]]);
    expect(bodiesOf(await client.empty('DLQ.own.dropped'))).toEqual([0]);
  });

  test('after a clean stop flags what a consumer held, and nothing that was never delivered', async () => {
    const client = await connect();
    await client.send('stopped', persistent(range(5)));
    const [first] = await (await client.receiver('stopped')).take(3);
    first.accept();
    await client.roundTrip();
    await restart('stop');
    const again = await (await connect()).empty('stopped');
    expect([bodiesOf(again), countsOf(again)]).toEqual([
      [1, 2, 3, 4],
      [1, 1, 0, 0],
    ]);
  });

  test('after a crash flags what a consumer held and remembers failures', async () => {
    const client = await connect();
    await client.send('crashed', persistent(range(3)));
    await client.send('untouched', persistent(range(3)));
    const receiver = await client.receiver('crashed');
    await failRepeatedly(receiver, 3);
    await receiver.take(3);
    // Its confirmation shows that all earlier writes are synced.
    await client.send('untouched', persistent([3]));
    await restart('kill');
    const again = await connect();
    expect(countsOf(await again.empty('crashed'))).toEqual([3, 1, 1]);
    expect(countsOf(await again.empty('untouched'))).toEqual([0, 0, 0, 0]);
  });
});

describe('a dead letter', () => {
  test('is made after six redeliveries by default, and keeps its id and properties', async () => {
    const client = await connect();
    await client.send('failing', [
      { body: 'x', durable: true, message_id: 'm-1', application_properties: { n: 1 } },
    ]);
    const receiver = await client.receiver('failing');
    expect(await failRepeatedly(receiver, 7)).toEqual(range(7));
    const [{ message }] = await (await client.receiver(DLQ)).consume(1);
    expect(message).toMatchObject({
      body: 'x',
      message_id: 'm-1',
      application_properties: { n: 1, ...deadLetter(/deliver/i, 'failing') },
    });
    expect(await receiver.drain()).toEqual([]);
  });

  test('is made at once by a rejection, and keeps the consumer’s reason over a crash', async () => {
    const client = await connect();
    await client.send('own.rejected', persistent(['x']));
    (await (await client.receiver('own.rejected')).next()).reject('no such customer');
    await (await client.receiver('DLQ.own.rejected')).next();
    await restart('kill');
    const again = await connect();
    const letters = await again.empty('DLQ.own.rejected');
    expect(letters.map(({ message }) => message.application_properties)).toMatchObject([
      deadLetter(/no such customer/, 'own.rejected'),
    ]);
    expect(await again.empty('own.rejected')).toEqual([]);
  });

  test.each([
    ['own.twice', 3, 'DLQ.own.twice'],
    ['named.a', 1, 'morgue'],
    ['topic://alerts', 1, 'dead.alerts'],
  ])('of %s comes after %i failures, in %s', async (address, failures, deadLetterQueue) => {
    const client = await connect();
    const receiver = await client.receiver(address, { durable: address.startsWith('topic://') });
    await client.send(address, persistent(['x']));
    await failRepeatedly(receiver, failures);
    const { message } = await (await client.receiver(deadLetterQueue)).next();
    expect(message.application_properties).toMatchObject(deadLetter(/./, address));
    expect(await receiver.drain()).toEqual([]);
  });

  test('that is rejected again stays, for any consumer but that one', async () => {
    const client = await connect();
    await client.send('own.stuck', persistent(['x']));
    (await (await client.receiver('own.stuck')).next()).reject();
    const picky = await client.receiver('DLQ.own.stuck');
    (await picky.next()).reject();
    expect(await picky.drain()).toEqual([]);
    expect(bodiesOf(await client.empty('DLQ.own.stuck'))).toEqual(['x']);
  });

  test('is made for each copy of a fan-out, and again after each retry', async () => {
    const client = await connect();
    const subscribe = (name) => client.receiver('topic://fanned', { name, durable: true });
    const subscribers = [await subscribe('left'), await subscribe('right')];
    const deadLetters = await client.receiver(DLQ);
    await client.send('topic://fanned', [{ body: 'x', durable: true, message_id: 'same' }]);
    for (const subscriber of subscribers) (await subscriber.next()).reject('first');
    const letters = await deadLetters.consume(2);

    await client.send(letters[0].message.application_properties.originalDestination, [letters[0].bytes]);
    for (const subscriber of subscribers) (await subscriber.next()).reject('second');
    letters.push(...(await deadLetters.consume(2)));
    expect(letters.map(({ message }) => message)).toMatchObject(
      [/first/, /first/, /second/, /second/].map((cause) => ({
        message_id: 'same',
        application_properties: deadLetter(cause, 'fanned'),
      })),
    );
    expect(await deadLetters.drain()).toEqual([]);
  });
});

describe('a redelivery delay', () => {
  // Only the least wait is checked. A wait that ignored `maxDelay` would outlast the test.
  test.each([
    ['backoff', [100, 200, 400]],
    ['capped', [200, 300, 300]],
  ])('on %s lasts at least %j ms', async (queue, delays) => {
    const client = await connect();
    await client.send(queue, persistent(['x']));
    const receiver = await client.receiver(queue);
    let delivery = await receiver.next();
    for (const delay of delays) {
      const failedAt = Date.now();
      delivery.fail();
      delivery = await receiver.next();
      expect(Date.now() - failedAt).toBeGreaterThanOrEqual(delay);
    }
  });

  test('lets later messages pass, and goes on over a restart', async () => {
    const client = await connect();
    await client.send('patient', persistent(['failed', 'later']));
    await failRepeatedly(await client.receiver('patient'), 1);
    expect(bodiesOf(await client.empty('patient'))).toEqual(['later']);
    await restart('stop');
    expect(await (await connect()).empty('patient')).toEqual([]);
  });
});

test('an ack timeout hands a held message to another consumer', async () => {
  const [sleeper, worker] = [await connect(), await connect()];
  await sleeper.send('hasty', transient(['x']));
  const askedAt = Date.now();
  const holder = await sleeper.receiver('hasty');
  await holder.next();
  holder.grant(10);
  const [delivery] = await (await worker.receiver('hasty')).consume(1);
  expect([delivery.body, delivery.redeliveries]).toEqual(['x', 1]);
  expect(Date.now() - askedAt).toBeGreaterThanOrEqual(200);
  expect(holder.arrived).toEqual([]);
});
