import { BrokerError, Destination } from '@karere/core';
import { expect, test, vi } from 'vitest';
import { SimulatedClock } from '../../core/test/support/simulated-clock.ts';
import { stompProtocol } from '../src/index.ts';
import { encode, texts } from './peer.ts';
import { startServer } from './server.ts';

const LOGIN = encode('CONNECT', { 'accept-version': '1.2' });
const FULL_AT_ONE = [{ pattern: new Destination('queue', 'full'), policy: { messagesMax: 1 } }];
const receipts = (peer) => peer.frames.map(({ command, headers }) => `${command} ${headers['receipt-id']}`);

/** Gives a function that waits, without a receipt, until the broker has handled all that the peer wrote. */
async function handled(peer, client) {
  const witness = await client();
  const destination = '/topic/witness';
  await witness.subscribe(destination);
  return async () => {
    peer.write('SEND', { destination });
    await witness.next();
    await witness.send('/topic/nowhere');
  };
}

test.each([
  ['CONNECT', undefined, '1.0'],
  ['CONNECT', '1.0, 1.1', '1.1'],
  ['STOMP', '1.2,2.0,1.0', '1.2'],
])('%s that accepts %s gets version %s', async (command, accepted, version) => {
  const peer = await (await startServer()).socket();
  peer.write(command, { 'accept-version': accepted, receipt: 'r' });
  expect((await peer.next('CONNECTED')).headers).toMatchObject({
    version,
    server: 'Karere',
    'receipt-id': 'r',
  });
});

test('a client with no version in common is told the versions', async () => {
  const peer = await (await startServer()).socket();
  peer.write('CONNECT', { 'accept-version': '2.0' });
  expect((await peer.refusal()).headers.version).toBe('1.0,1.1,1.2');
});

test.each([
  ['CONNECT\r\n', true],
  ['STOMP\nhost', true],
  ['CONNECT', undefined],
  ['CONNECT example.org:443 HTTP/1.1', false],
])('detection of %j gives %s', (head, result) => {
  expect(stompProtocol.detect(Buffer.from(head))).toBe(result);
});

test('a refused login drops what was sent behind it', async () => {
  const { core, socket, client } = await startServer();
  const authenticate = vi.spyOn(core, 'authenticate');
  authenticate.mockRejectedValueOnce(new BrokerError('LOGIN_FAILED', 'Wrong password'));
  const peer = await socket();
  peer.socket.write('CONNECT\nlogin:me\npasscode:a:b\n\n\0SEND\ndestination:q\n\n\0');
  expect((await peer.refusal()).headers.message).toBe('Wrong password');
  expect(authenticate).toHaveBeenCalledWith(
    { user: 'me', password: 'a:b' },
    expect.objectContaining({ protocol: 'stomp' }),
  );
  expect(await (await client()).browse('q')).toEqual([]);
});

test('a client id is refused while it is in use, and is free by the receipt of DISCONNECT', async () => {
  const { socket, client } = await startServer();
  const first = await client('1.2', { 'client-id': 'c' });
  const second = await socket();
  second.write('CONNECT', { 'client-id': 'c' });
  expect((await second.refusal()).text).toContain('"c"');
  await first.request('DISCONNECT');
  await client('1.2', { 'client-id': 'c' });
  await first.closed();
});

test.each([
  ['0,0', '0,0'],
  ['5000,20000', '20000,5000'],
  ['1, 0', '0,1000'],
  ['0,999', '1000,0'],
])('heart-beat %s is answered with %s', async (asked, answer) => {
  const peer = await (await startServer()).client('1.1', { 'heart-beat': asked });
  expect(peer.connected.headers['heart-beat']).toBe(answer);
});

test('heart-beats go both ways, and a client that stops its own is dropped', async () => {
  const clock = new SimulatedClock();
  const { client } = await startServer({ clock });
  const [peer, other] = [await client('1.2', { 'heart-beat': '1000,1000' }), await client()];
  for (let second = 1; second <= 5; second++) {
    const before = peer.heartbeats;
    await clock.advance(1000);
    await peer.until(() => peer.heartbeats > before);
    peer.socket.write('\n');
    await clock.run(other.rest());
  }
  await clock.advance(1999);
  await clock.run(other.rest());
  expect(peer.frames).toEqual([]);
  await clock.advance(1);
  expect((await peer.refusal()).text).toBe('Nothing was received for 2000 ms');
});

