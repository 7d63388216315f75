import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { Detector, detectHttp, detectUpgrade, startsWithAny } from '../src/index.ts';
import { fakeCore } from './support.ts';

const DETECTS = { word: (head) => startsWithAny(head, ['GEAR']), upgrade: detectUpgrade, http: detectHttp };

/** Gives the route that took the chunks with all that it read, or nothing if the stream was closed. */
async function detect(chunks, limits = {}) {
  const core = fakeCore({ handshakeTimeoutMs: 600_000, ...limits });
  const stream = new PassThrough();
  let taken: string[] | undefined;
  const accept = (name) => () => {
    taken = [name, ''];
    stream.on('data', (chunk) => (taken[1] += chunk)).resume();
    setImmediate(() => stream.end());
  };
  const routes = Object.entries(DETECTS).map(([name, detect]) => ({
    detect,
    acceptor: { accept: accept(name) },
  }));
  new Detector(routes, core).accept(stream, 'peer', performance.now());
  for (const chunk of chunks) stream.write(chunk);
  await once(stream, 'close');
  expect(core.memory.usedBytes).toBe(0);
  return taken;
}

test.each([
  ['word', 'GEAR and more'],
  ['upgrade', 'GET /ws HTTP/1.1\r\nHost: a\r\nupgrade:  WebSocket\r\n\r\n'],
  ['http', 'GET / HTTP/1.1\r\nUpgrade: h2c\r\n\r\n'],
  ['http', 'GET / HTTP/1.1\r\nX-Upgrade: websocket\r\n\r\nUpgrade: websocket\r\n\r\n'],
  ['http', 'POST / HTTP/1.1\r\n'],
])('%s gets all of %j, whole or byte by byte', async (route, input) => {
  expect(await detect([input])).toEqual([route, input]);
  expect(await detect([...input])).toEqual([route, input]);
});

test('unknown input is closed at its first wrong byte', async () => {
  expect(await detect(['GE', 'x'])).toBeUndefined();
});

test('undecided input is held to the limits of the handshake', async () => {
  expect(await detect(['GE'], { handshakeTimeoutMs: 10 })).toBeUndefined();
  expect(await detect([`GET /${'a'.repeat(2000)}`], { handshakeBytes: 1024 })).toBeUndefined();
  expect(await detect([`GET /${'a'.repeat(2000)}`], { memoryBytes: 1024 })).toBeUndefined();
});
