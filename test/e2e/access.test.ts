import mqtt from 'mqtt';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bodiesOf, connectTo, DLQ } from '../support/amqp-fixture.ts';
import {
  ALL_SCHEMES,
  ALL_TRANSPORTS,
  consumeTexts,
  freshName,
  sharedListeners,
} from '../support/peers/ways.ts';
import {
  callAs,
  enterAs,
  expectDenied,
  login,
  OWN_RULES,
  ROOT_RULES,
  rules,
  usersNamed,
} from '../support/security.ts';

const broker = sharedListeners(
  {
    users: usersNamed('root', 'ann', 'bob', 'read', 'write', 'admin', 'none'),
    access: [
      ...ROOT_RULES,
      ...OWN_RULES,
      ...rules('shared.>', { read: ['read'], write: ['write'], admin: ['admin'] }),
      { topic: 'devices.{clientId}.>', read: ['*'], write: ['*'] },
    ],
  },
  ALL_SCHEMES,
);
const [AMQP, MQTT, , STOMP] = ALL_TRANSPORTS;
const as = (way, user, clientId?) => enterAs(broker(), way, user, clientId);
const amqpAs = (username, options?) =>
  connectTo(broker(), { username, password: login(username).password, ...options });
const stored = async (queue) => bodiesOf(await (await amqpAs('root')).empty(queue));
const kindsOf = (way) => (way.hasQueues ? ['queue', 'topic'] : ['topic']);

/** Sends each its own name. */
async function sendAsRoot(kind, ...names) {
  const root = await as(AMQP, 'root');
  for (const name of names) await root.send(`${kind}://${name}`, { body: name, persistent: true });
}

describe.each(ALL_TRANSPORTS)('$name', (way) => {
  // Each of these users has the one right that is their name.
  describe.each(['read', 'write', 'admin', 'none'])('with the right %s', (user) => {
    test.each(['queue', 'topic'])(`${user === 'write' ? 'can' : 'cannot'} send to a %s`, async (kind) => {
      const name = `shared.${freshName()}`;
      const inbox = await (await as(AMQP, 'root')).subscribe(`${kind}://${name}`);
      const peer = await as(way, user);
      const sent = peer.send(peer.address(kind, name), { body: 'sent', persistent: true });
      await (user === 'write' ? sent : expectDenied(way, sent));
      await sendAsRoot(kind, name);
      expect(await consumeTexts(inbox, 1)).toEqual([user === 'write' ? 'sent' : name]);
    });

    test.each(kindsOf(way))(`${user === 'read' ? 'can' : 'cannot'} receive from a %s`, async (kind) => {
      const name = `shared.${freshName()}`;
      const peer = await as(way, user);
      const received = peer.subscribe(peer.address(kind, name)).then(async (inbox) => {
        await sendAsRoot(kind, name);
        return consumeTexts(inbox, 1);
      });
      if (user === 'read') expect(await received).toEqual([name]);
      else await expectDenied(way, received);
    });
  });

  test.each(kindsOf(way))('a %s wildcard gives only what may be read', async (kind) => {
    const name = freshName();
    const ann = await as(way, 'ann');
    const inbox = await ann.subscribe(ann.address(kind, `own.*.${name}`));
    await sendAsRoot(kind, `own.bob.${name}`, `own.ann.${name}`);
    expect(await consumeTexts(inbox, 1)).toEqual([`own.ann.${name}`]);
    if (kind === 'queue') expect(await stored(`own.bob.${name}`)).toHaveLength(1);
  });

  test("another user's client id gives neither their topics nor their durable subscription", async () => {
    const id = freshName();
    const subscribe = async (user) => {
      const peer = await as(way, user, id);
      return {
        peer,
        inbox: await peer.subscribe(peer.address('topic', `devices.${id}.x`), { durable: true }),
      };
    };
    const { peer } = await subscribe('ann');
    await expectDenied(way, subscribe('bob'));
    await peer.close();
    await sendAsRoot('topic', `devices.${id}.x`);
    await expectDenied(way, subscribe('bob'));
    expect(await consumeTexts((await subscribe('ann')).inbox, 1)).toEqual([`devices.${id}.x`]);
  });

  // MQTT 3.1.1 has no reply address, and MQTT neither lists nor consumers of queues.
  if (!way.hasHeaders) return;

  test('a reply address gives the one who answers no right', async () => {
    const [ann, bob] = [await as(way, 'ann'), await as(way, 'bob')];
    const requests = `own.bob.${freshName()}`;
    const inbox = await bob.subscribe(bob.address('topic', requests));
    const replyTo = ann.address('topic', 'own.ann.replies');
    await (await as(way, 'root')).send(ann.address('topic', requests), { body: '?', replyTo });
    await expectDenied(way, bob.send((await inbox.next()).replyTo, { body: '!', persistent: true }));
  });

  if (!way.hasQueues) return;

  test('one refused member refuses a whole list', async () => {
    const [own, other] = [`own.ann.${freshName()}`, `own.bob.${freshName()}`];
    const ann = await as(way, 'ann');
    const list = `${ann.address('queue', own)},${ann.address('queue', other)}`;
    await expectDenied(way, ann.send(list, { body: 'refused' }));
    await expectDenied(
      way,
      (await as(way, 'ann')).subscribe(list).then((inbox) => inbox.next()),
    );

    const inbox = await (await as(AMQP, 'ann')).subscribe(`topic://${own}`);
    await (await as(way, 'ann')).send(`${ann.address('queue', own)}, ${own}.2,${ann.address('topic', own)}`, {
      body: 'sent',
    });
    expect([await stored(own), await stored(`${own}.2`), await stored(other)]).toEqual([
      ['sent'],
      ['sent'],
      [],
    ]);
    expect(await consumeTexts(inbox, 1)).toEqual(['sent']);
  });

  test("another's temporary queue can be written to, but not read", async () => {
    const { address, inbox } = await (await as(AMQP, 'ann')).replyPlace();
    const spelled = way === STOMP ? address.replace('temp-queue://', '/remote-temp-queue/') : address;
    await (await as(way, 'none')).send(spelled, { body: 'reply' });
    await expectDenied(
      way,
      (await as(way, 'root')).subscribe(spelled).then((other) => other.next()),
    );
    expect(await consumeTexts(inbox, 1)).toEqual(['reply']);
  });

  test('a dead letter is out of reach of the user who rejected it', async () => {
    const name = `own.ann.${freshName()}`;
    await sendAsRoot('queue', name);
    const client = await amqpAs('ann');
    (await (await client.receiver(name)).next()).reject();
    await client.close();
    const ann = await as(way, 'ann');
    await expectDenied(
      way,
      ann.subscribe(ann.address('queue', DLQ)).then((inbox) => inbox.next()),
    );
    expect(await stored(DLQ)).toEqual([name]);
  });
});

