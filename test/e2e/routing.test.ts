import { describe, expect, test } from 'vitest';
import { bodiesOf, connectTo, ownBroker, range } from '../support/amqp-fixture.ts';
import {
  ALL_SCHEMES,
  ALL_TRANSPORTS,
  consume,
  consumeTexts,
  enter,
  freePorts,
  freshName,
  sharedListeners,
} from '../support/peers/ways.ts';

const WITH_HEADERS = ALL_TRANSPORTS.filter(({ hasHeaders }) => hasHeaders);
const WITH_QUEUES = ALL_TRANSPORTS.filter(({ hasQueues }) => hasQueues);
const way = (name) => ALL_TRANSPORTS.find((each) => each.name === name);

const broker = sharedListeners(
  {
    virtualTopics: [{ topic: 'VirtualTopic.>' }, { topic: 'events.>', prefix: 'Sub.*.' }],
    composites: ALL_TRANSPORTS.map((_, index) => ({
      topic: `in.${index}`,
      forwardTo: [
        `topic://out.${index}.a`,
        `topic://out.${index}.b`,
        { queue: `big.${index}`, selector: 'size > 5' },
      ],
    })),
    policies: [
      { topic: 'kept.>', history: 2 },
      { queue: 'brief.>', deleteWhenInactive: '200ms' },
    ],
  },
  ALL_SCHEMES,
);

/** Sends persistent texts in order. */
async function send(peer, kind, name, bodies, properties?) {
  for (const body of bodies)
    await peer.send(peer.address(kind, name), { body, persistent: true, properties });
}

const subscribe = (peer, kind, name, options?) => peer.subscribe(peer.address(kind, name), options);
// HTTP's client gives header names in lower case.
const property = ({ properties }, name) => properties[name] ?? properties[name.toLowerCase()];

describe.each(ALL_TRANSPORTS.map((each, index) => ({ ...each, index })))('$name', (own) => {
  test("a virtual topic's queues each get what it publishes", async () => {
    const [name, amqp] = [freshName(), await connectTo(broker())];
    const queues = [`Sub.a.events.${name}`, `Sub.b.events.${name}`];
    for (const queue of queues) await amqp.empty(queue);
    await send(await enter(broker(), own), 'topic', `events.${name}`, ['m']);
    for (const queue of queues) expect(bodiesOf(await amqp.empty(queue))).toHaveLength(1);
  });

  test('a composite forwards by its filters, and a subscriber is shown each target', async () => {
    const [peer, stomp] = [await enter(broker(), own), await enter(broker(), way('STOMP'))];
    const inbox = await subscribe(peer, 'topic', `out.${own.index}.a`);
    const other = await subscribe(await enter(broker(), own), 'topic', `out.${own.index}.b`);
    await send(stomp, 'topic', `in.${own.index}`, ['small'], { size: '1' });
    await send(stomp, 'topic', `in.${own.index}`, ['large'], { size: '10' });
    const [first] = await consume(inbox, 2);
    expect(await consumeTexts(await subscribe(stomp, 'queue', `big.${own.index}`), 1)).toEqual(['large']);
    if (own.protocol === 'amqp') return;
    expect([first.destination, (await other.next()).destination]).toEqual(
      ['a', 'b'].map((end) => peer.address('topic', `out.${own.index}.${end}`)),
    );
    if (own.hasHeaders) expect(property(first, 'originalDestination')).toBe(`topic://in.${own.index}`);
  });

  test('it hears advisories of consumers and of AMQP producers', async () => {
    const [name, peer, amqp] = [freshName(), await enter(broker(), own), await connectTo(broker())];
    const inbox = await subscribe(peer, 'topic', `ActiveMQ.Advisory.*.Queue.${name}`);
    await (await amqp.sender(name)).close();
    await amqp.receiver(name);
    const heard = await consume(inbox, 3);
    const counts = heard.map(
      (each) => `${property(each, 'producerCount') ?? `c${property(each, 'consumerCount')}`}`,
    );
    if (own.hasHeaders) expect(counts).toEqual(['1', '0', 'c1']);
    else expect(heard[2].destination).toBe(peer.address('topic', `ActiveMQ.Advisory.Consumer.Queue.${name}`));
  });
});

describe.each(WITH_QUEUES)('a consumer on $name', (own) => {
  test("reads a virtual topic's queue", async () => {
    const topic = `VirtualTopic.${freshName()}`;
    const [queue, peer] = [`Consumer.a.${topic}`, await enter(broker(), own)];
    await (await connectTo(broker())).empty(queue);
    await send(peer, 'topic', topic, ['m']);
    const message = await (await subscribe(peer, 'queue', queue)).next();
    expect(message.body.toString()).toBe('m');
    if (own.protocol !== 'amqp') expect(message.destination).toBe(peer.address('queue', queue));
    if (own.protocol === 'stomp') expect(message.properties['original-destination']).toBe(`/topic/${topic}`);
  });

  test('is retroactive by an option behind the name', async () => {
    const [topic, peer] = [`kept.${freshName()}`, await enter(broker(), own)];
    await send(peer, 'topic', topic, ['a', 'b', 'c']);
    const inbox = await subscribe(peer, 'topic', `${topic}?consumer.retroactive=true`);
    expect(await consumeTexts(inbox, 2)).toEqual(['b', 'c']);
  });
});

