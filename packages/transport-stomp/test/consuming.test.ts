import { Destination } from '@karere/core';
import { describe, expect, test } from 'vitest';
import { SimulatedClock } from '../../core/test/support/simulated-clock.ts';
import { texts, VERSIONS } from './peer.ts';
import { startServer } from './server.ts';

const DLQ = '/queue/ActiveMQ.DLQ';
const policy = (fields) => [{ pattern: new Destination('queue', 'q'), policy: fields }];
const flags = (messages) => messages.map(({ text, headers }) => `${text}${headers.redelivered ? '!' : ''}`);

/** A client that has subscribed to a queue with these messages. */
async function subscribed(version, bodies, headers, options) {
  const server = await startServer(options);
  const peer = await server.client(version);
  await peer.sendAll('/queue/q', bodies, { persistent: true });
  await peer.subscribe('/queue/q', headers);
  return { ...server, peer };
}

/** What the queue holds once the client has left. A mark follows a redelivery. */
async function leftBy({ peer, client }) {
  await peer.request('DISCONNECT');
  return flags(await (await client()).browse('/queue/q'));
}

describe.each(VERSIONS)('STOMP %s', (version) => {
  test('ack:auto consumes what it delivers, whatever the prefetch', async () => {
    const setup = await subscribed(version, ['a', 'b'], { 'activemq.prefetchSize': 1 });
    expect(texts(await setup.peer.take(2))).toEqual(['a', 'b']);
    expect(await leftBy(setup)).toEqual([]);
  });

  test.each([
    ['client', ['c!', 'd!']],
    ['client-individual', ['a!', 'c!', 'd!']],
  ])('an ACK of the second of four under ack:%s leaves %j', async (ack, left) => {
    const setup = await subscribed(version, ['a', 'b', 'c', 'd'], { ack });
    await setup.peer.ack((await setup.peer.take(4))[1]);
    expect(await leftBy(setup)).toEqual(left);
  });

  test.each([
    ['client', ['a!', 'b!']],
    ['client-individual', ['b!']],
  ])('a NACK of the second of three under ack:%s redelivers %j', async (ack, again) => {
    const { peer } = await subscribed(version, ['a', 'b', 'c'], { ack });
    await peer.nack((await peer.take(3))[1]);
    expect(flags(await peer.rest())).toEqual(again);
  });

  test('an ACK of a message that is already settled is ignored', async () => {
    const setup = await subscribed(version, ['a', 'b', 'c'], { ack: 'client' });
    const [a, b] = await setup.peer.take(3);
    for (const message of [b, a, b]) await setup.peer.ack(message);
    expect(await leftBy(setup)).toEqual(['c!']);
  });

  test('an ACK of a message that was never sent is an error', async () => {
    const { peer } = await subscribed(version, ['a'], { ack: 'client' });
    await peer.next();
    peer.write('ACK', { id: '2', 'message-id': '2' });
    expect((await peer.refusal()).text).toContain('ACK names "2"');
  });

  test('the prefetch bounds the unacknowledged messages, and an ack in a transaction frees a place', async () => {
    const { peer } = await subscribed(version, [...'abcdef'], { ack: 'client', 'activemq.prefetchSize': 2 });
    const [a, ...others] = await peer.rest();
    expect(texts(others)).toEqual(['b']);
    await peer.ack(a);
    const [c, ...none] = await peer.rest();
    expect([c.text, none]).toEqual(['c', []]);
    await peer.request('BEGIN', { transaction: 't' });
    await peer.ack(c, { transaction: 't' });
    expect(texts(await peer.rest())).toEqual(['d', 'e']);
  });

  test('one message on two subscriptions is acknowledged on each', async () => {
    const peer = await (await startServer()).client(version);
    for (const id of ['x', 'y']) {
      await peer.subscribe('/topic/t', { id, ack: 'client-individual', 'activemq.prefetchSize': 1 });
    }
    await peer.sendAll('/topic/t', ['a', 'b']);
    const [first, second] = await peer.rest();
    // On 1.0 an ACK cannot name the subscription, so it means the earlier delivery.
    for (const message of version === '1.0' ? [first, second] : [second, first]) {
      await peer.ack(message);
      const next = await peer.rest();
      expect(next.map(({ text, headers }) => [text, headers.subscription])).toEqual([
        ['b', message.headers.subscription],
      ]);
    }
  });

  test('an ACK after UNSUBSCRIBE is ignored, and in a transaction it fails the commit', async () => {
    const setup = await subscribed(version, ['a', 'b'], { ack: 'client-individual' });
    const { peer } = setup;
    const [a, b] = await peer.take(2);
    await peer.request('UNSUBSCRIBE', { id: 's' });
    await peer.ack(a);
    await peer.request('BEGIN', { transaction: 't' });
    await peer.send('/queue/q', 'result', { transaction: 't' });
    await peer.ack(b, { transaction: 't' });
    peer.write('COMMIT', { transaction: 't' });
    expect((await peer.refusal()).text).toContain('acknowledged after its consumer closed');
    expect(flags(await (await setup.client()).browse('/queue/q'))).toEqual(['a!', 'b!']);
  });

  test('an ack timeout redelivers, and an ACK of the redelivery consumes it', async () => {
    const clock = new SimulatedClock();
    const options = { clock, policies: policy({ ackTimeoutMs: 1000 }) };
    const headers = { ack: 'client-individual', 'activemq.prefetchSize': 1 };
    const setup = await clock.run(subscribed(version, ['a'], headers, options));
    const late = await clock.run(setup.peer.next());
    await clock.advance(1000);
    const again = await clock.run(setup.peer.next());
    expect(flags([late, again])).toEqual(['a', 'a!']);
    await clock.run(setup.peer.ack(again).then(() => setup.peer.ack(late)));
    expect(await clock.run(leftBy(setup))).toEqual([]);
  });

  test('an ACK after the ack timeout leaves the message with its new consumer', async () => {
    const clock = new SimulatedClock();
    const options = { clock, policies: policy({ ackTimeoutMs: 1000 }) };
    const { peer, client } = await clock.run(subscribed(version, ['a'], { ack: 'client' }, options));
    const late = await clock.run(peer.next());
    const other = await client();
    await clock.run(other.subscribe('/queue/q', { ack: 'client' }));
    await clock.advance(1000);
    await clock.run(other.next());
    await clock.run(peer.ack(late).then(() => other.request('DISCONNECT')));
    expect(flags([await clock.run(peer.next())])).toEqual(['a!']);
  });

  test.each([
    ['COMMIT', [], ['result']],
    ['ABORT', ['a!'], []],
  ])('%s decides both the acks and the sends of a transaction', async (command, again, sent) => {
    const { peer } = await subscribed(version, ['a'], { ack: 'client' });
    await peer.request('BEGIN', { transaction: 't' });
    await peer.ack(await peer.next(), { transaction: 't' });
    await peer.send('/queue/out', 'result', { transaction: 't', persistent: true });
    expect(await peer.browse('/queue/out')).toEqual([]);
    await peer.request(command, { transaction: 't' });
    expect(flags(await peer.rest())).toEqual(again);
    expect(texts(await peer.browse('/queue/out'))).toEqual(sent);
  });

  test('a durable subscription collects while its client is away, until it is deleted', async () => {
    const { client } = await startServer();
    const durable = { ack: 'client', 'activemq.subscriptionName': 'n' };
    const [publisher, first] = [await client(), await client(version, { 'client-id': 'c' })];
    await first.subscribe('/topic/t', durable);
    await first.request('UNSUBSCRIBE', { id: 's' });
    await first.request('DISCONNECT');
    await publisher.send('/topic/t', 'kept', { persistent: true });
    const second = await client(version, { 'client-id': 'c' });
    await second.subscribe('/topic/t', durable);
    expect(texts(await second.rest())).toEqual(['kept']);
    await second.request('UNSUBSCRIBE', { id: 's', ...durable });
    await publisher.send('/topic/t', 'missed', { persistent: true });
    await second.subscribe('/topic/t', durable);
    expect(await second.rest()).toEqual([]);
  });
});