describe('AMQP', () => {
  test('the anonymous relay checks each message, and a refusal spoils its transaction', async () => {
    const [own, other] = [`own.ann.${freshName()}`, `own.bob.${freshName()}`];
    const client = await amqpAs('ann');
    const relay = await client.sender();
    for (const to of [other, `${own},${other}`])
      await expectDenied(AMQP, relay.send({ to, body: 'refused' }));
    const transaction = await client.begin();
    await relay.send({ to: own, body: 'rolled back' }, transaction);
    await expectDenied(AMQP, relay.send({ to: other, body: 'refused' }, transaction));
    await expect(transaction.commit()).rejects.toThrow('rollback');
    await relay.send({ to: own, body: 'sent' });
    expect([await stored(own), await stored(other)]).toEqual([['sent'], []]);
  });

  test('browsing needs the right to read', async () => {
    await expectDenied(AMQP, (await amqpAs('write')).receiver('shared.q', { browse: true }));
  });
});

describe.each([4, 5])('MQTT at level %i', (protocolVersion) => {
  const way = ALL_TRANSPORTS[protocolVersion === 5 ? 1 : 2];
  async function connect(username, options?) {
    const { password } = login(username);
    const client = await mqtt.connectAsync(
      broker().url('mqtt'),
      { username, password, protocolVersion, reconnectPeriod: 0, ...options },
      false,
    );
    onTestFinished(() => client.endAsync(true));
    return client;
  }

  test('a will needs the right to write', async () => {
    const name = freshName();
    const inbox = await (await as(MQTT, 'root')).subscribe(`own/+/${name}`);
    const leaving = (owner) => connect('ann', { will: { topic: `own/${owner}/${name}`, payload: owner } });
    await expectDenied(way, leaving('bob'));
    (await leaving('ann')).stream.destroy();
    expect(await consumeTexts(inbox, 1)).toEqual(['ann']);
  });

  test("another's retained message can be neither read nor cleared", async () => {
    const name = freshName();
    for (const user of ['bob', 'ann']) {
      await (await connect(user)).publishAsync(`own/${user}/${name}`, user, { qos: 1, retain: true });
    }
    const clearer = await connect('ann');
    clearer.publish(`own/bob/${name}`, '', { retain: true });
    await new Promise((resolve) => clearer.on('close', resolve));
    const inboxOf = async (user) => (await as(way, user)).subscribe(`own/+/${name}`);
    const inbox = await inboxOf('ann');
    await sendAsRoot('topic', `own.ann.${name}`);
    expect(await consumeTexts(inbox, 2)).toEqual(['ann', `own.ann.${name}`]);
    expect(await consumeTexts(await inboxOf('bob'), 1)).toEqual(['bob']);
  });

  test('$share needs the right to all that the filter matches', async () => {
    const ann = await as(way, 'ann');
    await ann.subscribe('$share/g/own/ann/shared');
    for (const filter of ['own/bob/x', 'own/+/x', '#'])
      await expectDenied(way, ann.subscribe(`$share/g/${filter}`));
  });

  test.each(['own/ann.x/y', 'own.ann.x', 'own/bob/x,own/ann/x', '$queue/own/bob/x,own.ann.x'])(
    'the topic %s is not under own/ann',
    async (topic) => {
      await expectDenied(way, (await as(way, 'ann')).send(topic, { body: 'x', persistent: true }));
    },
  );

  test.each(['#', '+', '*', '>'])('the client id %s is no wildcard', async (clientId) => {
    await expectDenied(way, (await as(way, 'none', clientId)).subscribe('devices/d/x'));
  });
});

