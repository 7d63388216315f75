import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client as StompClient } from '@stomp/stompjs';
import rhea from 'rhea';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { ownBroker } from '../support/amqp-fixture.ts';
import { ROOT, run, temporaryFolder } from '../support/commands.ts';
import { OPENINGS } from '../support/peers/openings.ts';
import { consumeTexts, enter, freePorts, freshName, sharedListeners, WAYS } from '../support/peers/ways.ts';

const BIN = join(ROOT, 'packages/karere/bin/karere.js');
const broker = sharedListeners({ web: { origins: ['https://app.example'], hosts: ['broker.example'] } });

async function webSocket(port, subprotocols = [], options = {}) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`, subprotocols, options);
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  return socket;
}

async function works(on, way) {
  try {
    const peer = await enter(on, way);
    await peer.send(peer.address('topic', 'a'), { body: 'a', persistent: true });
    return true;
  } catch {
    return false;
  }
}

test('by default every protocol listens on loopback', async () => {
  const { stdout } = await run([process.execPath, BIN, 'check', join(ROOT, 'conf/karere.yaml')]);
  const ports = { amqp: 5672, mqtt: 1883, stomp: 61613, openwire: 61616, ws: 61614, http: 8161 };
  expect(stdout.match(/\w+:\/\/[\d.:]+/g).sort()).toEqual(
    Object.entries(ports)
      .map(([scheme, port]) => `${scheme}://127.0.0.1:${port}`)
      .sort(),
  );
});

describe.each(['ws', 'auto'])('a WebSocket on %s', (scheme) => {
  test.each([
    ['amqp', ['amqp', 'AMQPWSB10']],
    ['mqtt', ['mqtt', 'mqttv3.1']],
    ['stomp', ['v12.stomp', 'v11.stomp', 'v10.stomp', 'stomp']],
  ])('carries %s under each of its names, and under none', async (protocol, names) => {
    const { hello, answer } = OPENINGS[protocol];
    for (const name of [...names, '']) {
      const socket = await webSocket(broker().port(scheme), name ? [name] : []);
      for (const byte of hello) socket.send(Buffer.of(byte));
      const [reply, isBinary] = await once(socket, 'message');
      expect([socket.protocol, isBinary]).toEqual([name, protocol !== 'stomp']);
      expect(reply.toString('latin1')).toMatch(answer);
    }
  });

  test('lets in only the pages and hosts that are trusted', async () => {
    const open = (headers) => webSocket(broker().port(scheme), ['stomp'], { headers });
    await open({ origin: 'http://localhost:3000' });
    await open({ origin: 'https://app.example', host: 'broker.example' });
    await expect(open({ origin: 'https://other.example' })).rejects.toThrow('403');
    await expect(open({ origin: 'http://other.example', host: 'other.example' })).rejects.toThrow('403');
  });
});

test("rhea's own WebSocket support connects", async () => {
  const details = rhea.websocket_connect(WebSocket)(broker().url('ws'), ['binary', 'AMQPWSB10', 'amqp'], {});
  const connection = rhea.create_container().connect({ connection_details: details, reconnect: false });
  const name = freshName();
  connection.open_receiver(name);
  connection.open_sender(name).once('sendable', ({ sender }) => sender.send({ body: '🦜' }));
  expect((await once(connection, 'message'))[0].message.body).toBe('🦜');
  connection.close();
  await once(connection, 'connection_close');
});

test('a STOMP client may cut its frames anywhere, and gets each frame as one message', async () => {
  const socket = new WebSocket(broker().url('ws'), ['v12.stomp']);
  const messages = [];
  socket.on('message', (_, isBinary) => messages.push(isBinary ? 'binary' : 'text'));
  const client = new StompClient({ webSocketFactory: () => socket, reconnectDelay: 0, heartbeatIncoming: 0 });
  onTestFinished(() => client.deactivate({ force: true }));
  await new Promise((onConnect) => Object.assign(client, { onConnect }).activate());
  const [destination, large, bodies] = [`/queue/${freshName()}`, '🦜'.repeat(25_000), []];
  client.subscribe(destination, ({ binaryBody }) => bodies.push(Buffer.from(binaryBody)));
  const sent = [Buffer.from(large), Buffer.from('a'), Buffer.of(0xff), Buffer.from('b')];
  const frames = Buffer.concat(
    sent.flatMap((body) => [Buffer.from(`SEND\ndestination:${destination}\n\n`), body, Buffer.of(0)]),
  );
  for (let at = 0; at < frames.length; at += 8191)
    socket.send(frames.subarray(at, at + 8191), { binary: false });
  await expect.poll(() => bodies.length, { timeout: 60_000 }).toBe(sent.length);
  expect(bodies.map(String)).toEqual(sent.map(String));
  expect(messages).toEqual(['text', 'text', 'text', 'binary', 'text']);
});

