import { EventEmitter, on, once } from 'node:events';
import { Client } from '@stomp/stompjs';
import { expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { Peer, texts } from '../../packages/transport-stomp/test/peer.ts';
import { ownBroker, range } from '../support/amqp-fixture.ts';

// The library looks for the global, which Node 20 lacks.
Object.assign(globalThis, { WebSocket });

const start = () => ownBroker({ listen: ['ws://127.0.0.1:0', 'stomp://127.0.0.1:0'] });
const webSocketUrl = (broker) => `ws://localhost:${broker.port('ws')}/ws`;

async function connect(broker, options = {}) {
  const client = new Client({ brokerURL: webSocketUrl(broker), reconnectDelay: 0, ...options });
  onTestFinished(() => client.deactivate({ force: true }));
  await new Promise((resolve, reject) => {
    client.configure({ onConnect: resolve, onWebSocketError: reject });
    client.activate();
  });
  return client;
}

function receipted(client, act) {
  const receipt = crypto.randomUUID();
  return new Promise((resolve) => {
    client.watchForReceipt(receipt, resolve);
    act({ receipt });
  });
}

/** Gives a function that waits for the next message. */
async function subscribe(client, destination, headers = {}) {
  const events = new EventEmitter();
  const messages = on(events, 'message');
  const deliver = (message) => events.emit('message', message);
  await receipted(client, (receipt) => client.subscribe(destination, deliver, { ...headers, ...receipt }));
  return async () => (await messages.next()).value[0];
}

/** A script that publishes one event as it connects, and leaves at once without asking for a receipt. */
function publishOrder(broker, destination, orderId, extraHeaders = {}) {
  return new Promise((resolve) => {
    const client = new Client({ brokerURL: webSocketUrl(broker) });
    client.onConnect = () => {
      const headers = {
        'content-type': 'application/json',
        'correlation-id': `req-${orderId}`,
        ...extraHeaders,
      };
      client.publish({ destination, headers, body: JSON.stringify({ type: 'OrderPlaced', orderId }) });
      resolve(client.deactivate());
    };
    client.activate();
  });
}

const orderOf = (message) => JSON.parse(message.body).orderId;

test('every subscriber of a topic gets the event of a publisher that leaves at once', async () => {
  const broker = await start();
  const clients = [await connect(broker), await connect(broker), await connect(broker)];
  const subscribers = await Promise.all(clients.map((client) => subscribe(client, '/topic/order.events')));
  await publishOrder(broker, '/topic/order.events', 1);
  for (const next of subscribers) {
    const { body, headers } = await next();
    expect(JSON.parse(body)).toEqual({ type: 'OrderPlaced', orderId: 1 });
    expect(headers).toMatchObject({ 'content-type': 'application/json', 'correlation-id': 'req-1' });
  }
});

test('two subscribers of a queue take turns, and each order reaches one', async () => {
  const broker = await start();
  const first = await subscribe(await connect(broker), '/queue/order.processing');
  const second = await subscribe(await connect(broker), '/queue/order.processing');
  for (const id of range(4)) await publishOrder(broker, '/queue/order.processing', id);
  const shares = [[await first(), await first()].map(orderOf), [await second(), await second()].map(orderOf)];
  expect(shares.sort()).toEqual([
    [0, 2],
    [1, 3],
  ]);
});

test.each([
  ['a durable subscriber gets', { 'activemq.subscriptionName': 'inventory' }, 1],
  ['a plain subscriber misses', {}, 2],
])('%s what was published while it was away, across a kill', async (_, headers, firstOrder) => {
  const broker = await start();
  const options = { connectHeaders: { 'client-id': 'inventory' } };
  const client = await connect(broker, options);
  await subscribe(client, '/topic/order.events', headers);
  await client.deactivate();
  await publishOrder(broker, '/topic/order.events', 1, { persistent: 'true' });
  await broker.kill();
  await broker.restart();
  const next = await subscribe(await connect(broker, options), '/topic/order.events', headers);
  await publishOrder(broker, '/topic/order.events', 2);
  expect(orderOf(await next())).toBe(firstOrder);
});

test.each([
  ['whole', {}],
  ['split over WebSocket messages', { splitLargeFrames: true, maxWebSocketChunkSize: 1000 }],
  ['in binary WebSocket messages', { forceBinaryWSFrames: true }],
])('emoji, NULs and escaped headers arrive unchanged when frames are sent %s', async (_, options) => {
  const client = await connect(await start(), options);
  const next = await subscribe(client, '/queue/q');
  const [body, binaryBody] = ['tūī '.repeat(20_000), Uint8Array.from(range(100_000))];
  const headers = { note: 'a:line\r\nbreak \\ 🐦' };
  client.publish({ destination: '/queue/q', headers, body });
  client.publish({ destination: '/queue/q', binaryBody });
  client.publish({ destination: '/queue/q', body: '🐦', skipContentLengthHeader: true });
  const first = await next();
  expect(first.headers).toMatchObject({ ...headers, 'content-length': '120000' });
  expect(first.body === body).toBe(true);
  expect(Buffer.from((await next()).binaryBody).equals(binaryBody)).toBe(true);
  expect((await next()).body).toBe('🐦');
});

test('frames may share a WebSocket message or be split inside a character, and come back one to a message', async () => {
  const socket = new WebSocket(webSocketUrl(await start()), 'v12.stomp');
  onTestFinished(() => socket.terminate());
  const messages = on(socket, 'message');
  await once(socket, 'open');
  const body = '🐦'.repeat(25_000);
  const input = Buffer.from(
    `CONNECT\naccept-version:1.2\n\n\0SUBSCRIBE\nid:0\ndestination:q\n\n\0SEND\ndestination:q\n\n${body}\0`,
  );
  socket.send(input.subarray(0, -50_003));
  socket.send(input.subarray(-50_003));
  const next = async () => String((await messages.next()).value[0]);
  expect((await next()).split('\0')).toEqual([expect.stringMatching(/^CONNECTED\n/), '']);
  expect((await next()).split('\n\n')).toEqual([expect.stringMatching(/^MESSAGE\n/), `${body}\0`]);
});

test("the library's transactions, nacks and heart-beats work", async () => {
  const beats = new EventEmitter();
  const client = await connect(await start(), {
    heartbeatIncoming: 2000,
    heartbeatToleranceMultiplier: 60,
    onHeartbeatReceived: () => beats.emit('beat'),
  });
  const next = await subscribe(client, '/queue/in', { ack: 'client-individual' });
  const nextDead = await subscribe(client, '/queue/ActiveMQ.DLQ');
  const transaction = client.begin();
  client.publish({ destination: '/queue/in', body: 'second', headers: { transaction: transaction.id } });
  client.publish({ destination: '/queue/in', body: 'first' });
  (await next()).nack({ requeue: 'false' });
  expect((await nextDead()).body).toBe('first');
  transaction.commit();
  expect((await next()).body).toBe('second');
  await once(beats, 'beat');
});

test('receipted sends, acks and commits survive kill -9, and an open transaction does not', async () => {
  const broker = await start();
  const logIn = async () => (await Peer.connect(broker.port('stomp'))).logIn();
  const peer = await logIn();
  await peer.sendAll('/queue/q', ['acknowledged', 'delivered'], { persistent: true });
  await peer.subscribe('/queue/q', { ack: 'client-individual' });
  await peer.ack(await peer.next());
  for (const transaction of ['committed', 'open']) {
    await peer.request('BEGIN', { transaction });
    await peer.send('/queue/q', transaction, { transaction, persistent: true });
  }
  await peer.request('COMMIT', { transaction: 'committed' });
  await broker.kill();
  await broker.restart();
  const left = await (await logIn()).browse('/queue/q');
  expect(texts(left)).toEqual(['delivered', 'committed']);
  expect(left[0].headers).toMatchObject({ redelivered: 'true', persistent: 'true' });
});