describe('HTTP', () => {
  const status = async (user, method, path) => (await callAs(broker(), user, method, path)).status;

  test('only the right admin creates and deletes a queue', async () => {
    const name = `shared.${freshName()}`;
    const path = `/api/destination/${name}?type=queue`;
    expect([await status('admin', 'PUT', path), await status('admin', 'PUT', path)]).toEqual([201, 204]);
    await sendAsRoot('queue', name);
    for (const user of ['read', 'write', 'none']) {
      expect([await status(user, 'PUT', path), await status(user, 'DELETE', path)]).toEqual([403, 403]);
    }
    expect([await status('admin', 'DELETE', path), await status('admin', 'DELETE', path)]).toEqual([
      204, 404,
    ]);
    expect(await stored(name)).toEqual([]);
    for (const refused of ['t', 'shared.>?type=queue', 'shared.a,shared.b?type=queue']) {
      expect(await status('admin', 'DELETE', `/api/destination/${refused}`)).toBe(400);
    }
  });

  test('batches and event streams need their rights', async () => {
    expect(await status('write', 'GET', '/api/batch/shared.q?type=queue&readTimeout=0')).toBe(403);
    expect(await status('write', 'GET', '/api/events/shared.t')).toBe(403);
  });

  test("a lease is its user's alone", async () => {
    const name = `shared.${freshName()}`;
    await sendAsRoot('queue', name);
    const { headers } = await callAs(broker(), 'read', 'GET', `/api/message/${name}?type=queue&lease=600000`);
    for (const action of ['ack', 'nack', 'extend?lease=1']) {
      expect(await status('root', 'POST', `${headers.get('lease')}/${action}`)).toBe(404);
    }
    expect(await status('read', 'POST', `${headers.get('lease')}/ack`)).toBe(204);
  });

  test.each(['clientId=poller', 'subscription=named', 'clientId=keeper&subscription=named'])(
    "what a poll keeps with %s is its user's alone",
    async (query) => {
      const name = `shared.${freshName()}`;
      const poll = `/api/message/${name}?readTimeout=0&${query}`;
      expect(await status('read', 'GET', poll)).toBe(204);
      await sendAsRoot('topic', name);
      expect(await status('root', 'GET', poll)).toBe(403);
      await status('root', 'POST', '/api/message?action=unsubscribe&clientId=poller');
      const owner = query.replace(/&?subscription=named/, '');
      expect(await status('root', 'DELETE', `/api/subscription/named?${owner}`)).toBe(403);
      expect(await (await callAs(broker(), 'read', 'GET', poll)).text()).toBe(name);
    },
  );
});
