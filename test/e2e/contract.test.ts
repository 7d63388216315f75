// What every transport promises, by every way to reach it.
import { describe, expect, test } from 'vitest';
import { ownBroker, range } from '../support/amqp-fixture.ts';
import {
  ALL_SCHEMES,
  ALL_WAYS,
  consume,
  consumeTexts,
  enter,
  freePorts,
  freshName,
  sharedListeners,
} from '../support/peers/ways.ts';

const MESSAGE_BYTES = 2 ** 20;
const broker = sharedListeners({ limits: { messageSize: MESSAGE_BYTES } }, ALL_SCHEMES);

async function sendAll(peer, address, bodies) {
  for (const body of bodies) await peer.send(address, { body, persistent: true });
}

describe.each(ALL_WAYS)('$name', (way) => {
  const connect = (clientId?: string) => enter(broker(), way, clientId);

  test('a topic gives each subscriber all that comes after it subscribed, in order', async () => {
    const [producer, first, second] = [await connect(), await connect(), await connect()];
    const topic = producer.address('topic', freshName());
    const bodies = range(10).map(String);
    await sendAll(producer, topic, ['too early']);
    const inboxes = [await first.subscribe(topic), await second.subscribe(topic)];
    await sendAll(producer, topic, bodies);
    for (const inbox of inboxes) expect(await consumeTexts(inbox, bodies.length)).toEqual(bodies);
  });

  test('wildcards match one segment, or the rest', async () => {
    const [peer, root] = [await connect(), freshName()];
    const inbox = await peer.subscribe(peer.address('topic', `${root}.*.b.>`));
    for (const name of ['a.b.c', 'a.c', 'a.a.b.c', 'z.b.c.d']) {
      await sendAll(peer, peer.address('topic', `${root}.${name}`), [name]);
    }
    expect(await consumeTexts(inbox, 2)).toEqual(['a.b.c', 'z.b.c.d']);
  });

  test('a body of any bytes and any size up to the limit arrives unchanged', async () => {
    const peer = await connect();
    const topic = peer.address('topic', freshName());
    const inbox = await peer.subscribe(topic);
    const bodies = [0, 1, 256, MESSAGE_BYTES - 1000].map((size) =>
      Buffer.alloc(size, size ? Buffer.from(range(256)) : 0),
    );
    await sendAll(peer, topic, bodies);
    const received = await consume(inbox, bodies.length);
    expect(received.map(({ body }, i) => bodies[i].equals(body))).toEqual(bodies.map(() => true));
  });

  test('a message past the limit is refused and reaches nobody', async () => {
    const [greedy, peer] = [await connect(), await connect()];
    const topic = peer.address('topic', freshName());
    const inbox = await peer.subscribe(topic);
    await expect(sendAll(greedy, topic, [Buffer.alloc(MESSAGE_BYTES + 1)])).rejects.toThrow();
    await sendAll(peer, topic, ['small']);
    expect(await consumeTexts(inbox, 1)).toEqual(['small']);
  });

  test('a durable subscription collects while its client is away', async () => {
    const [producer, clientId] = [await connect(), freshName()];
    const topic = producer.address('topic', freshName());
    const before = await connect(clientId);
    await before.subscribe(topic, { durable: true });
    await before.close();
    await sendAll(producer, topic, ['a', 'b']);
    const inbox = await (await connect(clientId)).subscribe(topic, { durable: true });
    expect(await consumeTexts(inbox, 2)).toEqual(['a', 'b']);
  });

  if (!way.hasQueues) return;

  test('a queue keeps a message until it is acknowledged, and flags a redelivery', async () => {
    const [first, second, third] = [await connect(), await connect(), await connect()];
    const queue = first.address('queue', freshName());
    await sendAll(third, queue, ['a']);
    expect(await (await first.subscribe(queue)).next()).toMatchObject({ body: 'a', redelivered: false });
    await first.drop();
    expect(await consume(await second.subscribe(queue), 1)).toMatchObject([{ body: 'a', redelivered: true }]);
    await second.close();
    await sendAll(third, queue, ['b']);
    expect(await consumeTexts(await third.subscribe(queue), 1)).toEqual(['b']);
  });

  test('a selector leaves the other messages in their queue, in order', async () => {
    const [picky, other] = [await connect(), await connect()];
    const queue = picky.address('queue', freshName());
    for (const body of ['red', 'green', 'blue'])
      await picky.send(queue, { body, properties: { colour: body } });
    expect(await consumeTexts(await picky.subscribe(queue, { selector: "colour = 'green'" }), 1)).toEqual([
      'green',
    ]);
    expect(await consumeTexts(await other.subscribe(queue), 2)).toEqual(['red', 'blue']);
  });
});

test('what was confirmed, by any way, is there after kill -9', async () => {
  const own = await ownBroker({ listen: freePorts(ALL_SCHEMES) });
  const peers = await Promise.all(ALL_WAYS.map((way) => enter(own, way)));
  await Promise.all(peers.map((peer, i) => sendAll(peer, peer.address('queue', 'kept'), [ALL_WAYS[i].name])));
  await own.kill();
  await own.restart();
  const inbox = await (await enter(own, ALL_WAYS[0])).subscribe('kept');
  expect((await consumeTexts(inbox, ALL_WAYS.length)).sort()).toEqual(
    ALL_WAYS.map(({ name }) => name).sort(),
  );
});
