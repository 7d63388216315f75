// Input that the specification does not ask for, but that ActiveMQ Classic takes.

import { expect, test } from 'vitest';
import { texts, VERSIONS } from './peer.ts';
import { startServer } from './server.ts';

test.each([
  ['yes', 'true'],
  ['1', 'true'],
  [' True', 'true'],
  ['0', undefined],
  ['', undefined],
  ['null', undefined],
])('loose input: persistent:%s arrives as %s', async (persistent, expected) => {
  const peer = await (await startServer()).client();
  await peer.send('q', 'a', { persistent });
  expect((await peer.browse('q'))[0].headers.persistent).toBe(expected);
});

test('loose input: a negative expiry means never', async () => {
  const peer = await (await startServer()).client();
  await peer.send('q', 'a', { expires: -1 });
  expect(await peer.browse('q')).toMatchObject([{ headers: { expires: '0' } }]);
});

test('loose input: a prefetch of 0 gives one message at a time', async () => {
  const peer = await (await startServer()).client();
  await peer.sendAll('q', 'ab');
  await peer.subscribe('q', { ack: 'client', 'activemq.prefetchSize': 0 });
  const first = await peer.rest();
  expect(texts(first)).toEqual(['a']);
  await peer.ack(first[0]);
  expect((await peer.next()).text).toBe('b');
});

test('loose input: an empty ack mode is auto, and a spare NUL between frames is skipped', async () => {
  const peer = await (await startServer()).client();
  peer.socket.write('SEND\ndestination:q\n\na\0\n\0');
  await peer.subscribe('q', { ack: '' });
  expect((await peer.next()).headers).not.toHaveProperty('ack');
});

test.each(VERSIONS)('subscriptions can share an id on %s, and end together', async (version) => {
  const peer = await (await startServer()).client(version);
  for (const name of 'ab') await peer.subscribe(name, { ack: 'client' });
  for (const name of 'ab') await peer.send(name, name);
  const messages = await peer.take(2);
  expect(texts(messages)).toEqual(['a', 'b']);
  await peer.ack(messages[1]);
  await peer.request('UNSUBSCRIBE', { id: 's' });
  await peer.send('b', 'later');
  expect(await peer.rest()).toEqual([]);
  expect([texts(await peer.browse('a')), texts(await peer.browse('b'))]).toEqual([['a'], ['later']]);
});

test('subscriptions that share an id on 1.0 can be ended by destination', async () => {
  const peer = await (await startServer()).client('1.0');
  for (const name of 'ab') await peer.subscribe(name);
  await peer.request('UNSUBSCRIBE', { destination: 'a' });
  for (const name of 'ab') await peer.send(name, name);
  expect(texts(await peer.rest())).toEqual(['b']);
  await peer.request('UNSUBSCRIBE', { id: 's' });
});

test('a reply to a requester that has gone is counted, and closes nothing unless it wants a receipt', async () => {
  const { client, core } = await startServer();
  const [requester, responder] = [await client(), await client()];
  await requester.send('q', 'ask', { 'reply-to': '/temp-queue/r' });
  await requester.request('DISCONNECT');
  await responder.subscribe('q', { ack: 'client' });
  const request = await responder.next();
  const destination = request.headers['reply-to'];
  responder.write('SEND', { destination }, 'answer');
  await responder.ack(request);
  expect(core.totals().refused).toBe(1);
  responder.write('SEND', { destination, receipt: 'r' }, 'answer');
  expect((await responder.refusal()).text).toContain('does not exist');
});
