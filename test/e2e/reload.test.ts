import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { connectTo, ownBroker, range } from '../support/amqp-fixture.ts';
import { BrokerProcess, KARERE_BIN } from '../support/broker-process.ts';
import { ALL_SCHEMES, ALL_TRANSPORTS, consumeTexts, enter, freePorts } from '../support/peers/ways.ts';
import {
  callAs,
  enterAs,
  expectDenied,
  login,
  OWN_RULES,
  ROOT_RULES,
  rules,
  SECRET,
  usersNamed,
} from '../support/security.ts';

const [AMQP] = ALL_TRANSPORTS;
const WITHOUT = { users: usersNamed('root', 'ann'), access: [...ROOT_RULES, ...OWN_RULES] };
const WITH = {
  users: usersNamed('root', 'ann', 'bob'),
  access: [...WITHOUT.access, ...rules('lent.>', { read: ['ann'], write: ['ann'] })],
};
const start = (config = WITH) => ownBroker({ config, listen: freePorts(ALL_SCHEMES) });

test('permitted clients of every protocol lose nothing while the file is reloaded', async () => {
  const broker = await start();
  let isReloading = true;
  const flows = await Promise.all(
    ALL_TRANSPORTS.map(async (way, index) => {
      const peer = await enterAs(broker, way, 'ann');
      const address = peer.address('topic', `own.ann.${index}`);
      return { peer, address, inbox: await peer.subscribe(address) };
    }),
  );
  const traffic = flows.map(async ({ peer, address, inbox }) => {
    for (let count = 0; isReloading; count++) {
      await peer.send(address, { body: `${count}`, persistent: true });
      expect(await consumeTexts(inbox, 1)).toEqual([`${count}`]);
    }
  });
  const reloading = async () => {
    for (const round of range(20))
      expect((await broker.reload(round % 2 ? WITH : WITHOUT)).msg).toBe('reloaded');
    isReloading = false;
  };
  await Promise.all([...traffic, reloading()]);
});

test('a lost right and a removed user end at once, on every protocol', async () => {
  const broker = await start();
  const root = await enterAs(broker, AMQP, 'root');
  for (const way of ALL_TRANSPORTS) {
    await broker.reload(WITH);
    const [writer, named, wildcard] = await Promise.all(range(3).map(() => enterAs(broker, way, 'ann')));
    const bob = await enterAs(broker, way, 'bob');
    const lent = writer.address('topic', 'lent.x.t');
    await writer.send(lent, { body: 'before', persistent: true });
    const inboxes = [await named.subscribe(lent), await bob.subscribe(bob.address('topic', 'own.bob.t'))];
    const all = await wildcard.subscribe(wildcard.address('topic', '*.*.t'));

    await broker.reload(WITHOUT);
    for (const name of ['lent.x.t', 'own.bob.t', 'own.ann.t'])
      await root.send(`topic://${name}`, { body: name });
    expect(await consumeTexts(all, 1)).toEqual(['own.ann.t']);
    await expectDenied(way, writer.send(lent, { body: 'after', persistent: true }));
    await expect(inboxes[1].next()).rejects.toThrow(
      /may no longer log in|^closed|has closed the consumer|^401 /,
    );
    // MQTT cannot end one subscription, so there it only falls silent.
    if (way.protocol !== 'mqtt') await expectDenied(way, inboxes[0].next());
  }
});

test('an event stream and a lease end with the right, and the message goes back', async () => {
  const broker = await start();
  await (await enterAs(broker, AMQP, 'root')).send('lent.q', { body: 'leased' });
  const events = await callAs(broker, 'ann', 'GET', '/api/events/lent.t');
  const { headers } = await callAs(broker, 'ann', 'GET', '/api/message/lent.q?type=queue&lease=600000');
  await broker.reload(WITHOUT);
  expect(await text(events.body)).not.toContain('data');
  expect((await callAs(broker, 'ann', 'POST', `${headers.get('lease')}/ack`)).status).toBe(404);
  expect(await (await callAs(broker, 'root', 'GET', '/api/message/lent.q?type=queue')).text()).toBe('leased');
});

test('a bad file changes nothing and says why; a good one names what needs a restart', async () => {
  const broker = await start();
  const changed = { ...WITHOUT, users: [{ name: 'ann', password: `new ${SECRET}` }] };
  for (const [file, reason] of [
    [{ ...changed, polices: [] }, 'karere.yaml:1: polices: unknown key; did you mean "policies"?'],
    [`users:\n- name: ann\n  password: "${SECRET}\n`, 'not valid YAML'],
    ['', 'the file has no users'],
  ]) {
    expect(await broker.reload(file)).toMatchObject({
      msg: 'reload refused',
      reason: expect.stringContaining(reason),
    });
    await enterAs(broker, AMQP, 'bob');
  }

  const policies = [{ queue: '>', deadLetter: { queue: 'own.ann.dead' } }];
  const reloaded = await broker.reload({ ...changed, policies, name: 'other', log: { level: 'error' } });
  expect(reloaded).toMatchObject({ msg: 'reloaded', users: 1, rules: 4, policies: 1 });
  expect(broker.logs.find(({ keys }) => keys)).toMatchObject({
    msg: 'some changes need a restart',
    keys: ['name', 'log'],
  });
  await expect(enter(broker, AMQP, undefined, { login: login('ann') })).rejects.toThrow();
  const client = await connectTo(broker, { username: 'ann', password: `new ${SECRET}` });
  await client.send('own.ann.q', [{ body: 'rejected' }]);
  (await (await client.receiver('own.ann.q')).next()).reject();
  expect((await (await client.receiver('own.ann.dead')).next()).body).toBe('rejected');
  expect(broker.output).not.toContain(SECRET);
});

test.each([
  ['waits until the broker is ready', '', 'reloaded'],
  ['is refused without a file', 'process.argv.splice(3, 1);', 'reload refused'],
])('a SIGHUP during start-up %s', async (_, change, outcome) => {
  const signal =
    'process.on("newListener", (name) => name === "SIGINT" && process.kill(process.pid, "SIGHUP"))';
  const broker = new BrokerProcess({
    command: [process.execPath, '--import', `data:text/javascript,${change}${signal}`, KARERE_BIN],
  });
  onTestFinished(() => broker.dispose());
  await broker.waitForLog(({ msg }) => msg === outcome);
  expect(await broker.stop()).toBe(0);
  expect(broker.logs.map(({ msg }) => msg)).toEqual(['listening', 'ready', outcome, 'stopping', 'stopped']);
});