test('a NACK retries under the redelivery policy, and then dead-letters with the cause', async () => {
  const clock = new SimulatedClock();
  const options = { clock, policies: policy({ redeliveriesMax: 2, redeliveryDelayMs: 200 }) };
  const { peer } = await clock.run(subscribed('1.2', ['a'], { ack: 'client-individual' }, options));
  for (let attempt = 1; attempt <= 3; attempt++) {
    await clock.run(peer.next().then((message) => peer.nack(message)));
    await clock.advance(199);
    expect(await clock.run(peer.rest())).toEqual([]);
    await clock.advance(1);
  }
  const [dead] = await clock.run(peer.browse(DLQ));
  expect(dead.headers).toMatchObject({ destination: DLQ, 'original-destination': '/queue/q' });
  expect(dead.headers.dlqDeliveryFailureCause).toMatch(/deliver/i);
});

test('a NACK with requeue:false dead-letters at once, without the expiry', async () => {
  const { peer } = await subscribed('1.2', [], { ack: 'client' });
  await peer.send('/queue/q', 'a', { expires: 9_000_000_000_000 });
  await peer.nack(await peer.next(), { requeue: false });
  expect((await peer.browse(DLQ)).map(({ headers }) => headers)).toMatchObject([
    { dlqDeliveryFailureCause: expect.stringContaining('requeue:false'), expires: '0' },
  ]);
  expect(await peer.rest()).toEqual([]);
});

