// Bad clients on every port at once, beside healthy ones.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { createWebSocketStream, WebSocket } from 'ws';
import { ownBroker, range } from '../support/amqp-fixture.ts';
import { latin1, OPENINGS } from '../support/peers/openings.ts';
import {
  ALL_SCHEMES,
  ALL_TRANSPORTS,
  ALL_WAYS,
  consume,
  consumeTexts,
  enter,
  freePorts,
} from '../support/peers/ways.ts';

const MIB = 2 ** 20;
const FILLER = Buffer.alloc(64 * 1024, 'a');

const garbage = (seed) => createHash('shake256', { outputLength: 4096 }).update(seed).digest();
const after = (protocol, text) => Buffer.concat([OPENINGS[protocol].hello, Buffer.from(text, 'latin1')]);
const POST = 'POST /api/message/a HTTP/1.1\r\nHost: localhost\r\n';

/** Each is followed by filler, for as long as the broker takes it. */
const ENDLESS = {
  amqp: { 'a huge frame': after('amqp', '\x7f\xff\xff\xff\x02\0\0\0') },
  mqtt: {
    'a huge CONNECT': latin1('\x10\xff\xff\xff\x7f'),
    'a huge PUBLISH': after('mqtt', '\x30\xff\xff\xff\x7f'),
  },
  stomp: {
    'an endless header before login': latin1('CONNECT\nlogin:'),
    'an endless header': after('stomp', 'SEND\ndestination:'),
    'a huge body': after('stomp', 'SEND\ndestination:a\ncontent-length:9999999999\n\n'),
    'an endless body': after('stomp', 'SEND\ndestination:a\n\n'),
  },
  openwire: {
    'a huge WireFormatInfo': latin1('\x7f\xff\xff\xff\x01ActiveMQ'),
    'a huge frame': after('openwire', '\x7f\xff\xff\xff\x1c'),
    'a frame of negative size': after('openwire', '\xff\xff\xff\xfe\x1c'),
    'a large frame before login': after('openwire', '\0\x10\0\0\x1c'),
    'an unknown type': after('openwire', '\0\0\0\x02\xee\0'),
  },
  http: {
    'an endless header': latin1('GET /healthz HTTP/1.1\r\nHost: localhost\r\nX: '),
    'a huge body': latin1(`${POST}Content-Length: 9999999999\r\n\r\n`),
    'a huge chunk': latin1(`${POST}Transfer-Encoding: chunked\r\n\r\nfffffffff\r\n`),
  },
  ws: {
    'an endless header': latin1('GET / HTTP/1.1\r\nX: '),
    'a huge message': after('ws', '\x82\xff\0\0\0\xff\0\0\0\0mask'),
    'a large message before login': after('ws', '\x82\xff\0\0\0\0\0\x10\0\0mask'),
  },
};

function misdeeds(protocol) {
  const { hello } = OPENINGS[protocol];
  return [
    ...Object.entries(ENDLESS[protocol]).map(([name, bytes]) => ({ name, bytes, isEndless: true })),
    ...range(3).map((seed) => ({
      name: `garbage ${seed}`,
      bytes: garbage(protocol + seed),
      isEndless: true,
    })),
    { name: 'garbage after a good start', bytes: Buffer.concat([hello, garbage(protocol)]), isEndless: true },
    { name: 'half a greeting', bytes: hello.subarray(0, hello.length / 2) },
    { name: 'silence', bytes: Buffer.alloc(0) },
  ];
}

/** Resolves once the broker has hung up. An endless client goes on writing past the broker's FIN. */
function misbehave(stream, { bytes, isEndless }) {
  onTestFinished(() => void stream.destroy());
  stream.on('error', () => {}).resume();
  if (bytes.length > 0) stream.write(bytes);
  const more = (error) => error || stream.write(FILLER, (failure) => setTimeout(more, 5, failure));
  if (isEndless) more();
  else stream.on('end', () => stream.destroy());
  return new Promise((resolve) => stream.on('close', resolve));
}

/** Only Linux tells; elsewhere the bound is not checked. */
function peakBytes({ pid }) {
  if (process.platform !== 'linux') return 0;
  return 1024 * Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
}

