import { expect, test } from 'vitest';
import { range } from '../support/amqp-fixture.ts';
import { connected, embedded, filled, gate, remaining } from './fixture.ts';
import { relayTo } from './relay.ts';

const SEEDS = range(5, 1);
const BODIES = range(150).map(String);

/** A full queue, and a connection that is cut after a seeded number of the broker's chunks, again and again. */
async function setUp(seed: number) {
  const broker = await embedded({ policies: [{ queue: '>', redelivery: { max: 'unlimited' } }] });
  const { queue } = await filled(broker.url('vm'), 'auto', BODIES);
  const relay = await relayTo(broker.url());
  const connection = await connected(relay.url, { reconnect: { delay: 1, maxDelay: 2 } });
  let state = seed;
  const random = (bound: number): number => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
  const calm = (): void => {
    relay.passing = undefined;
  };
  relay.passing = () => {
    if (random(25) === 0) relay.cut();
  };
  return { direct: broker.url('vm'), queue, relay, connection, random, calm };
}

test.each(SEEDS)('transactions move each message exactly once (seed %i)', async (seed) => {
  const { direct, queue, relay, connection, random, calm } = await setUp(seed);
  const [done, finish] = gate();
  const moved: unknown[] = [];
  (await (await connected(direct)).createSession().createConsumer('moved')).listen(({ body }) => {
    if (moved.push(body) === BODIES.length) finish();
  });
  const outcomes = new Set<string>();
  for (const prefetch of [0, 3, 100]) {
    const session = connection.createSession({ mode: 'transacted' });
    const producer = await session.createProducer('moved');
    const move = async ({ body }) => {
      producer.send(body);
      await (random(5) === 0 ? session.rollback() : session.commit());
    };
    (await session.createConsumer(queue, { prefetch })).listen(move, {
      onError: (error) => outcomes.add(error.code),
    });
  }
  await done;
  calm();
  await connection.close();
  expect([moved.toSorted(), await remaining(direct, queue)]).toEqual([BODIES.toSorted(), []]);
  expect(['TRANSACTION_ROLLED_BACK', 'COMMIT_IN_DOUBT']).toEqual(expect.arrayContaining([...outcomes]));
  expect(relay.accepted).toBeGreaterThan(1);
});

test.each(SEEDS)(
  'a pool with failing workers finishes every message, and flags each repeat (seed %i)',
  async (seed) => {
    const { queue, relay, connection, random, calm } = await setUp(seed);
    const [seen, finished, unflagged] = [new Set(), new Set(), [] as unknown[]];
    const consumer = await connection.createSession().createConsumer(queue, { prefetch: 0 });
    const work = async ({ body, redelivered }) => {
      if (seen.has(body) && !redelivered) unflagged.push(body);
      seen.add(body);
      for (let turns = random(4); turns > 0; turns--) await new Promise(setImmediate);
      if (random(4) === 0) throw new Error('failed');
      if (finished.add(body).size === BODIES.length) await consumer.close();
    };
    await consumer.listen(work, { concurrency: 2, onError: () => {} });
    calm();
    expect([finished.size, unflagged]).toEqual([BODIES.length, []]);
    expect(relay.accepted).toBeGreaterThan(1);
  },
);