test('dropped sockets use up the attempts of the oldest message alone', async () => {
  const { client } = await startServer();
  const observer = await client();
  await observer.sendAll('/queue/q', [...'abc'], { persistent: true });
  await observer.subscribe(DLQ);
  for (let drop = 1; drop <= 7; drop++) {
    const peer = await client();
    await peer.subscribe('/queue/q', { ack: 'client' });
    await peer.take(3);
    peer.socket.destroy();
  }
  expect((await observer.next()).text).toBe('a');
  expect(flags(await observer.browse('/queue/q'))).toEqual(['b!', 'c!']);
});

test.each([
  ['/queue/q', {}, 1000],
  ['/topic/t', { 'activemq.subscriptionName': 'n' }, 100],
  ['/topic/t', {}, 1100],
])('%s with %j is sent %i of 1,100 messages before an ack', async (destination, headers, count) => {
  const peer = await (await startServer()).client('1.2', { 'client-id': 'c' });
  await peer.subscribe(destination, { ack: 'client', ...headers });
  for (let sent = 0; sent < 1100; sent++) peer.write('SEND', { destination });
  await peer.take(count);
  expect(await peer.rest()).toEqual([]);
});

test('a selector reads headers as numbers, and cannot fail a send', async () => {
  const peer = await (await startServer()).client();
  await peer.subscribe('/topic/t', { selector: '-n < -5' });
  for (const n of ['10', '2', 'many']) await peer.send('/topic/t', n, { n });
  expect(texts(await peer.rest())).toEqual(['10']);
});

test('a wildcard subscriber sees where each message was sent', async () => {
  const peer = await (await startServer()).client();
  for (const id of ['/topic/a.*', '/queue/a.>']) await peer.subscribe(id, { id });
  for (const destination of ['/topic/a.b', 'a.c', 'topic://a.d']) await peer.send(destination);
  const seen = (await peer.rest()).map(({ headers }) => headers.destination);
  expect(seen.sort()).toEqual(['/queue/a.c', '/topic/a.b', '/topic/a.d']);
});