test('a client without heart-beats still receives after an hour of silence', async () => {
  const clock = new SimulatedClock();
  const { client } = await startServer({ clock });
  const peer = await client('1.2', { 'heart-beat': '0,0' });
  await clock.run(peer.subscribe('/queue/q'));
  await clock.advance(3_600_000);
  await clock.run((await client()).send('/queue/q', 'a'));
  expect((await clock.run(peer.next())).text).toBe('a');
  expect(peer.heartbeats).toBe(0);
});

test.each([
  ['SEND', () => ({ destination: 'q', persistent: true })],
  ['ACK', (message) => ({ id: message.headers.ack })],
  ['SUBSCRIBE', () => ({ id: 'd', destination: '/topic/t', 'activemq.subscriptionName': 'n' })],
  ['COMMIT', () => ({ transaction: 't' })],
])('the receipt of %s follows the sync, and holds up later receipts', async (command, headersFor) => {
  const { store, client } = await startServer();
  const peer = await client('1.2', { 'client-id': 'c' });
  await peer.send('in', 'a', { persistent: true });
  await peer.subscribe('in', { ack: 'client' });
  const message = await peer.next();
  await peer.request('BEGIN', { transaction: 't' });
  await peer.send('q', 'b', { persistent: true, transaction: 't' });
  const caughtUp = await handled(peer, client);
  store.holdWrites();
  peer.write(command, { ...headersFor(message), receipt: 1 });
  peer.write('SEND', { destination: '/topic/none', receipt: 2 });
  await caughtUp();
  expect(peer.frames).toEqual([]);
  store.releaseWrites();
  await peer.until(() => peer.frames.length === 2);
  expect(receipts(peer)).toEqual(['RECEIPT 1', 'RECEIPT 2']);
});

test('the receipt of DISCONNECT follows the sync of sends that asked for none', async () => {
  const { store, client } = await startServer();
  const [peer, witness] = [await client(), await client()];
  store.holdWrites();
  const written = vi.spyOn(store, 'write');
  peer.socket.end(
    Buffer.concat([
      encode('SEND', { destination: 'q', persistent: true }),
      encode('DISCONNECT', { receipt: 1 }),
    ]),
  );
  await vi.waitUntil(() => written.mock.calls.length > 0, { timeout: 60_000 });
  await witness.send('/topic/none');
  expect(peer.frames).toEqual([]);
  store.releaseWrites();
  await peer.closed();
  expect(receipts(peer)).toEqual(['RECEIPT 1']);
});

test('an ERROR follows the receipts of earlier frames, and later frames do nothing', async () => {
  const { client } = await startServer();
  const peer = await client();
  const send = (receipt, destination) => encode('SEND', { destination, persistent: true, receipt }, receipt);
  peer.socket.write(Buffer.concat([send('1', 'q'), send('2', 'q.*'), send('3', 'q')]));
  await peer.closed();
  expect(receipts(peer)).toEqual(['RECEIPT 1', 'ERROR 2']);
  expect(texts(await (await client()).browse('q'))).toEqual(['1']);
});

test('the receipt of SUBSCRIBE comes before its messages', async () => {
  const peer = await (await startServer()).client();
  await peer.send('q', 'a');
  peer.write('SEND', { destination: 'other', persistent: true });
  peer.write('SUBSCRIBE', { id: 's', destination: 'q', receipt: 1 });
  await peer.until(() => peer.frames.length === 2);
  expect(peer.frames.map(({ command }) => command)).toEqual(['RECEIPT', 'MESSAGE']);
});

