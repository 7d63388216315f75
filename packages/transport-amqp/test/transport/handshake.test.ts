import { BrokerError } from '@karere/core';
import { describe, expect, test } from 'vitest';
import { AMQP_HEADER, frame, hex, rawFrame, SASL_HEADER, types } from './frames.ts';
import { beginFrame } from './peer.ts';
import { kinds, startServer } from './server.ts';

const OPEN = frame('open', { container_id: 'test' });
const plain = (text) => frame('sasl_init', { mechanism: 'PLAIN', initial_response: Buffer.from(text) });

/** Admits only app with its password, and records who asked and who connected. */
async function startGuarded({ anonymous = false } = {}) {
  const server = await startServer();
  const asked = [];
  const users = [];
  server.core.authenticate = async (credentials) => {
    asked.push(credentials);
    await new Promise(setImmediate);
    if (credentials === undefined ? anonymous : credentials.password === 'sécret')
      return { user: credentials?.user };
    throw new BrokerError('LOGIN_FAILED', 'Wrong user or password');
  };
  const connect = server.core.connect.bind(server.core);
  server.core.connect = (options, sink) => {
    users.push(options.identity.user);
    return connect(options, sink);
  };
  return { peer: await server.socket(), asked, users };
}

describe('SASL', () => {
  test('an open that is pipelined behind PLAIN waits for the login and is then served', async () => {
    const { peer, asked, users } = await startGuarded();
    peer.write(SASL_HEADER, plain('\0app\0sécret'), AMQP_HEADER, OPEN, beginFrame(0));
    expect((await peer.next('header')).bytes).toEqual(SASL_HEADER);
    expect((await peer.next('sasl_mechanisms')).sasl_server_mechanisms).toEqual(['PLAIN', 'ANONYMOUS']);
    expect((await peer.next('sasl_outcome')).code).toBe(0);
    expect((await peer.next('header')).bytes).toEqual(AMQP_HEADER);
    await peer.next('open');
    await peer.next('begin');
    expect(asked).toEqual([{ user: 'app', password: 'sécret' }]);
    expect(users).toEqual(['app']);
  });

  test('PLAIN without an initial response is challenged for it', async () => {
    const { peer } = await startGuarded();
    const response = frame('sasl_response', { response: Buffer.from('app\0app\0sécret') });
    peer.write(SASL_HEADER, frame('sasl_init', { mechanism: 'PLAIN' }), response);
    await peer.until(() => peer.frames.length === 4);
    expect(peer.frames.slice(2)).toMatchObject([
      { kind: 'sasl_challenge' },
      { kind: 'sasl_outcome', code: 0 },
    ]);
  });

  test.each([
    ['a wrong password', plain('\0app\0guess')],
    ['a malformed response', plain('app')],
    ['acting as another user', plain('admin\0app\0sécret')],
    ['an unknown mechanism', frame('sasl_init', { mechanism: 'EXTERNAL' })],
  ])('%s ends the socket, with no second try and nothing served', async (_, init) => {
    const { peer, asked, users } = await startGuarded();
    peer.write(SASL_HEADER, init, plain('\0app\0sécret'), AMQP_HEADER, OPEN);
    await peer.until(() => peer.isEnded);
    expect(peer.frames.slice(2)).toMatchObject([{ kind: 'sasl_outcome', code: 1 }]);
    expect(asked.length).toBeLessThan(2);
    expect(users).toEqual([]);
  });

  test('ANONYMOUS cannot pick a user name', async () => {
    const { peer, users } = await startGuarded({ anonymous: true });
    const init = frame('sasl_init', { mechanism: 'ANONYMOUS', initial_response: Buffer.from('admin') });
    peer.write(SASL_HEADER, init, AMQP_HEADER, OPEN);
    await peer.until(() => kinds(peer.frames).includes('open'));
    expect(users).toEqual([undefined]);
  });

  test('a client without SASL is sent the SASL header when a login is needed', async () => {
    const { peer, users } = await startGuarded();
    peer.write(AMQP_HEADER, OPEN);
    await peer.until(() => peer.isEnded);
    expect(peer.frames).toEqual([{ kind: 'header', bytes: SASL_HEADER }]);
    expect(users).toEqual([]);
  });

  test.each([
    ['an array of 2^32-1 nulls', rawFrame(hex('005341 f0 00000005 ffffffff 40'), { type: 1 })],
    ['an AMQP frame', OPEN],
    ['a frame past the limit before login', hex('00018000')],
  ])('%s in place of sasl-init ends the socket', async (_, bytes) => {
    const { peer, asked } = await startGuarded();
    peer.write(SASL_HEADER, bytes);
    await peer.until(() => peer.isEnded);
    expect(peer.frames.at(-1)).toMatchObject({ kind: 'sasl_outcome', code: 2 });
    expect(asked).toEqual([]);
  });
});

