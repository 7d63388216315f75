import { Destination } from '@karere/core';
import { describe, expect, test } from 'vitest';
import { Ack, counts, queue, Tx, texts } from './peer.ts';
import { startServer } from './server.ts';

const [IN, OUT] = [queue('in'), queue('out')];
const xid = (byte) => ({
  kind: 'XaTransactionId',
  formatId: -7,
  globalTransactionId: Buffer.of(byte),
  branchQualifier: Buffer.of(),
});

async function start(letters = 'ab') {
  const server = await startServer();
  const peer = await server.client();
  await peer.send(IN, letters);
  const consumer = await peer.consume(IN);
  const messages = await consumer.take(letters.length);
  /** Consumes all, and sends one. */
  const work = async (id) => {
    const transactionId = await peer.begin(id);
    await consumer.ack(Ack.standard, messages, { transactionId });
    await peer.send(OUT, 'x', { transactionId });
    return transactionId;
  };
  const state = async (reader = peer) => [
    texts(await reader.browse(IN)).join(''),
    texts(await reader.browse(OUT)).join(''),
  ];
  return { ...server, peer, consumer, messages, work, state };
}

describe('a local transaction', () => {
  test('leaves rolled-back messages with the consumer, which acknowledges them again', async () => {
    const { peer, consumer, work, state } = await start();
    await peer.transact(Tx.rollback, await work());
    expect(await consumer.rest()).toEqual([]);
    expect(await state()).toEqual(['ab', '']);
    await peer.transact(Tx.commit, await work());
    expect(await state()).toEqual(['', 'x']);
  });

  test('counts a rolled-back message once its consumer closes', async () => {
    const { peer, consumer, messages, work } = await start();
    await peer.transact(Tx.rollback, await work());
    await consumer.close(messages[1].messageId.brokerSequenceId);
    expect(counts(await peer.browse(IN))).toEqual(['a:1', 'b:1']);
  });

  test('cannot commit an ack of a message that its consumer does not hold', async () => {
    const { peer, consumer, messages, work, state } = await start();
    await consumer.ack(Ack.standard, messages);
    await expect(peer.transact(Tx.commit, await work())).rejects.toThrow(
      /^javax.jms.TransactionRolledBackException.*does not hold/,
    );
    expect(await state()).toEqual(['', '']);
  });

  test('cannot commit after a one-way send was refused', async () => {
    const { peer, work, state } = await start();
    const transactionId = await work();
    peer.write(peer.message(queue(''), 'y', { transactionId }));
    await expect(peer.transact(Tx.commit, transactionId)).rejects.toThrow(
      /RolledBackException.*name is empty/,
    );
    expect(await state()).toEqual(['ab', '']);
  });

  test('that has ended takes no send and no commit', async () => {
    const { peer, work, state } = await start();
    const transactionId = await work();
    await peer.transact(Tx.rollback, transactionId);
    await expect(peer.send(OUT, 'y', { transactionId })).rejects.toThrow(/^javax.jms.IllegalStateException/);
    await expect(peer.transact(Tx.commit, transactionId)).rejects.toThrow(/RolledBackException/);
    expect(await state()).toEqual(['ab', '']);
  });
});

describe('XA', () => {
  test.each([
    ['commitPrepared', ['', 'x']],
    ['rollback', ['ab', '']],
  ])(
    'a prepared branch outlives its connection, and another can recover it and %s',
    async (operation, expected) => {
      const { peer, client, work, state } = await start();
      expect(await peer.transact(Tx.prepare, await work(xid(1)))).toMatchObject({ result: 0 });
      await peer.leave();
      const other = await client();
      const late = await other.consume(IN);
      expect([await late.rest(), await other.browse(OUT)]).toEqual([[], []]);
      expect((await other.transact(Tx.recover, null)).data).toEqual([xid(1)]);
      await other.transact(Tx[operation], xid(1));
      expect(await state(other)).toEqual(expected);
      expect((await other.transact(Tx.recover, null)).data).toEqual([]);
    },
  );

  test('after a rollback through another connection, the consumer can acknowledge again', async () => {
    const { peer, client, work, state } = await start();
    await (await client()).transact(Tx.rollback, await work(xid(1)));
    await peer.transact(Tx.commit, await work(xid(2)));
    expect(await state()).toEqual(['', 'x']);
  });

  test("a branch that is joined holds both connections' work, even when the first has left", async () => {
    const { peer, client, consumer, messages, work, state } = await start();
    const first = await client();
    await first.send(OUT, 'w', { transactionId: await first.begin(xid(1)) });
    await peer.transact(Tx.prepare, await work(xid(1)));
    await first.leave();
    await consumer.ack(Ack.standard, messages);
    await peer.transact(Tx.commitPrepared, xid(1));
    expect(await state()).toEqual(['', 'wx']);
  });

  test('forget is for heuristic outcomes, so it leaves a prepared branch as it is', async () => {
    const { peer, work, state } = await start();
    await peer.transact(Tx.prepare, await work(xid(1)));
    await expect(peer.transact(Tx.forget, xid(1))).rejects.toThrow(/xaErrorCode:-4$/);
    await peer.transact(Tx.commitPrepared, xid(1));
    expect(await state()).toEqual(['', 'x']);
  });

  test('a branch with no work votes read-only, and is gone', async () => {
    const { peer } = await start();
    expect(await peer.transact(Tx.prepare, await peer.begin(xid(1)))).toMatchObject({ result: 3 });
    await expect(peer.transact(Tx.commitPrepared, xid(1))).rejects.toThrow(
      /^javax.transaction.xa.XAException: .*xaErrorCode:-4$/,
    );
  });

  test('the second phase needs the first, and a failed branch votes to roll back', async () => {
    const { peer, work, state } = await start();
    const transactionId = await work(xid(1));
    await expect(peer.transact(Tx.commitPrepared, transactionId)).rejects.toThrow(/xaErrorCode:-6$/);
    await expect(peer.send(queue('a.*'), 'y', { transactionId })).rejects.toThrow();
    await expect(peer.transact(Tx.prepare, transactionId)).rejects.toThrow(/xaErrorCode:100$/);
    expect(await state()).toEqual(['ab', '']);
  });
});