test('a connection can drain the full queue that its own sends wait for, awaiting each receipt', async () => {
  const peer = await (await startServer({ policies: FULL_AT_ONE })).client();
  for (const body of 'abc') peer.write('SEND', { destination: 'full', receipt: body }, body);
  await peer.subscribe('full', { ack: 'client' });
  for (const body of 'abc') {
    const message = await peer.next();
    expect(message.text).toBe(body);
    await peer.ack(message);
  }
  await peer.until(() => peer.frames.length === 3);
  expect(receipts(peer)).toEqual([...'abc'].map((id) => `RECEIPT ${id}`));
});

test('a send that finds no room in time is refused, and no later receipt covers it up', async () => {
  const clock = new SimulatedClock();
  const { client } = await startServer({ clock, policies: FULL_AT_ONE });
  const peer = await client();
  const caughtUp = await clock.run(handled(peer, client));
  for (const body of 'ab') peer.write('SEND', { destination: 'full' }, body);
  peer.write('SEND', { destination: 'other', receipt: 1 });
  await clock.run(caughtUp());
  await clock.advance(30_000);
  expect((await peer.refusal()).text).toContain('no room in "queue://full"');
  expect(peer.frames).toEqual([]);
});

test('receipts that pile up behind a waiting send stop the reading, until it gets in', async () => {
  const { client } = await startServer({ policies: FULL_AT_ONE, limits: { waitingSendBytes: 2000 } });
  const [peer, other] = [await client(), await client()];
  await other.subscribe('/topic/t');
  const blocked = ['a', 'b'].map((body) => encode('SEND', { destination: 'full' }, body));
  const later = Array.from({ length: 50 }, (_, receipt) =>
    encode('SEND', { destination: '/topic/t', receipt }),
  );
  peer.socket.write(Buffer.concat([...blocked, ...later]));
  await other.next();
  expect((await other.rest()).length).toBeLessThan(10);
  await other.subscribe('full', { id: 'full' });
  await peer.until(() => peer.frames.length === 50);
});

test.each([
  ['sends DISCONNECT', (socket, bytes) => socket.end(Buffer.concat([bytes, encode('DISCONNECT')]))],
  ['hangs up', (socket, bytes) => socket.end(bytes)],
])('a client that sends and %s without waiting for anything loses nothing', async (_, leave) => {
  const { socket, client } = await startServer();
  const bodies = Array.from({ length: 3000 }, (_, index) => String(index));
  const peer = await socket();
  const sends = bodies.map((body) => encode('SEND', { destination: 'q', persistent: true }, body));
  leave(peer.socket, Buffer.concat([LOGIN, ...sends]));
  await peer.closed();
  expect(texts(await (await client()).browse('q'))).toEqual(bodies);
});

test('what was read from a socket that is then reset still takes effect, and nothing is delivered to it', async () => {
  const { core, socket, client } = await startServer();
  const observer = await client();
  await observer.send('in', 'kept');
  let admit = () => {};
  const login = new Promise((resolve) => {
    admit = resolve;
  });
  const authenticate = vi.spyOn(core, 'authenticate').mockReturnValueOnce(login);
  const peer = await socket();
  const frames = [
    encode('SUBSCRIBE', { id: 's', destination: 'in' }),
    encode('SEND', { destination: 'q' }, 'a'),
  ];
  peer.socket.write(Buffer.concat([LOGIN, ...frames]));
  await vi.waitUntil(() => authenticate.mock.calls.length > 0, { timeout: 60_000 });
  peer.socket.resetAndDestroy();
  await peer.closed();
  await observer.rest();
  admit({});
  expect(texts(await observer.browse('q'))).toEqual(['a']);
  expect(texts(await observer.browse('in'))).toEqual(['kept']);
});

test('a transaction that is open when its client leaves is rolled back', async () => {
  const { client } = await startServer();
  const peer = await client();
  await peer.request('BEGIN', { transaction: 't' });
  await peer.send('q', 'a', { transaction: 't' });
  await peer.request('DISCONNECT');
  expect(await (await client()).browse('q')).toEqual([]);
});

test('a stopping broker says so', async () => {
  const { core, client } = await startServer();
  const peer = await client();
  await core.stop();
  expect((await peer.refusal()).text).toBe('The broker is stopping');
});
