import { describe, expect, test } from 'vitest';
import { bodiesOf, persistent, range, sharedBroker, transient } from '../support/amqp-fixture.ts';
import { acceptAll } from '../support/amqp-links.ts';

const { connect, restart } = sharedBroker();
const drained = async (receiver) => bodiesOf(acceptAll(await receiver.drain()));

describe('a topic', () => {
  test('gives each subscriber what is published while it listens', async () => {
    const [publisher, other] = [await connect(), await connect()];
    await publisher.send('topic://news', persistent(['unheard']));
    const early = await publisher.receiver('topic://news');
    await publisher.send('topic://news', persistent([1]));
    const late = await other.receiver('topic://news');
    await publisher.send('topic://news', transient([2]));
    expect([await drained(early), await drained(late)]).toEqual([[1, 2], [2]]);
  });

  test('is named by the prefix or the capability, and is not the queue of that name', async () => {
    const client = await connect();
    const subscriber = await client.receiver('twin', { capabilities: ['topic'] });
    await client.send('topic://twin', transient(['by prefix']));
    await (await client.sender('twin', ['topic'])).send({ body: 'by capability' });
    await client.send('twin', transient(['queued']));
    expect(await drained(subscriber)).toEqual(['by prefix', 'by capability']);
    expect(bodiesOf(await client.empty('twin'))).toEqual(['queued']);
  });

  test.each([
    ['w.*', ['w.a', 'w.b']],
    ['w.*.x', ['w.a.x']],
    ['w.a.>', ['w.a', 'w.a.x', 'w.a.x.y']],
    ['>', ['w', 'w.a', 'w.a.x', 'w.a.x.y', 'w.b']],
  ])('wildcard %s hears %j', async (pattern, matching) => {
    const client = await connect();
    const subscriber = await client.receiver(`topic://${pattern}`);
    const names = ['w', 'w.a', 'w.a.x', 'w.a.x.y', 'w.b'];
    await (await client.sender()).sendAll(names.map((name) => ({ to: `topic://${name}`, body: name })));
    expect(await drained(subscriber)).toEqual(matching);
  });

  test('leaves out a no-local subscriber’s own messages', async () => {
    const [self, other] = [await connect(), await connect()];
    const noLocal = await self.receiver('topic://chat', { noLocal: true });
    const ordinary = await self.receiver('topic://chat');
    await self.send('topic://chat', transient(['mine']));
    await other.send('topic://chat', transient(['theirs']));
    expect([await drained(noLocal), await drained(ordinary)]).toEqual([['theirs'], ['mine', 'theirs']]);
  });
});

describe('a durable subscription', () => {
  const feed = { name: 'feed', durable: true };

  test.each(['stop', 'kill'])('collects while its client is away, also over a %s', async (how) => {
    const [topic, container_id] = [`topic://away.${how}`, `away-${how}`];
    const first = await connect({ container_id });
    await first.receiver(topic, { ...feed, selector: 'JMSPriority = 4' });
    await first.close();
    await (await connect()).send(topic, persistent([1, 2]));
    await restart(how);
    await (await connect()).send(topic, [
      { body: 'unselected', durable: true, priority: 1 },
      ...persistent([3]),
    ]);
    const second = await connect({ container_id });
    expect(bodiesOf(await second.empty(topic, { ...feed, selector: 'JMSPriority = 4' }))).toEqual([1, 2, 3]);
  });

  test('is keyed by client id and name', async () => {
    const [ann, bob] = [await connect({ container_id: 'ann' }), await connect({ container_id: 'bob' })];
    await ann.empty('topic://keyed', feed);
    await ann.send('topic://keyed', persistent(['kept']));
    expect(await bob.empty('topic://keyed', feed)).toEqual([]);
    expect(await ann.empty('topic://keyed', { ...feed, name: 'other' })).toEqual([]);
    expect(bodiesOf(await ann.empty('topic://keyed', feed))).toEqual(['kept']);
  });

  test('is deleted for good, with its backlog, when its link is closed', async () => {
    const client = await connect({ container_id: 'leaver' });
    const subscriber = await client.receiver('topic://left', feed);
    await client.send('topic://left', persistent(['before']));
    await subscriber.close();
    await restart('kill');
    const again = await connect({ container_id: 'leaver' });
    await again.send('topic://left', persistent(['after']));
    expect(await again.empty('topic://left', feed)).toEqual([]);
  });

  test('starts afresh when its selector changes', async () => {
    const client = await connect();
    await client.empty('topic://changed', feed);
    await client.send('topic://changed', persistent(['old']));
    const subscriber = await client.receiver('topic://changed', { ...feed, selector: 'TRUE' });
    await client.send('topic://changed', persistent(['new']));
    expect(await drained(subscriber)).toEqual(['new']);
  });

  test('has one consumer at a time', async () => {
    await (await connect({ container_id: 'busy' })).receiver('topic://busy', feed);
    const second = await connect({ container_id: 'busy' });
    await expect(second.receiver('topic://busy', feed)).rejects.toThrow(/^amqp:resource-locked/);
  });

  test('with no-local leaves out what its client id publishes while it is away', async () => {
    const options = { ...feed, noLocal: true };
    const first = await connect({ container_id: 'echo' });
    await first.empty('topic://echo', options);
    await first.close();
    const second = await connect({ container_id: 'echo' });
    await second.send('topic://echo', persistent(['mine']));
    await (await connect()).send('topic://echo', persistent(['theirs']));
    expect(bodiesOf(await second.empty('topic://echo', options))).toEqual(['theirs']);
  });
});

