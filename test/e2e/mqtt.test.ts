import { EventEmitter, on, once } from 'node:events';
import mqtt from 'mqtt';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Peer, VERSIONS } from '../../packages/transport-mqtt/test/peer.ts';
import { connectTo, ownBroker, range } from '../support/amqp-fixture.ts';
import { type BrokerProcess, startBroker } from '../support/broker-process.ts';

const listen = ['mqtt', 'amqp', 'ws', 'auto'].map((scheme) => `${scheme}://127.0.0.1:0`);

let broker: BrokerProcess;
beforeAll(async () => {
  broker = await startBroker({ listen });
});
afterAll(() => broker?.dispose());

/** An MQTT.js client, whose `take` gives the next PUBLISH packets. */
async function connect(version = 5, options = {}, url = broker.url('mqtt')) {
  const protocolId = version === 3 ? 'MQIsdp' : 'MQTT';
  const client = mqtt.connect(url, { protocolId, protocolVersion: version, reconnectPeriod: 0, ...options });
  onTestFinished(() => void client.end(true));
  // `on` would end at the errors of a client that reconnects.
  const arrivals = new EventEmitter();
  const messages = on(arrivals, 'message');
  client.on('message', (_topic, _payload, packet) => arrivals.emit('message', packet)).on('error', () => {});
  await once(client, 'connect');
  // It waits for 'drain' once for each pipelined publish.
  client.stream.setMaxListeners(0);
  async function take(count) {
    const packets = [];
    while (packets.length < count) packets.push((await messages.next()).value[0]);
    return packets;
  }
  return Object.assign(client, { take });
}

describe.each(VERSIONS)('MQTT.js on $name', ({ version }) => {
  test.each([0, 1, 2])('gets 3,000 pipelined messages in order at QoS %i', async (qos) => {
    const topic = `order/${version}/${qos}`;
    const [subscriber, publisher] = [
      await connect(version, { clientId: topic, clean: false }),
      await connect(version),
    ];
    await subscriber.subscribeAsync(topic, { qos });
    await Promise.all(range(3000).map((number) => publisher.publishAsync(topic, String(number), { qos })));
    const packets = await subscriber.take(3000);
    expect(packets.map((packet) => [Number(packet.payload), packet.qos])).toEqual(
      range(3000).map((n) => [n, qos]),
    );
  });

  test.each(['ws', 'auto'])('works through %s://', async (scheme) => {
    const client = await connect(version, {}, broker.url(scheme).replace('auto', 'mqtt'));
    await client.subscribeAsync(`via/${scheme}`);
    await client.publishAsync(`via/${scheme}`, Buffer.alloc(200_000, 'é'), { qos: 1 });
    expect(String((await client.take(1))[0].payload)).toBe('é'.repeat(100_000));
  });
});

test('MQTT.js may go past Receive Maximum at QoS 1', async () => {
  const [subscriber, publisher] = [await connect(4, { clientId: 'burst', clean: false }), await connect()];
  await subscriber.subscribeAsync('burst', { qos: 1 });
  await subscriber.endAsync();
  await Promise.all(range(30_000).map(() => publisher.publishAsync('burst', '', { qos: 1 })));
  expect(publisher.connected).toBe(true);
});

test('MQTT.js uses topic aliases in both directions', async () => {
  const client = await connect(5, { autoAssignTopicAlias: true, properties: { topicAliasMaximum: 5 } });
  const topics = [];
  client.on('message', (topic) => topics.push(topic));
  await client.subscribeAsync('alias/#');
  for (const topic of ['alias/a', 'alias/b', 'alias/a']) await client.publishAsync(topic, '', { qos: 1 });
  expect((await client.take(3)).map(({ properties }) => properties.topicAlias)).toEqual([1, 2, 1]);
  expect(topics).toEqual(['alias/a', 'alias/b', 'alias/a']);
});