test.each([
  ['AMQP', '?consumer.exclusive=true', {}],
  ['AMQP', '?consumer.priority=5', {}],
  ['OpenWire', '?consumer.exclusive=true', {}],
  ['OpenWire', '?consumer.priority=5', {}],
  ['STOMP', '?consumer.exclusive=true', {}],
  ['STOMP', '', { 'activemq.exclusive': 'true' }],
  ['STOMP', '', { 'activemq.priority': '5' }],
])('a consumer on %s with %s %o comes before others, until it leaves', async (name, suffix, headers) => {
  const [queue, peer, amqp] = [freshName(), await enter(broker(), way(name)), await connectTo(broker())];
  const standby = await amqp.receiver(queue);
  standby.grant(10);
  await amqp.roundTrip();
  const inbox = await subscribe(peer, 'queue', queue + suffix, { credit: 10, headers });
  await send(peer, 'queue', queue, ['a', 'b', 'c']);
  const messages = await consume(inbox, 3);
  expect(messages.map(({ body }) => body)).toEqual(['a', 'b', 'c']);
  if (name === 'STOMP') expect(messages[0].destination).toBe(`/queue/${queue}`);
  await peer.close();
  await amqp.send(queue, [{ body: 'd' }]);
  expect((await standby.next()).body).toBe('d');
});

test("STOMP's header makes a consumer retroactive", async () => {
  const [topic, peer] = [`kept.${freshName()}`, await enter(broker(), way('STOMP'))];
  await send(peer, 'topic', topic, ['a']);
  const inbox = await subscribe(peer, 'topic', topic, { headers: { 'activemq.retroactive': 'true' } });
  expect(await consumeTexts(inbox, 1)).toEqual(['a']);
});

describe.each(WITH_HEADERS)('a producer on $name', (own) => {
  test('keeps a group with one consumer, until it closes the group', async () => {
    const [queue, peer, amqp] = [freshName(), await enter(broker(), own), await connectTo(broker())];
    const [a, b] = [await amqp.receiver(queue), await amqp.receiver(queue)];
    for (const body of ['x1', 'y1', 'x2', 'x-1', 'x3']) {
      const [group, groupSequence] = [body[0], Number(body.slice(1))];
      await peer.send(peer.address('queue', queue), { body, persistent: true, group, groupSequence });
    }
    const texts = (received) => received.map(({ body }) => `${body.content ?? body}`);
    expect(texts(await a.take(1))).toEqual(['x1']);
    expect(texts(await b.drain())).toEqual(['y1']);
    expect(texts(await a.take(2))).toEqual(['x2', 'x-1']);
    expect(texts(await b.drain())).toEqual(['x3']);
  });

  test('schedules repeats, and a consumer is not given the schedule', async () => {
    const [topic, peer] = [freshName(), await enter(broker(), own)];
    const inbox = await subscribe(peer, 'topic', topic);
    const start = Date.now();
    const schedule = { AMQ_SCHEDULED_DELAY: '100', AMQ_SCHEDULED_PERIOD: '50', AMQ_SCHEDULED_REPEAT: '2' };
    await send(peer, 'topic', topic, ['tick'], schedule);
    const [, , last] = await consume(inbox, 3);
    expect(Date.now() - start).toBeGreaterThanOrEqual(200);
    expect(property(last, 'scheduledJobId')).toMatch(/^ID:/);
    expect(property(last, 'AMQ_SCHEDULED_REPEAT')).toBeUndefined();
  });

  test('is refused a bad cron entry', async () => {
    const sending = send(await enter(broker(), own), 'queue', 'q', ['m'], {
      AMQ_SCHEDULED_CRON: '61 * * * *',
    });
    await expect(sending).rejects.toThrow(own.protocol === 'mqtt' ? /Publish error/ : /bad cron entry/);
  });
});

test.each(WITH_QUEUES)('a delayed message that $name sends again waits for its new delay', async (own) => {
  const [queue, peer] = [freshName(), await enter(broker(), own)];
  const inbox = await subscribe(peer, 'queue', queue);
  let properties = { scheduledJobId: 'copied' };
  for (const delayMs of [50, 400]) {
    const start = Date.now();
    await send(peer, 'queue', queue, ['m'], { ...properties, AMQ_SCHEDULED_DELAY: `${delayMs}` });
    const [message] = await consume(inbox, 1);
    expect(Date.now() - start).toBeGreaterThanOrEqual(delayMs);
    // These two pass a producer's bytes on as they are.
    if (!['amqp', 'openwire'].includes(own.protocol))
      expect(property(message, 'AMQ_SCHEDULED_DELAY')).toBeUndefined();
    // HTTP's are all the headers of a response.
    if (own.protocol !== 'http') properties = message.properties;
  }
});

