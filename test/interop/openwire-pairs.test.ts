// What carries over between ActiveMQ's Java client and each protocol: the table in docs/protocols.md.
import { expect, test, vi } from 'vitest';
import { connectTo } from '../support/amqp-fixture.ts';
import { asSeen, pairSuite } from '../support/peers/pair-suite.ts';
import {
  ALL_SCHEMES,
  enter,
  freshName,
  OPENWIRE,
  sharedListeners,
  TRANSPORTS,
} from '../support/peers/ways.ts';
import { javaPeers } from './openwire-peer.ts';

// These bounds only end a hang.
vi.setConfig({ testTimeout: 120_000, hookTimeout: 600_000 });

const JAVA = { ...OPENWIRE, connect: javaPeers() };
const MAP = { bird: 'kākā', count: 2, ratio: 1.5, seen: true };
const broker = sharedListeners({}, ALL_SCHEMES);

pairSuite(broker, [JAVA], [...TRANSPORTS, JAVA]);
pairSuite(broker, TRANSPORTS, [JAVA]);

test.each(TRANSPORTS)('a MapMessage with typed properties reaches $name', async (to) => {
  const [producer, consumer, name] = [await enter(broker(), JAVA), await enter(broker(), to), freshName()];
  const inbox = await consumer.subscribe(consumer.address('topic', name));
  await producer.send(producer.address('topic', name), { body: MAP, properties: MAP });

  const { body, properties } = await inbox.next();
  if (to.protocol === 'amqp') return expect({ body, properties }).toEqual({ body: MAP, properties: MAP });
  // Java chooses the order of the keys.
  expect(body).toEqual(asSeen(body.toString(), to));
  expect(JSON.parse(body)).toEqual(MAP);
  if (to.hasHeaders)
    expect(properties).toMatchObject({ bird: 'kākā', count: '2', ratio: '1.5', seen: 'true' });
});

test('an AMQP map with typed properties becomes a MapMessage', async () => {
  const [consumer, name] = [await enter(broker(), JAVA), freshName()];
  const inbox = await consumer.subscribe(consumer.address('queue', name));
  await (await connectTo(broker())).send(name, [{ body: MAP, application_properties: MAP }]);
  expect(await inbox.next()).toMatchObject({ body: MAP, properties: MAP });
});
