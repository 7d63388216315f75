// Data that a release has stored must open whole in every later one. So a fixture is never made again:
// a new format version adds a folder, with `KARERE_NEW_FIXTURE=version-N npx vitest run stored-data`.
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import mqtt from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { Ack, Peer, queue, Tx, texts } from '../../packages/transport-openwire/test/peer.ts';
import { ownBroker } from '../support/amqp-fixture.ts';
import { temporaryFolder } from '../support/commands.ts';
import { consume, consumeTexts, enter, freePorts, TRANSPORTS } from '../support/peers/ways.ts';

const FIXTURES = join(import.meta.dirname, 'stored-data');
const XID = {
  kind: 'XaTransactionId',
  formatId: 7,
  globalTransactionId: Buffer.from('g'),
  branchQualifier: Buffer.from('b'),
};
const ANN = { user: 'ann', password: 'a' };
const CONFIG = {
  journal: { segmentSize: '32 KiB' },
  users: ['ann', 'bob'].map((name) => ({ name, password: name[0] })),
};
const way = (name) => TRANSPORTS.find((each) => each.name === name);

async function start(data) {
  const listen = freePorts(['amqp', 'mqtt', 'stomp', 'http', 'openwire']);
  const broker = await ownBroker({ config: CONFIG, data, listen });
  const openWire = await (await Peer.connect(broker.port('openwire'), `ID:${Date.now()}`)).open();
  await openWire.logIn({ userName: ANN.user, password: ANN.password });
  const device = async (options) => {
    const client = await mqtt.connectAsync(broker.url('mqtt'), {
      username: 'ann',
      password: 'a',
      reconnectPeriod: 0,
      ...options,
    });
    onTestFinished(() => client.endAsync(true));
    return client;
  };
  return {
    broker,
    openWire,
    device,
    as: (name, clientId?, login = ANN) => enter(broker, way(name), clientId, { login }),
  };
}

/** Leaves one of each thing that is stored, as a crash would. */
async function write(data) {
  const { broker, openWire, device, as } = await start(data);
  const [amqp, stomp] = [await as('AMQP'), await as('STOMP')];
  for (const [name, clientId] of [
    ['AMQP', 'subscriber'],
    ['MQTT 5', 'session'],
  ]) {
    const peer = await as(name, clientId);
    await peer.subscribe(peer.address('topic', 'news'), { durable: true });
    await peer.close();
  }
  const content = { persistent: true, correlationId: 'c', properties: { colour: 'grün' } };
  for (const name of ['AMQP', 'STOMP', 'HTTP']) {
    const peer = await as(name);
    await peer.send(peer.address('queue', 'mixed'), { ...content, body: `${name} 😀` });
  }
  await openWire.send(queue('mixed'), 'o');
  await amqp.send('topic://news', { ...content, body: 'published' });
  // Its key ages out, so it only has to be read without harm.
  await stomp.send('/queue/once', { persistent: true, body: 'first', properties: { _AMQ_DUPL_ID: 'k' } });
  await openWire.send(queue('in'), 'pa');
  const consumer = await openWire.consume(queue('in'));
  const [poison, acknowledged] = await consumer.take(2);
  await consumer.ack(Ack.poison, [poison]);
  const transactionId = await openWire.begin(XID);
  await consumer.ack(Ack.standard, [acknowledged], { transactionId });
  await openWire.send(queue('out'), 'x', { transactionId });
  await openWire.transact(Tx.prepare, XID);
  await (await device({ will: { topic: 'news', payload: 'gone', qos: 1 } })).publishAsync('state', 'kept', {
    retain: true,
    qos: 1,
  });
  const schedule = { AMQ_SCHEDULED_PERIOD: '100', AMQ_SCHEDULED_REPEAT: '-1' };
  await stomp.send('/topic/ticks', { persistent: true, body: 'tick', properties: schedule });
  await broker.kill();
  rmSync(join(data, 'lock'));
}

if (process.env.KARERE_NEW_FIXTURE)
  test('a new fixture is written', () => write(join(FIXTURES, process.env.KARERE_NEW_FIXTURE)));

test.each(readdirSync(FIXTURES))('all that %s stored opens whole', async (version) => {
  const data = temporaryFolder();
  cpSync(join(FIXTURES, version), data, { recursive: true });
  const { openWire, as } = await start(data);
  const stomp = await as('STOMP');
  const next = async (address) => (await consume(await stomp.subscribe(address), 1))[0];

  const mixed = await consume(await stomp.subscribe('/queue/mixed'), 4);
  expect(mixed.map(({ body }) => body.toString())).toEqual(['AMQP 😀', 'STOMP 😀', 'HTTP 😀', 'o']);
  for (const message of mixed.slice(0, 3))
    expect(message).toMatchObject({ correlationId: 'c', properties: { colour: 'grün' } });

  await expect(as('MQTT 5', 'session', { user: 'bob', password: 'b' })).rejects.toThrow(
    /authorized|identifier/i,
  );
  for (const [name, clientId] of [
    ['AMQP', 'subscriber'],
    ['MQTT 5', 'session'],
  ]) {
    const peer = await as(name, clientId);
    expect(
      await consumeTexts(await peer.subscribe(peer.address('topic', 'news'), { durable: true }), 2),
    ).toEqual(['published', 'gone']);
  }
  expect(await consumeTexts(await (await as('MQTT 5')).subscribe('state'), 1)).toEqual(['kept']);
  expect((await next('/topic/ticks')).body).toBe('tick');
  expect((await next('/queue/ActiveMQ.DLQ')).properties).toMatchObject({ originalDestination: 'queue://in' });

  const waiting = async () => [
    texts(await openWire.browse(queue('in'))),
    texts(await openWire.browse(queue('out'))),
  ];
  expect([(await openWire.transact(Tx.recover, null)).data, await waiting()]).toEqual([[XID], [[], []]]);
  await openWire.transact(Tx.commitPrepared, XID);
  expect(await waiting()).toEqual([[], ['x']]);
});