describe('opening', () => {
  test.each(['GET / HTTP/1.1\r\n', 'AMQP\x00\x00\x09\x01', 'AMQP\x02\x01\x00\x00'])(
    'the header %j is answered with a supported one',
    async (header) => {
      const peer = await (await startServer()).socket();
      peer.write(Buffer.from(header, 'latin1'));
      await peer.until(() => peer.isEnded);
      expect(peer.frames).toEqual([{ kind: 'header', bytes: SASL_HEADER }]);
    },
  );

  test('the open offers what Qpid JMS looks for', async () => {
    const { opened } = await (await startServer({ name: 'kahu' })).client();
    expect(opened).toMatchObject({
      container_id: 'kahu',
      idle_time_out: 30_000,
      offered_capabilities: [
        'ANONYMOUS-RELAY',
        'DELAYED_DELIVERY',
        'SHARED-SUBS',
        'sole-connection-for-container',
      ],
      properties: { 'queue-prefix': 'queue://', 'topic-prefix': 'topic://' },
    });
  });

  test('a begin without an open is not served', async () => {
    const peer = await (await startServer()).socket();
    peer.write(AMQP_HEADER, beginFrame(0));
    expect((await peer.closeError()).condition).toBe('amqp:illegal-state');
    expect(kinds(peer.frames)).toEqual(['header', 'open', 'close']);
  });

  test('a container id is unique only for a client that asks, and is free again after a close', async () => {
    const server = await startServer();
    const sole = { container_id: 'one', desired_capabilities: 'sole-connection-for-container' };
    await server.client({ container_id: 'many' });
    await server.client({ container_id: 'many' });
    const first = await server.client(sole);
    const second = await server.socket();
    second.write(AMQP_HEADER, frame('open', sole), beginFrame(0));
    const error = await second.closeError();
    expect(kinds(second.frames)).toEqual(['header', 'open', 'close']);
    expect(second.frames[1].properties).toEqual({ 'amqp:connection-establishment-failed': true });
    expect(error).toMatchObject({
      condition: 'amqp:invalid-field',
      info: { 'invalid-field': 'container-id' },
    });
    expect(error.value[2].value.every(types.is_symbol)).toBe(true);
    first.send('close');
    await first.next('close');
    await server.client(sole);
  });

  test('a stopping broker tells its clients', async () => {
    const server = await startServer();
    const peer = await server.client();
    await server.core.stop();
    expect((await peer.closeError()).condition).toBe('amqp:connection:forced');
  });
});

describe('timers', () => {
  test('a silent new socket is dropped', async () => {
    const peer = await (await startServer({ limits: { handshakeTimeoutMs: 20 } })).socket();
    await peer.until(() => peer.isEnded);
    expect(kinds(peer.frames)).toEqual(['header']);
  });

  test('the idle timeout also runs in the middle of a frame', async () => {
    const peer = await (await startServer({ limits: { idleTimeoutMs: 50 } })).socket();
    peer.write(AMQP_HEADER, OPEN, beginFrame(0).subarray(0, 12));
    expect((await peer.closeError()).description).toBe('Nothing was received for 50 ms');
  });

  test('a peer that asks for heart-beats every millisecond gets them, but no flood', async () => {
    const server = await startServer();
    const start = performance.now();
    const peer = await server.client({ idle_time_out: 1 });
    await peer.until(() => peer.heartbeats >= 3);
    expect(performance.now() - start).toBeGreaterThan(250);
  });
});