test("AMQP's annotations schedule repeats", async () => {
  const [queue, amqp] = [freshName(), await connectTo(broker())];
  const annotated = (fields) => [{ body: 'tick', message_annotations: fields }];
  await amqp.send(queue, annotated({ 'x-opt-delivery-period': 20, 'x-opt-delivery-repeat': 2 }));
  expect(bodiesOf(await (await amqp.receiver(queue)).consume(3))).toEqual(['tick', 'tick', 'tick']);
  await expect(amqp.send(queue, annotated({ 'x-opt-delivery-cron': '0 0 31 2 *' }))).rejects.toThrow(
    'never comes',
  );
  await expect(amqp.send(queue, annotated({ 'x-opt-delivery-repeat': -2 }))).rejects.toThrow(
    'count of repeats',
  );
});

test('five consumers that close after every message take all groups, each in order', async () => {
  const [queue, amqp] = [freshName(), await connectTo(broker())];
  await amqp.send(
    queue,
    range(1000).map((body) => ({ body, group_id: `g${body % 20}` })),
  );
  const taken = [];
  async function work() {
    while (taken.length < 1000) {
      const receiver = await amqp.receiver(queue);
      // A drain of one credit, as a JMS consumer with no prefetch asks.
      for (const message of await receiver.drain(1)) {
        taken.push(message.body);
        message.accept();
      }
      await receiver.close();
    }
  }
  await Promise.all(range(5).map(work));
  expect(taken.toSorted((a, b) => (a % 20) - (b % 20))).toEqual(
    range(20).flatMap((group) => range(50).map((index) => index * 20 + group)),
  );
});

test('an inactive queue is deleted, and an advisory says so', async () => {
  const [queue, amqp] = [`brief.${freshName()}`, await connectTo(broker())];
  const selector = `advisoryDestination = 'queue://${queue}'`;
  const watcher = await amqp.receiver('topic://ActiveMQ.Advisory.Queue', { selector });
  await amqp.empty(queue);
  const heard = await watcher.consume(2);
  expect(heard.map(({ message }) => message.application_properties.advisoryRemoval)).toEqual([false, true]);
});

test('schedules and duplicate keys from every protocol survive kill -9', async () => {
  const own = await ownBroker({ listen: freePorts(ALL_SCHEMES) });
  const names = WITH_HEADERS.map(({ name }) => name);
  const schedule = { AMQ_SCHEDULED_DELAY: '1000', AMQ_SCHEDULED_PERIOD: '100', AMQ_SCHEDULED_REPEAT: '1' };
  async function sendAll() {
    for (const each of WITH_HEADERS) {
      const peer = await enter(own, each);
      await send(peer, 'queue', 'once', [each.name], { _AMQ_DUPL_ID: each.name });
      await send(peer, 'queue', 'later', [each.name], { ...schedule, _AMQ_DUPL_ID: each.name });
    }
  }
  await sendAll();
  await own.kill();
  await own.restart();
  await sendAll();
  const reader = await enter(own, way('STOMP'));
  await send(reader, 'queue', 'once', ['end']);
  await send(reader, 'queue', 'later', ['end'], { ...schedule, AMQ_SCHEDULED_REPEAT: '2' });
  expect(await consumeTexts(await subscribe(reader, 'queue', 'once'), names.length + 1)).toEqual([
    ...names,
    'end',
  ]);
  // Its third delivery is due after all that a repeated send would have added.
  const expected = [...names, ...names, 'end', 'end', 'end'];
  const later = await consumeTexts(await subscribe(reader, 'queue', 'later'), expected.length);
  expect(later.sort()).toEqual(expected.sort());
});

test('a POST or a batch with an Idempotency-Key is stored once and answered alike, across kill -9', async () => {
  const own = await ownBroker({ listen: freePorts(['http', 'amqp']) });
  async function post(route, key, body) {
    const headers = { 'Idempotency-Key': key, connection: 'close' };
    const response = await fetch(`${own.url('http')}/api/${route}/q?type=queue`, {
      method: 'POST',
      headers,
      body,
    });
    return [response.status, response.headers.get('messageID'), await response.text()];
  }
  const postBoth = async () => [
    await post('message', 'k', 'a'),
    await post('batch', 'k', '[{"body":"b"},{"body":"c"}]'),
  ];
  const answers = await postBoth();
  await own.kill();
  await own.restart();
  expect(await postBoth()).toEqual(answers);
  await post('message', 'other', 'd');
  expect((await post('message', 'k'.repeat(241), 'e'))[0]).toBe(400);
  const stored = await (await connectTo(own)).empty('q');
  expect(bodiesOf(stored)).toEqual(['a', 'b', 'c', 'd']);
  expect(stored[0].message.message_id).toBe(answers[0][1]);
});
