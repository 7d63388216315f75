import { describe, expect, test } from 'vitest';
import { frame, message, selector, source, target, types } from './frames.ts';
import { beginFrame } from './peer.ts';
import { bodies, kinds, startServer } from './server.ts';

const DURABLE = { address: 'topic://t', durable: 2, expiry_policy: 'never' };

describe('attach and detach', () => {
  test.each(['same', 'constructor', '__proto__'])(
    'a sender and a receiver may both be named %s',
    async (name) => {
      const peer = await (await startServer()).client();
      const link = await peer.producer('q', { name });
      await peer.consumer('q', 1, { name });
      await peer.transfer(link, message('x'), { settled: true });
      expect(bodies(await peer.receive(1))).toEqual(['x']);
    },
  );

  test('a detach and a new attach in one read are both answered, and closed is mirrored', async () => {
    const peer = await (await startServer()).client({}, { handle_max: 0 });
    const attach = frame('attach', { name: 'a', handle: 0, role: true, source: source({ address: 'q' }) });
    peer.write(attach, frame('detach', { handle: 0 }), attach, frame('detach', { handle: 0, closed: true }));
    expect(await peer.settleDown()).toMatchObject([
      { kind: 'attach', handle: 0 },
      { kind: 'detach', closed: false },
      { kind: 'attach', handle: 0 },
      { kind: 'detach', closed: true },
    ]);
  });

  test('a session can end and begin again in one read', async () => {
    const peer = await (await startServer()).client({ channel_max: 0 });
    await peer.consumer('q');
    peer.write(frame('end'), beginFrame(0));
    expect(kinds(await peer.settleDown())).toEqual(['end', 'begin']);
  });

  test('the reply carries the termini and settle modes, and only the filters that apply', async () => {
    const peer = await (await startServer()).client();
    const filter = { ...selector('n > 1'), other: types.wrap_described('x', 'example:filter') };
    const fields = { target: target({ address: 'me' }), snd_settle_mode: 0 };
    const { reply } = await peer.consumer({ address: 'q', filter, capabilities: 'queue' }, 0, fields);
    expect(reply).toMatchObject({ role: false, snd_settle_mode: 0, initial_delivery_count: 0 });
    expect([reply.source.address, reply.target.address]).toEqual(['q', 'me']);
    expect(Object.keys(reply.source.filter)).toEqual(['jms-selector']);
    expect(reply.source.filter['jms-selector']).toMatchObject({
      value: 'n > 1',
      descriptor: { value: 0x468c00000004 },
    });
  });

  test.each([
    ['a bad selector', { source: source({ address: 'q', filter: selector('n >') }) }, 'amqp:invalid-field'],
    [
      'a selector that is no string',
      { source: source({ address: 'q', filter: selector(7) }) },
      'amqp:invalid-field',
    ],
    ['no address', { source: source({}) }, 'amqp:invalid-field'],
    ['a null source and no subscription', { source: types.Null() }, 'amqp:not-found'],
    ['an unknown temporary queue', { source: source({ address: 'temp-queue://x' }) }, 'amqp:not-found'],
    ['a sender with no target', { role: false }, 'amqp:invalid-field'],
  ])('%s refuses the link alone', async (_, fields, condition) => {
    const peer = await (await startServer()).client();
    const { reply } = await peer.attach({ role: true, ...fields });
    expect([reply.source, reply.target]).toEqual([null, null]);
    expect((await peer.next('detach')).error.condition).toBe(condition);
    await peer.publish('q', ['still open']);
  });

  test('a link past the limit is refused until another has gone', async () => {
    const peer = await (await startServer({ limits: { linksPerConnection: 2 } })).client();
    const first = await peer.producer('q');
    await peer.consumer('q');
    const refused = await peer.producer('q');
    expect((await peer.next('detach')).error.condition).toBe('amqp:resource-limit-exceeded');
    peer.send('detach', { handle: refused.handle, closed: true });
    await peer.detach(first);
    await peer.publish('q', ['x']);
  });
});