test('a list of destinations can be sent to and subscribed to', async () => {
  const peer = await (await startServer()).client();
  await peer.subscribe('/queue/a,b', { id: 'queues' });
  await peer.subscribe('/topic/c', { id: 'topic' });
  await peer.send('/queue/a, b,/topic/c', '', { 'reply-to': '/topic/x,y' });
  const seen = (await peer.rest()).map(({ headers }) => `${headers.destination} ${headers['reply-to']}`);
  expect(seen.sort()).toEqual(
    ['/queue/a', '/queue/b', '/topic/c'].map((name) => `${name} /topic/x,/topic/y`),
  );
});

test('activemq.noLocal leaves out what the connection itself publishes', async () => {
  const { client } = await startServer();
  const peer = await client();
  await peer.subscribe('/topic/t', { 'activemq.noLocal': true });
  await peer.send('/topic/t', 'own');
  await (await client()).send('/topic/t', 'foreign');
  expect(texts(await peer.rest())).toEqual(['foreign']);
});

test('a browser shows what matches, ends with browser:end, and consumes nothing even if acknowledged', async () => {
  const peer = await (await startServer()).client();
  for (const n of '123') await peer.send('/queue/q', n, { n });
  await peer.subscribe('/queue/q', { browser: true, ack: 'client', selector: 'n > 1' });
  const [two, three, end] = await peer.take(3);
  await peer.ack(three);
  expect(texts([two, three])).toEqual(['2', '3']);
  expect(end.headers).toEqual({
    destination: '/queue/q',
    subscription: 's',
    'message-id': '0',
    browser: 'end',
  });
  expect(flags(await peer.browse('/queue/q'))).toEqual(['1', '2', '3']);
});

test.each(['queue', 'topic'])(
  'a /temp-%s/ is private, takes replies and ends with its owner',
  async (kind) => {
    const { client } = await startServer();
    const [caller, service] = [await client(), await client()];
    const alias = `/temp-${kind}/replies`;
    for (const peer of [caller, service]) await peer.subscribe(alias);
    await caller.send('/queue/q', 'request', { 'reply-to': alias });
    expect((await caller.browse('/queue/q'))[0].headers['reply-to']).toBe(alias);
    const remote = (await service.browse('/queue/q'))[0].headers['reply-to'];
    expect(remote).toMatch(new RegExp(`^/remote-temp-${kind}/ID:`));
    await service.send(remote, 'reply');
    expect(await caller.next()).toMatchObject({ text: 'reply', headers: { destination: alias } });
    expect(await service.rest()).toEqual([]);

    const thief = await client();
    thief.write('SUBSCRIBE', { id: 's', destination: remote });
    expect((await thief.refusal()).text).toContain('belongs to another connection');
    await caller.request('DISCONNECT');
    service.write('SEND', { destination: remote, receipt: 'r' });
    expect((await service.refusal()).text).toContain('does not exist');
  },
);

test('on 1.0 a subscription needs no id, and its destination unsubscribes it', async () => {
  const peer = await (await startServer()).client('1.0');
  await peer.subscribe('/topic/t', { id: undefined });
  await peer.send('/topic/t', 'a');
  expect((await peer.next()).headers).not.toHaveProperty('subscription');
  await peer.request('UNSUBSCRIBE', { destination: '/topic/t' });
  await peer.send('/topic/t', 'b');
  expect(await peer.rest()).toEqual([]);
});

test('only the latest deliveries that were taken back are remembered', async () => {
  const { peer } = await subscribed(
    '1.2',
    ['a', 'b'],
    { ack: 'client' },
    { limits: { unsettledPerConsumer: 2 } },
  );
  const [forgotten] = await peer.take(2);
  await peer.request('UNSUBSCRIBE', { id: 's' });
  await peer.subscribe('/queue/q', { ack: 'client' });
  await peer.take(2);
  await peer.request('UNSUBSCRIBE', { id: 's' });
  await peer.request('BEGIN', { transaction: 't' });
  await peer.ack(forgotten, { transaction: 't' });
  await peer.request('COMMIT', { transaction: 't' });
  expect(flags(await peer.browse('/queue/q'))).toEqual(['a!', 'b!']);
});