async function healthyClients(broker, ways, topic) {
  return Promise.all(
    ways.map(async (way, i) => {
      const peer = await enter(broker, way);
      const address = peer.address('topic', topic(i));
      return { peer, address, inbox: await peer.subscribe(address) };
    }),
  );
}

test('garbage, huge sizes, endless headers and silence are refused on every port, and others notice nothing', async () => {
  const broker = await ownBroker({
    listen: freePorts(ALL_SCHEMES),
    config: { limits: { handshakeTimeout: '4s', messageSize: '1 MiB' } },
  });
  const healthy = await healthyClients(broker, ALL_WAYS, (i) => `healthy.${i}`);
  const before = peakBytes(broker);

  const open = new Set();
  function start(door, stream, misdeed) {
    const name = `${door}: ${misdeed.name}`;
    open.add(name);
    misbehave(stream, misdeed).then(() => open.delete(name));
  }
  for (const protocol of ALL_SCHEMES.filter((scheme) => scheme !== 'auto')) {
    for (const misdeed of misdeeds(protocol)) {
      for (const scheme of [protocol, 'auto']) {
        start(
          `${protocol} on ${scheme}`,
          connect({ host: '127.0.0.1', port: broker.port(scheme), allowHalfOpen: true }),
          misdeed,
        );
      }
      if (['http', 'ws', 'openwire'].includes(protocol)) continue;
      const webSocket = new WebSocket(broker.url('ws'), [protocol]);
      start(`${protocol} on ws`, createWebSocketStream(webSocket), misdeed);
    }
  }

  let round = 0;
  async function exchange() {
    const body = `round ${round++}`;
    for (const { peer, address, inbox } of healthy) {
      await peer.send(address, { body, persistent: true });
      expect(await consumeTexts(inbox, 1)).toEqual([body]);
    }
  }
  // Shorter than the idle timeout, which would otherwise hide a missing limit.
  const deadline = Date.now() + 45_000;
  while (open.size > 0 && Date.now() < deadline) await exchange();
  expect([...open]).toEqual([]);
  await exchange();
  expect(peakBytes(broker) - before).toBeLessThan(150 * MIB);
  expect(broker.logs.filter(({ level }) => level >= 50)).toEqual([]);
});

/** A port in front of one of the broker's, whose clients can be made to stop reading. */
async function stallingProxy(port) {
  const upstreams = [];
  const proxy = createServer((client) => {
    const upstream = connect(port, '127.0.0.1');
    upstreams.push(upstream);
    for (const socket of [client, upstream]) socket.on('error', () => {});
    client.pipe(upstream).pipe(client);
    upstream.on('close', () => client.destroy());
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => {
    proxy.close();
    for (const upstream of upstreams) upstream.destroy();
  });
  return {
    port: () => proxy.address().port,
    stall: () => upstreams.map((upstream) => upstream.unpipe().pause()),
  };
}

test('subscribers that never read, by every way, hold up nobody and take bounded memory', async () => {
  const broker = await ownBroker({
    listen: freePorts(ALL_SCHEMES),
    config: { limits: { subscriptionBacklog: '4 MiB' } },
  });
  const streams = [];
  for (const way of ALL_WAYS) {
    const proxy = await stallingProxy(broker.port(way.scheme));
    if (way.protocol === 'http') {
      streams.push(await fetch(`http://127.0.0.1:${proxy.port()}/api/events/flood`));
    } else {
      const peer = await enter(proxy, way);
      await peer.subscribe(peer.address('topic', 'flood'), { credit: 1_000_000 });
    }
    proxy.stall();
  }
  expect(streams.map(({ status }) => status)).toEqual([200, 200]);
  const healthy = await healthyClients(broker, ALL_TRANSPORTS, () => 'flood');
  const before = peakBytes(broker);

  for (const round of range(400)) {
    const body = Buffer.alloc(MIB / 4, round);
    await healthy[0].peer.send(healthy[0].address, { body });
    for (const [received] of await Promise.all(healthy.map(({ inbox }) => consume(inbox, 1)))) {
      expect(body.equals(received.body)).toBe(true);
    }
  }
  expect(peakBytes(broker) - before).toBeLessThan(200 * MIB);
  await broker.waitForLog(({ destination, dropped }) => destination?.includes('flood') && dropped > 0);
});
