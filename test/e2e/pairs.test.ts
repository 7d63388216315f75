// What carries over from each protocol to each other: the table in docs/protocols.md.
import rhea from 'rhea';
import { describe, expect, test } from 'vitest';
import { connectTo, ownBroker } from '../support/amqp-fixture.ts';
import { temporaryFolder } from '../support/commands.ts';
import { asSeen, BYTES, pairSuite, TEXT } from '../support/peers/pair-suite.ts';
import {
  consume,
  consumeTexts,
  enter,
  freePorts,
  freshName,
  sharedListeners,
  TRANSPORTS,
  WAYS,
} from '../support/peers/ways.ts';

const broker = sharedListeners();

pairSuite(broker, TRANSPORTS, TRANSPORTS);

test('one topic joins every way to every other', async () => {
  const name = freshName();
  const peers = await Promise.all(WAYS.map((way) => enter(broker(), way)));
  const inboxes = await Promise.all(peers.map((peer) => peer.subscribe(peer.address('topic', name))));
  const bodies = WAYS.map((way) => `${way.name} 🦜`);
  for (const [i, peer] of peers.entries())
    await peer.send(peer.address('topic', name), { body: bodies[i], persistent: true });
  for (const inbox of inboxes) expect(await consumeTexts(inbox, bodies.length)).toEqual(bodies);
});

describe.each(TRANSPORTS.filter(({ protocol }) => protocol !== 'amqp'))('from AMQP to $name', (to) => {
  async function carry(message) {
    const [consumer, name] = [await enter(broker(), to), freshName()];
    const inbox = await consumer.subscribe(consumer.address('topic', name));
    await (await connectTo(broker())).send(`topic://${name}`, [message]);
    return inbox.next();
  }

  test.each([
    [
      'a map',
      { bird: '🦜', count: 2, seen: true, nest: { eggs: [1.5, null] }, raw: BYTES },
      '{"bird":"🦜","count":2,"seen":true,"nest":{"eggs":[1.5,null]},"raw":"AP/DKAoA"}',
    ],
    ['a stream', rhea.message.sequence_section(['a', 1, false]), '["a",1,false]'],
  ])('%s becomes JSON', async (_, body, json) => {
    const contentType = to.hasHeaders ? 'application/json' : undefined;
    expect(await carry({ body })).toMatchObject({ body: asSeen(json, to), contentType });
  });

  if (!to.hasHeaders) return;

  test('typed properties become text', async () => {
    const typed = { count: 7, ratio: rhea.types.wrap_float(0.1), seen: true, raw: BYTES };
    const { properties } = await carry({ body: 'a', application_properties: typed });
    expect(properties).toMatchObject({ count: '7', ratio: '0.1', seen: 'true', raw: 'AP/DKAoA' });
  });

  test.each([
    ['a number', 42],
    ['a UUID', rhea.types.wrap_uuid(Buffer.alloc(16, 7))],
    ['bytes', rhea.types.wrap_binary(BYTES)],
  ])('a correlation id that is %s comes back as it went', async (_, id) => {
    const { correlationId } = await carry({ body: 'question', correlation_id: id });
    const [responder, name] = [await enter(broker(), to), freshName()];
    const replies = await (await connectTo(broker())).receiver(name);
    await responder.send(responder.address('queue', name), { body: 'answer', correlationId });
    expect((await replies.next()).message.correlation_id).toEqual(id.value ?? id);
  });
});

test('a message that has expired, by any protocol, is delivered by none', async () => {
  const name = freshName();
  const clientIds = TRANSPORTS.map(freshName);
  const subscribe = async (way, i) => {
    const peer = await enter(broker(), way, clientIds[i]);
    return { peer, inbox: await peer.subscribe(peer.address('topic', name), { durable: true }) };
  };
  for (const { peer } of await Promise.all(TRANSPORTS.map(subscribe))) await peer.close();
  const producers = await Promise.all(
    TRANSPORTS.filter((way) => way.hasHeaders).map((way) => enter(broker(), way)),
  );
  for (const peer of producers)
    await peer.send(peer.address('topic', name), { body: 'stale', persistent: true, ttlMs: 1000 });
  const expiredAt = Date.now() + 1000;
  await producers[0].send(producers[0].address('topic', name), { body: 'fresh', persistent: true });
  await expect.poll(Date.now, { timeout: 60_000 }).toBeGreaterThan(expiredAt);
  for (const { inbox } of await Promise.all(TRANSPORTS.map(subscribe)))
    expect(await consumeTexts(inbox, 1)).toEqual(['fresh']);
});

test('persistent messages of every protocol outlive kill -9, and reach a protocol that listens alone', async () => {
  const data = temporaryFolder();
  const subscribe = async (from, way) => {
    const peer = await enter(from, way, way.name);
    return { peer, inbox: await peer.subscribe(peer.address('topic', 'kept'), { durable: true }) };
  };
  const first = await ownBroker({ data, listen: freePorts() });
  for (const way of TRANSPORTS) await (await subscribe(first, way)).peer.close();
  const headers = { correlationId: '42', properties: { bird: '🦜' } };
  for (const way of TRANSPORTS) {
    const peer = await enter(first, way);
    await peer.send(peer.address('topic', 'kept'), { body: way.name + TEXT, persistent: true, ...headers });
  }
  await first.kill();

  for (const to of TRANSPORTS) {
    const alone = await ownBroker({ data, listen: freePorts([to.scheme]) });
    expect(await consume((await subscribe(alone, to)).inbox, TRANSPORTS.length)).toMatchObject(
      TRANSPORTS.map((from) => ({
        body: asSeen(from.name + TEXT, from, to),
        persistent: true,
        ...(from.hasHeaders && to.hasHeaders && headers),
      })),
    );
    await alone.kill();
  }
});