describe('an answer waits for the sync', () => {
  test.each([
    [
      'a persistent send',
      async ({ peer }) =>
        () =>
          peer.send(OUT, 'y'),
    ],
    [
      'an ack',
      async ({ consumer, messages }) =>
        () =>
          consumer.ack(Ack.standard, messages),
    ],
    [
      'a durable subscription',
      async ({ peer }) =>
        () =>
          peer.consume({ kind: 'Topic', name: 't' }, { subscriptionName: 's' }),
    ],
    ['a commit', ({ peer, work }) => work().then((id) => () => peer.transact(Tx.commit, id))],
    ['a prepare', ({ peer, work }) => work(xid(1)).then((id) => () => peer.transact(Tx.prepare, id))],
    [
      'a repeated second phase, which finds the branch gone',
      async ({ peer, work }) => {
        await peer.transact(Tx.prepare, await work(xid(1)));
        return () => {
          peer.write({ kind: 'TransactionInfo', operation: Tx.commitPrepared, transactionId: xid(1) });
          return expect(peer.transact(Tx.commitPrepared, xid(1))).rejects.toThrow(/xaErrorCode:-4$/);
        };
      },
    ],
  ])('of %s', async (_, prepare) => {
    const context = await start();
    const { peer, store } = context;
    const act = await prepare(context);
    store.holdWrites();
    let isAnswered = false;
    const answer = act().then(() => {
      isAnswered = true;
    });
    for (const _ of 'ab') {
      peer.write({ kind: 'KeepAliveInfo', responseRequired: true });
      await peer.next('KeepAliveInfo');
    }
    expect(isAnswered).toBe(false);
    store.releaseWrites();
    await answer;
  });
});

