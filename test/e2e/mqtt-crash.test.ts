// The client here is driven packet by packet, so that `kill -9` can fall between any two.

import { describe, expect, test } from 'vitest';
import { Peer, texts } from '../../packages/transport-mqtt/test/peer.ts';
import { ownBroker } from '../support/amqp-fixture.ts';

async function start(version) {
  const broker = await ownBroker({ listen: ['mqtt://127.0.0.1:0'] });
  const connect = (clientId, fields) =>
    new Peer(broker.port('mqtt'), version).connect({ clientId, stored: true, ...fields });
  async function crash() {
    await broker.kill();
    await broker.restart();
  }
  const subscriber = await connect('subscriber');
  await subscriber.subscribe('t', 2);
  return { connect, crash, subscriber };
}

describe.each([4, 5])('at protocol level %i, after kill -9', (version) => {
  test('a QoS 2 publish counts once, whichever step was the last', async () => {
    const { connect, crash, subscriber } = await start(version);
    await subscriber.disconnect();
    // Every message has the same identifier, so a receipt that is kept too long loses the next one.
    const publish = (text, dup) => ({ cmd: 'publish', topic: 't', payload: text, qos: 2, messageId: 1, dup });
    const pubrel = { cmd: 'pubrel', messageId: 1 };
    const steps = ['PUBLISH', 'PUBREC lost', 'PUBREC', 'PUBREL', 'PUBCOMP'];
    for (const [step, text] of steps.entries()) {
      const before = await connect('publisher');
      before.send(publish(text, false));
      if (step >= 1) await before.next('pubrec');
      if (step >= 3) before.send(pubrel);
      if (step >= 4) await before.next('pubcomp');
      await crash();
      const after = await connect('publisher');
      expect(after.connack.sessionPresent).toBe(true);
      if (step < 2) {
        after.send(publish(text, true));
        await after.next('pubrec');
      }
      if (step < 4) await after.exchange('pubrel', pubrel, 'pubcomp');
    }
    const returned = await connect('subscriber');
    expect(texts(await returned.take(steps.length))).toEqual(steps);
    await returned.expectQuiet();
  });

  test.each([
    ['PUBLISH', 0, ['publish']],
    ['PUBREC', 1, ['publish', 'pubrel']],
    ['PUBREL', 2, ['pubrel']],
    ['PUBCOMP', 3, ['pubrel', undefined]],
  ])('a QoS 2 delivery that got as far as %s goes on under its identifier', async (_, step, allowed) => {
    const { connect, crash, subscriber } = await start(version);
    await (await connect('publisher')).publish('t', 'once', { qos: 2 });
    const { messageId } = await subscriber.next();
    if (step >= 1) subscriber.send({ cmd: 'pubrec', messageId });
    if (step >= 2) await subscriber.next('pubrel');
    if (step >= 3) subscriber.send({ cmd: 'pubcomp', messageId });
    await crash();
    await (await connect('publisher')).publish('t', 'last', { qos: 1 });
    const returned = await connect('subscriber');
    await expect.poll(() => String(returned.packets.at(-1)?.payload), { timeout: 60_000 }).toBe('last');
    const [resent, ...others] = returned.packets.slice(0, -1);
    expect(allowed).toContain(resent?.cmd);
    expect(others).toEqual([]);
    if (resent !== undefined) expect(resent).toMatchObject({ messageId, dup: resent.cmd === 'publish' });
  });

  test('QoS 1 deliveries keep their identifiers, and retained messages and wills are there', async () => {
    const { connect, crash, subscriber } = await start(version);
    const publisher = await connect('publisher', { will: { topic: 't', payload: 'will', qos: 1 } });
    for (const text of ['a', 'b']) await publisher.publish('t', text, { qos: 1 });
    const unanswered = await subscriber.take(2);
    for (const [topic, text] of [
      ['r/kept', 'old'],
      ['r/kept', 'new'],
      ['r/cleared', 'x'],
      ['r/cleared', ''],
    ]) {
      await publisher.publish(topic, text, { qos: 1, retain: true });
    }
    await crash();
    const returned = await connect('subscriber');
    const again = unanswered.map(({ messageId, payload }) => ({ messageId, payload, dup: true }));
    expect(await returned.take(3)).toMatchObject([...again, { payload: Buffer.from('will') }]);
    await returned.subscribe('r/#');
    expect(await returned.next()).toMatchObject({
      topic: 'r/kept',
      payload: Buffer.from('new'),
      retain: true,
    });
    await returned.expectQuiet();
  });
});
