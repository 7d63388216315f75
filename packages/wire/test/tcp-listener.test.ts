import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { StartupError } from '@karere/core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listenTcp } from '../src/index.ts';
import { fakeCore, recordingProtocol, sized } from './support.ts';

const HOST = '127.0.0.1';

async function startEcho(limits) {
  const protocol = recordingProtocol((frame, channel) => {
    if (frame === 'throw') throw new Error('broken');
    channel.writer.write(Buffer.from(frame));
  });
  const options = { host: HOST, protocol, core: fakeCore({ handshakeTimeoutMs: 600_000, ...limits }) };
  const listener = await listenTcp({ ...options, port: 0 });
  onTestFinished(() => listener.close());
  const dial = async () => {
    const socket = connect(listener.port, HOST);
    onTestFinished(() => socket.destroy());
    await once(socket, 'connect');
    return socket;
  };
  return { listener, options, dial, seen: protocol.seen };
}

async function echo(socket, frame) {
  socket.write(sized(frame));
  return String(await once(socket, 'data'));
}

test("one connection's exception or reset leaves the others alone", async () => {
  const { dial, seen } = await startEcho();
  const [throwing, reset, good] = [await dial(), await dial(), await dial()];
  expect(await echo(throwing, 'throw')).toBe('bye');
  await echo(reset, 'hello');
  reset.resetAndDestroy();
  await expect.poll(() => seen.closed, { timeout: 60_000 }).toBe(2);
  expect(await echo(good, 'hello')).toBe('hello');
});

test('an exception while a client is taken drops only that client', async () => {
  const { dial, options } = await startEcho();
  vi.spyOn(options.protocol, 'accept').mockImplementationOnce(() => {
    throw new Error('broken');
  });
  expect(await text(await dial())).toBe('');
  expect(await echo(await dial(), 'hello')).toBe('hello');
});

test('a client that has finished writing still gets its replies', async () => {
  const socket = await (await startEcho()).dial();
  socket.end(sized('hello'));
  expect(await text(socket)).toBe('hello');
});

test('a taken port is one clear line', async () => {
  const { listener, options } = await startEcho();
  await expect(listenTcp({ ...options, port: listener.port })).rejects.toEqual(
    expect.objectContaining({
      constructor: StartupError,
      message: `Cannot listen for test on ${HOST}:${listener.port}: the port is already in use`,
    }),
  );
});

test('closing tells each client, and frees the port', async () => {
  const { listener, options, dial, seen } = await startEcho();
  const socket = await dial();
  await echo(socket, 'hello');
  const [lastWords] = await Promise.all([once(socket, 'data'), listener.close()]);
  expect([String(lastWords), seen.errors, seen.closed]).toEqual(['bye', ['LISTENER_CLOSED'], 1]);
  await (await listenTcp({ ...options, port: listener.port })).close();
});

test('sockets past the cap are dropped', async () => {
  const { dial } = await startEcho({ connections: 1 });
  for (let count = 0; count < 101; count++) expect(await echo(await dial(), 'in')).toBe('in');
  expect(await text(await dial())).toBe('');
});