describe('addresses', () => {
  test('a bare name is a queue, unless the topic capability is given', async () => {
    const peer = await (await startServer()).client();
    await peer.consumer({ address: 'a', capabilities: ['topic'] }, 5);
    await peer.publish('a', ['to the queue']);
    await peer.transfer(await peer.producer('topic://a'), message('to the topic'), { settled: true });
    expect(bodies(await peer.receive(1))).toEqual(['to the topic']);
    expect(bodies(await peer.takeAll('queue://a'))).toEqual(['to the queue']);
  });

  test("a dynamic source is a temporary queue that takes others' replies until its link ends", async () => {
    const server = await startServer();
    const [peer, other] = [await server.client(), await server.client()];
    const link = await peer.consumer({ dynamic: true }, 2);
    const { address } = link.reply.source;
    expect(address).toMatch(/^temp-queue:\/\//);
    await other.publish(address, ['plain']);
    await other.publish(`queue://${address}`, ['as Qpid JMS spells it']);
    expect(await peer.receive(2)).toHaveLength(2);
    await peer.detach(link);
    await other.producer(address);
    expect((await other.next('detach')).error.condition).toBe('amqp:not-found');
  });

  test('closing a dynamic target deletes its temporary topic, and ends its consumers', async () => {
    const peer = await (await startServer()).client();
    const owner = await peer.producer({ dynamic: true, capabilities: 'temporary-topic' });
    expect(owner.reply.target.address).toMatch(/^temp-topic:\/\//);
    await peer.consumer(owner.reply.target.address, 1);
    expect((await peer.detach(owner)).error.condition).toBe('amqp:resource-deleted');
    expect((await peer.next('detach')).handle).toBe(owner.reply.handle);
  });
});

describe('durable subscriptions', () => {
  test('the attach is answered once the subscription is stored, and later frames wait their turn', async () => {
    const server = await startServer();
    const [peer, other] = [await server.client(), await server.client()];
    server.store.holdWrites();
    peer.write(frame('attach', { name: 's', handle: 0, role: true, source: source(DURABLE) }), beginFrame(1));
    await other.settleDown();
    expect(peer.frames).toEqual([]);
    server.store.releaseWrites();
    expect(kinds(await peer.settleDown())).toEqual(['attach', 'begin']);
  });

  test('a detach keeps it, a null source resumes it, and a close deletes it', async () => {
    const peer = await (await startServer()).client();
    await peer.detach(
      await peer.consumer({ ...DURABLE, filter: selector('TRUE') }, 0, { name: 'a|b' }),
      false,
    );
    await peer.publish('topic://t', ['kept']);
    const link = await peer.attach({ name: 'a|b', role: true });
    expect(link.reply.source.address).toBe('topic://t');
    expect(link.reply.source.filter['jms-selector'].value).toBe('TRUE');
    peer.flow(link, 1);
    expect(bodies(await peer.receive(1))).toEqual(['kept']);
    expect((await peer.detach(link)).error).toBeFalsy();
    await peer.attach({ name: 'a|b', role: true });
    expect((await peer.next('detach')).error.condition).toBe('amqp:not-found');
  });

  test('a shared one is split among its links, and cannot be deleted while in use', async () => {
    const server = await startServer();
    const peers = [await server.client({ container_id: 'a' }), await server.client({ container_id: 'b' })];
    const shared = { ...DURABLE, capabilities: ['shared', 'global'] };
    await peers[0].consumer(shared, 1, { name: 's|global' });
    await peers[1].consumer(shared, 1, { name: 's|global2' });
    await (await server.client()).publish('topic://t', [1, 2]);
    expect(bodies([...(await peers[0].receive(1)), ...(await peers[1].receive(1))]).sort()).toEqual([1, 2]);
    const lookup = await peers[0].attach({
      name: 's|global',
      role: true,
      desired_capabilities: ['shared', 'global'],
    });
    expect((await peers[0].detach(lookup)).error.condition).toBe('amqp:resource-locked');
  });
});