describe('auto', () => {
  function dial() {
    const socket = connect({ host: '127.0.0.1', port: broker().port('auto'), noDelay: true });
    onTestFinished(() => socket.destroy());
    return socket;
  }

  test.each(Object.keys(OPENINGS))('detects %s from one byte at a time', async (protocol) => {
    const { hello, answer } = OPENINGS[protocol];
    const socket = dial();
    const reply = once(socket, 'data');
    for (const [index, byte] of hello.entries()) {
      socket.write(Buffer.of(byte));
      // The broker has read the byte by the time that it answers another client.
      if (index < 12) await (await fetch(`${broker().url('http')}/healthz`)).text();
    }
    expect((await reply)[0].toString('latin1')).toMatch(answer);
  });

  test.each(['\x16\x03\x01', 'SSH-2.0', 'CONNECT other.example:443', 'AMQ!'])(
    'closes on %j, long before the timeout',
    async (input) => {
      const patient = await ownBroker({
        listen: freePorts(['auto']),
        config: { store: 'memory', limits: { handshakeTimeout: '1h' } },
      });
      const socket = connect(patient.port('auto'), '127.0.0.1')
        .on('error', () => {})
        .resume();
      socket.write(input);
      await new Promise((resolve) => socket.on('close', resolve));
      expect(socket.bytesRead).toBe(0);
    },
  );
});

describe('options', () => {
  test.each([
    ['ws', 'mqtt,stomp'],
    ['auto', 'amqp'],
    ['auto', 'stomp,http'],
    ['auto', 'http'],
  ])('%s?protocols=%s carries those alone', async (scheme, protocols) => {
    const narrow = await ownBroker({ listen: [`${scheme}://127.0.0.1:0?protocols=${protocols}`] });
    for (const way of WAYS.filter((each) => each.scheme === scheme)) {
      expect(await works(narrow, way), way.name).toBe(protocols.includes(way.protocol));
    }
  });

  test('serve chooses the parts of HTTP', async () => {
    const narrow = await ownBroker({
      listen: ['http://127.0.0.1:0?serve=healthz', 'auto://127.0.0.1:0?serve=messages'],
    });
    const statuses = (scheme) =>
      Promise.all(
        ['/healthz', '/api/message/a?readTimeout=0'].map(
          async (path) => (await fetch(`http://127.0.0.1:${narrow.port(scheme)}${path}`)).status,
        ),
      );
    expect([await statuses('http'), await statuses('auto')]).toEqual([
      [200, 404],
      [404, 204],
    ]);
  });
});

test.each([
  ['stomp://:0', []],
  ['amqp://:0', ['rhea']],
  ['http://:0', ['fastify']],
  ['ws://:0?protocols=mqtt', ['mqtt-packet', 'ws']],
  ['auto://:0', ['rhea', 'mqtt-packet', 'fastify', 'ws']],
])('%s loads the libraries %j and no others', async (uri, expected) => {
  // The bundle names each source file in a comment, and Node's coverage lists the files that it ran.
  const folder = temporaryFolder();
  const command = ['env', `NODE_V8_COVERAGE=${folder}`, process.execPath, BIN];
  await (await ownBroker({ command, listen: [uri], config: { store: 'memory' } })).stop();
  const { result } = JSON.parse(readFileSync(join(folder, readdirSync(folder)[0]), 'utf8'));
  const files = result.filter(({ url }) => url.startsWith(pathToFileURL(ROOT).href));
  const source = files.map(({ url }) => readFileSync(new URL(url), 'utf8')).join();
  const loaded = ['rhea', 'mqtt-packet', 'fastify', 'ws'].filter((name) =>
    source.includes(`node_modules/${name}/`),
  );
  expect(loaded).toEqual(expected);
});

test('a stop ends the clients of every listener, and exits 0', async () => {
  const own = await ownBroker({ listen: freePorts(), config: { limits: { handshakeTimeout: '1h' } } });
  const waits = [];
  for (const way of WAYS) {
    const peer = await enter(own, way);
    const inbox = await peer.subscribe(peer.address('topic', 'quiet'));
    waits.push(expect(consumeTexts(inbox, 1)).rejects.toThrow());
  }
  for (const scheme of ['ws', 'auto', 'http']) {
    const socket = connect({ host: '127.0.0.1', port: own.port(scheme), allowHalfOpen: true }).on(
      'error',
      () => {},
    );
    onTestFinished(() => socket.destroy());
    await once(socket, 'connect');
  }
  expect(await own.stop()).toBe(0);
  await Promise.all(waits);
  expect(own.logs.filter(({ level }) => level >= 50)).toEqual([]);
});
