import { describe, expect, test } from 'vitest';
import { bodiesOf, idsOf, padded, persistent, range, sharedBroker } from '../support/amqp-fixture.ts';

const { connect, restart } = sharedBroker({
  limits: { cache: '1 MiB' },
  policies: [{ queue: 'fragile', redelivery: { max: 1 }, deadLetter: { prefix: 'DLQ.' } }],
});

/** Takes one message from `NAME.in` and sends to a queue and a topic, all in a transaction that stays open. */
async function openMove(name) {
  const client = await connect({ container_id: name });
  await client.empty(`topic://${name}`, { name: 'audit', durable: true });
  await client.send(`${name}.in`, persistent(['order']));
  const transaction = await client.begin();
  const receiver = await client.receiver(`${name}.in`);
  (await receiver.next()).accept(transaction);
  await client.send(`${name}.out`, persistent(['invoice', 'parcel']), transaction);
  await client.send(`topic://${name}`, persistent(['sold']), transaction);
  return { client, transaction };
}

async function stateOf(name) {
  const client = await connect({ container_id: name });
  return {
    in: bodiesOf(await client.empty(`${name}.in`)),
    out: bodiesOf(await client.empty(`${name}.out`)),
    audit: bodiesOf(await client.empty(`topic://${name}`, { name: 'audit', durable: true })),
  };
}

const MOVED = { in: [], out: ['invoice', 'parcel'], audit: ['sold'] };
const UNMOVED = { in: ['order'], out: [], audit: [] };

describe('a transaction over acknowledgements and sends', () => {
  test('shows nothing before its commit and everything after', async () => {
    const { transaction } = await openMove('commit');
    expect(await stateOf('commit')).toEqual({ in: [], out: [], audit: [] });
    await transaction.commit();
    expect(await stateOf('commit')).toEqual(MOVED);
  });

  test('is undone by a rollback', async () => {
    await (await openMove('rollback')).transaction.rollback();
    expect(await stateOf('rollback')).toEqual(UNMOVED);
  });

  test('is undone when its connection is lost', async () => {
    (await openMove('lost')).client.drop();
    const returned = await (await (await connect()).receiver('lost.in')).next();
    expect([returned.body, returned.redeliveries]).toEqual(['order', 1]);
    expect(await stateOf('lost')).toEqual({ in: [], out: [], audit: [] });
  });

  test('survives a crash whole if committed, and not at all if open', async () => {
    await openMove('open');
    await (await openMove('done')).transaction.commit();
    await restart('kill');
    expect([await stateOf('open'), await stateOf('done')]).toEqual([UNMOVED, MOVED]);
  });
});

test('transactions of one connection end independently, and queue in the order of their commits', async () => {
  const client = await connect();
  const [first, second, third] = [await client.begin(), await client.begin(), await client.begin()];
  const sender = await client.sender('several');
  for (const [body, transaction] of [
    [1, first],
    [2, second],
    [3, third],
    [4, first],
  ]) {
    await sender.send({ body, durable: true }, transaction);
  }
  await third.commit();
  await second.rollback();
  await first.commit();
  expect(bodiesOf(await client.empty('several'))).toEqual([3, 1, 4]);
});

test('a transaction cannot be committed twice', async () => {
  const transaction = await (await connect()).begin();
  await transaction.commit();
  await expect(transaction.commit()).rejects.toThrow(/^amqp:transaction:unknown-id/);
});

test('rollbacks count toward the redelivery limit', async () => {
  const client = await connect();
  await client.send('fragile', persistent(['poison']));
  const receiver = await client.receiver('fragile');
  for (const redeliveries of [0, 1]) {
    const transaction = await client.begin();
    const delivery = await receiver.next();
    expect(delivery.redeliveries).toBe(redeliveries);
    delivery.accept(transaction);
    await transaction.rollback();
  }
  expect((await (await client.receiver('DLQ.fragile')).next()).body).toBe('poison');
  expect(await receiver.drain()).toEqual([]);
});

test('a transaction ten times the size of the cache commits, in order', async () => {
  const client = await connect();
  const transaction = await client.begin();
  await client.send('large', padded(range(2500), 4096), transaction);
  await client.send('large', padded([2500], 1 << 20), transaction);
  await transaction.commit();
  expect(idsOf(await client.empty('large'))).toEqual(range(2501));
});