describe('with AMQP', () => {
  test('a persistent message arrives at QoS 1 and any other at QoS 0, as plain UTF-8', async () => {
    const subscriber = await connect();
    await subscriber.subscribeAsync('jms/v1.2', { qos: 2 });
    await (await connectTo(broker)).send('topic://jms.v1/2', [
      { durable: true, body: 'é😀', application_properties: { size: 7 } },
      { body: { a: 'b' } },
    ]);
    expect(await subscriber.take(2)).toMatchObject([
      {
        qos: 1,
        payload: Buffer.from('é😀'),
        properties: { payloadFormatIndicator: true, userProperties: { size: '7' } },
      },
      { qos: 0, payload: Buffer.from('{"a":"b"}'), properties: { contentType: 'application/json' } },
    ]);
  });

  test('a reply reaches the temporary queue of the request, with its binary correlation id', async () => {
    const [service, caller] = [await connect(), await connectTo(broker)];
    await service.subscribeAsync('ask');
    const { address } = await caller.temporary('temporary-queue');
    const replies = await caller.receiver(address);
    const id = Buffer.alloc(16, 0xfe);
    await caller.send('topic://ask', [{ reply_to: address, correlation_id: id, body: '?' }]);
    const [{ properties }] = await service.take(1);
    const { responseTopic, correlationData } = properties;
    await service.publishAsync(responseTopic, '!', {
      qos: 1,
      properties: { correlationData, payloadFormatIndicator: true },
    });
    expect(await replies.drain()).toMatchObject([
      { body: '!', message: { correlation_id: id, durable: true } },
    ]);
  });
});

test.each([4, 5])(
  'MQTT.js at level %i gets each QoS 2 message once while the broker is killed',
  async (version) => {
    const own = await ownBroker({ listen: ['mqtt://127.0.0.1:0'] });
    const session = { clean: false, reconnectPeriod: 50, properties: { sessionExpiryInterval: 600 } };
    const [subscriber, publisher] = await Promise.all(
      ['subscriber', 'publisher'].map((clientId) =>
        connect(version, { ...session, clientId }, own.url('mqtt')),
      ),
    );
    await subscriber.subscribeAsync('t', { qos: 2 });
    const received = [];
    subscriber.on('message', (_, payload) => received.push(Number(payload)));
    const receivedAtLeast = (count) =>
      expect.poll(() => received.length, { interval: 1, timeout: 100_000 }).toBeGreaterThanOrEqual(count);
    let sent = 0;
    async function publishInTurn() {
      while (sent < 3000) await publisher.publishAsync('t', String(sent++), { qos: 2 });
    }
    const published = Promise.all(range(20).map(publishInTurn));
    for (const count of [300, 1000, 1700]) {
      await receivedAtLeast(count);
      await own.kill();
      await own.restart();
    }
    await published;
    await publisher.publishAsync('t', '3000', { qos: 2 });
    await receivedAtLeast(3001);
    expect(received).toEqual(range(3001));
  },
);

test('a subscriber that never reads delays nobody, and its losses are counted', async () => {
  const own = await ownBroker({ listen, config: { limits: { subscriptionBacklog: '8 MiB' } } });
  const stalled = await new Peer(own.port('mqtt'), 4).connect({ clientId: 'stalled' });
  await stalled.subscribe('flood');
  stalled.socket.pause();
  const [publisher, ...readers] = await Promise.all(range(10).map(() => connect(4, {}, own.url('mqtt'))));
  for (const reader of readers) await reader.subscribeAsync('flood');
  for (const round of range(100)) {
    const payload = Buffer.alloc(1_000_000, round);
    await publisher.publishAsync('flood', payload);
    for (const reader of readers) expect((await reader.take(1))[0].payload.equals(payload)).toBe(true);
  }
  await own.waitForLog(
    ({ destination, dropped }) => destination === 'session://stalled' && Number(dropped) > 0,
  );
});