describe('a failover client', () => {
  const reconnect = (client, { id }) => client({ id, faultTolerant: true, failoverReconnect: true });

  test('replaces its own dead connection, and a send that it repeats is stored once', async () => {
    const { client } = await startServer();
    const dead = await client({ faultTolerant: true });
    await dead.send(OUT, 'a', { sequence: 1 });
    const peer = await reconnect(client, dead);
    await dead.closed();
    await peer.logIn();
    await peer.send(OUT, 'a', { sequence: 1 });
    await peer.send(OUT, 'b', { sequence: 2 });
    expect(texts(await peer.browse(OUT))).toEqual(['a', 'b']);
  });

  test('replays an open transaction, whose sends are no duplicates', async () => {
    const { client } = await startServer();
    const dead = await client({ faultTolerant: true });
    const transactionId = await dead.begin();
    await dead.send(OUT, 'a', { sequence: 1, transactionId });
    const peer = await reconnect(client, dead);
    await peer.begin(transactionId);
    await peer.send(OUT, 'a', { sequence: 1, transactionId });
    await peer.transact(Tx.commit, transactionId);
    expect(texts(await peer.browse(OUT))).toEqual(['a']);
  });

  describe('whose producer has sent in two branches', () => {
    async function replay(peer, byte) {
      await peer.send(OUT, `${byte}`, { sequence: byte, transactionId: await peer.begin(xid(byte)) });
    }

    test('is not told that the earlier one is prepared, when its send was taken for a repeat', async () => {
      const { client } = await startServer();
      const dead = await client({ faultTolerant: true });
      for (const byte of [1, 2]) await replay(dead, byte);
      await dead.transact(Tx.commit, xid(2));
      const peer = await reconnect(client, dead);
      await replay(peer, 1);
      await expect(peer.transact(Tx.prepare, xid(1))).rejects.toThrow(/xaErrorCode:100$/);
      expect(texts(await peer.browse(OUT))).toEqual(['2']);
    });

    test.each(['prepare', 'commit'])('stores the later one once, if it was first to %s', async (step) => {
      const { client } = await startServer();
      const dead = await client({ faultTolerant: true });
      for (const byte of [1, 2]) await replay(dead, byte);
      for (const byte of [2, 1]) await dead.transact(Tx[step], xid(byte));
      if (step === 'prepare') for (const byte of [2, 1]) await dead.transact(Tx.commitPrepared, xid(byte));
      const peer = await reconnect(client, dead);
      await replay(peer, 2);
      expect(await peer.transact(Tx.prepare, xid(2))).toMatchObject({ result: 3 });
      expect(texts(await peer.browse(OUT))).toEqual(['2', '1']);
    });
  });

  test('replays a branch that is prepared, and its application hears of no error', async () => {
    const { client } = await startServer();
    const dead = await client({ faultTolerant: true });
    const transactionId = await dead.begin(xid(1));
    await dead.send(OUT, 'a', { sequence: 1, transactionId });
    await dead.transact(Tx.prepare, transactionId);
    const peer = await reconnect(client, dead);
    await peer.begin(transactionId);
    peer.write(peer.message(OUT, 'a', { sequence: 1, transactionId }));
    await expect(peer.send(OUT, 'b', { transactionId })).rejects.toThrow('has ended');
    await peer.transact(Tx.prepare, transactionId);
    await peer.transact(Tx.commitPrepared, transactionId);
    expect(texts(await peer.browse(OUT))).toEqual(['a']);
    expect(peer.commands.map(({ kind }) => kind)).not.toContain('ConnectionError');
  });

  test('does not consume, by an ack from before, a message that it had not been given then', async () => {
    const { client } = await startServer();
    const [dead, other] = [await client(), await client()];
    await dead.send(IN, 'abc');
    const holder = await other.consume(IN, { prefetchSize: 1 });
    await holder.next();
    const messages = await (await dead.consume(IN)).take(2);
    const peer = await reconnect(client, dead);
    await (await other.consume(IN, { prefetchSize: 1 })).next();
    await holder.close();
    const consumer = await peer.consume(IN);
    expect(texts(await consumer.take(2))).toEqual(['a', 'c']);
    await consumer.ack(Ack.standard, messages);
    expect(texts(await peer.browse(IN))).toEqual(['a', 'b']);
  });

  test('repeats a send that still waits for room, and it is stored once', async () => {
    const policies = [{ pattern: Destination.parse('out'), policy: { messagesMax: 3 } }];
    const { client } = await startServer({ policies });
    const dead = await client({ faultTolerant: true });
    await dead.send(OUT, 'xyz');
    dead.write(dead.message(OUT, 'a', { sequence: 100 }));
    dead.write(dead.message(OUT, 'b', { sequence: 101, responseRequired: true }));
    await dead.browse(OUT);
    const peer = await reconnect(client, dead);
    const consumer = await peer.consume(OUT);
    const messages = await consumer.take(3);
    await Promise.all([peer.send(OUT, 'b', { sequence: 101 }), consumer.ack(Ack.standard, messages)]);
    expect(texts(await peer.browse(OUT)).sort()).toEqual(['a', 'b']);
  });

  test("cannot commit a replayed branch that has lost another connection's work", async () => {
    const { client } = await startServer();
    const [dead, joiner] = [await client({ faultTolerant: true }), await client()];
    const transactionId = await dead.begin(xid(1));
    await dead.send(OUT, 'a', { sequence: 1, transactionId });
    await joiner.send(OUT, 'j', { transactionId: await joiner.begin(xid(1)) });
    const peer = await reconnect(client, dead);
    await peer.send(OUT, 'a', { sequence: 1, transactionId: await peer.begin(xid(1)) });
    await expect(peer.transact(Tx.commit, transactionId)).rejects.toThrow(/xaErrorCode:100$/);
    expect(await peer.browse(OUT)).toEqual([]);
  });

  test('can acknowledge a redelivered message by the id that it had before', async () => {
    const { client, peer: dead, messages } = await start();
    const peer = await reconnect(client, dead);
    const consumer = await peer.consume(IN);
    await consumer.take(2);
    await consumer.ack(Ack.standard, messages);
    expect(await peer.browse(IN)).toEqual([]);
  });
});