describe('a shared subscription', () => {
  const capabilities = ['topic', 'shared', 'global'];
  const volatile = { name: 'workers|global-volatile1', capabilities };
  const durable = { name: 'workers|global', capabilities, durable: true };

  test.each([
    ['non-durable', volatile],
    ['durable', durable],
  ])('that is %s divides the messages', async (topic, options) => {
    const clients = [await connect(), await connect()];
    const members = await Promise.all(clients.map((client) => client.receiver(topic, options)));
    const outsider = await clients[0].receiver(`topic://${topic}`);
    await clients[0].send(`topic://${topic}`, persistent(range(10)));
    expect(bodiesOf(await members[0].consume(4))).toEqual(range(4));
    expect(await drained(members[1])).toEqual(range(6, 4));
    expect(await drained(outsider)).toEqual(range(10));
    await members[0].detach();
    await members[1].close();
  });

  test('that is not durable lasts as long as it has a consumer', async () => {
    const clients = [await connect(), await connect()];
    const members = await Promise.all(clients.map((client) => client.receiver('brief', volatile)));
    await clients[0].send('topic://brief', persistent([1, 2]));
    await members[0].close();
    expect(bodiesOf(await members[1].consume(1))).toEqual([1]);
    await members[1].close();
    expect(await clients[0].empty('brief', volatile)).toEqual([]);
  });

  test('that is durable outlives its consumers and a crash', async () => {
    const first = await connect();
    await first.empty('lasting', durable);
    await first.send('topic://lasting', persistent([1, 2]));
    await restart('kill');
    expect(bodiesOf(await (await connect()).empty('lasting', durable))).toEqual([1, 2]);
  });
});

describe.each(['temporary-queue', 'temporary-topic'])('a %s', (kind) => {
  test('carries a reply from another connection', async () => {
    const [requester, server] = [await connect(), await connect()];
    const { address } = await requester.temporary(kind);
    const replies = await requester.receiver(address);
    await requester.send(`service.${kind}`, [{ body: 'ping', reply_to: address }]);
    const [request] = await server.empty(`service.${kind}`);
    await server.send(request.message.reply_to, transient(['pong']));
    expect(await drained(replies)).toEqual(['pong']);
  });

  test('is read only by its own connection', async () => {
    const { address } = await (await connect()).temporary(kind);
    await expect((await connect()).receiver(address)).rejects.toThrow(
      /^amqp:(unauthorized-access|not-allowed)/,
    );
  });

  test.each(['link', 'connection'])('goes with its %s', async (owner) => {
    const [client, other] = [await connect(), await connect()];
    const link = await client.temporary(kind);
    await (owner === 'link' ? link : client).close();
    await expect(other.send(link.address, transient(['late']))).rejects.toThrow(/^amqp:not-found/);
  });
});

describe('a client id', () => {
  const sole = (container_id) => ({ container_id, desired_capabilities: ['sole-connection-for-container'] });

  test('is refused to a second client that asks to be its sole connection, until the first leaves', async () => {
    const first = await connect(sole('only'));
    await expect(connect(sole('only'))).rejects.toThrow(/^amqp:invalid-field/);
    await first.send('sole', transient(['still here']));
    await first.close();
    expect(bodiesOf(await (await connect(sole('only'))).empty('sole'))).toEqual(['still here']);
  });

  test('may be shared by clients that do not ask', async () => {
    const [first, second] = [
      await connect({ container_id: 'many' }),
      await connect({ container_id: 'many' }),
    ];
    await first.send('many', transient(['hello']));
    expect(bodiesOf(await second.empty('many'))).toEqual(['hello']);
  });
});
