import { Destination } from '@karere/core';
import { describe, expect, test } from 'vitest';
import { accepted, bytesMessage, frame, message, UINT_MAX } from './frames.ts';
import { bodies, kinds, numbers, startServer } from './server.ts';

const KIB = 1024;
const limited = (policy) => [{ pattern: new Destination('queue', 'limited'), policy }];

describe('confirmations', () => {
  test('neighbours with different outcomes each get their own, and equal ones share a range', async () => {
    const peer = await (await startServer()).client();
    const relay = await peer.producer({});
    const addresses = ['q', undefined, undefined, 'q', 'q', 'q', 'a,,b', 'q'];
    peer.write(...addresses.map((to) => peer.transferFrame(relay, message('x', { to }))));
    const outcomes = (await peer.outcomes(8)).sort((a, b) => a.id - b.id);
    expect(outcomes.map(({ outcome }) => outcome)).toEqual(
      addresses.map((to) => (to === 'q' ? 'accepted' : 'rejected')),
    );
    expect(outcomes[3]).toMatchObject({ first: 3, last: 5, settled: true, role: true });
    expect(outcomes[6].error.description).toContain('name is empty');
  });

  test('a durable send is confirmed only after the sync, and before the reply to a detach', async () => {
    const server = await startServer();
    const peer = await server.client();
    const link = await peer.producer('q');
    server.store.holdWrites();
    await peer.transfer(link, message('x', { durable: true }));
    expect(await peer.settleDown()).toEqual([]);
    peer.send('detach', { handle: link.handle, closed: true });
    await (await server.client()).settleDown();
    server.store.releaseWrites();
    await peer.next('disposition');
    await peer.next('detach');
  });

  test('a pre-settled send gets no disposition, and its refusal ends the link', async () => {
    const peer = await (await startServer()).client();
    const relay = await peer.producer({}, { snd_settle_mode: 1 });
    await peer.transfer(relay, message('kept', { to: 'q' }), { settled: true });
    await peer.transfer(relay, message('x', { to: 'temp-queue://gone' }), { settled: true });
    expect((await peer.next('detach')).error.condition).toBe('amqp:not-found');
    expect(bodies(await peer.takeAll('q'))).toEqual(['kept']);
  });

  test('an unknown message format is rejected', async () => {
    const peer = await (await startServer()).client();
    await peer.transfer(await peer.producer('q'), message('x'), { message_format: 0x80013700 });
    expect((await peer.next('disposition')).error.description).toContain('format');
  });

  test('delivery ids and counts wrap at 2^32', async () => {
    const peer = await (await startServer()).client({}, { next_outgoing_id: UINT_MAX - 1 });
    const link = await peer.producer('q', { initial_delivery_count: UINT_MAX - 2 });
    for (const body of numbers(100)) await peer.transfer(link, message(body));
    expect((await peer.outcomes(100)).map(({ id }) => id)).toEqual([UINT_MAX - 1, UINT_MAX, ...numbers(98)]);
    peer.write(peer.flowFrame({ handle: link.handle, delivery_count: link.count, echo: true }));
    await peer.settleDown();
    expect(peer.flows.at(-1)).toMatchObject({ next_incoming_id: 98, delivery_count: 97 });
  });
});

describe('transfers', () => {
  test('a message of 5,000 frames arrives whole', async () => {
    const peer = await (await startServer()).client();
    const payload = bytesMessage(50_000);
    await peer.transfer(await peer.producer('q'), payload, {}, 10);
    await peer.outcomes(1);
    expect((await peer.takeAll('q'))[0].payload.equals(payload)).toBe(true);
  });

  test('the frames of two links may alternate', async () => {
    const peer = await (await startServer()).client();
    const links = [await peer.producer('q'), await peer.producer('q')];
    const payloads = [message('first'), message('second')];
    peer.write(
      ...links.map((link, i) => peer.transferFrame(link, payloads[i].subarray(0, 9), { more: true })),
    );
    peer.write(...links.map((link, i) => peer.continuation(link, payloads[i].subarray(9))));
    await peer.outcomes(2);
    expect(bodies(await peer.takeAll('q'))).toEqual(['first', 'second']);
  });

  test('an aborted delivery is discarded, even if its bytes make a message', async () => {
    const peer = await (await startServer()).client();
    const link = await peer.producer('q');
    for (const _ of numbers(100)) {
      await peer.until(() => peer.creditOf(link) > 0);
      peer.write(
        peer.transferFrame(link, message('no'), { more: true }),
        peer.continuation(link, undefined, { aborted: true }),
      );
    }
    await peer.transfer(link, message('no'), { aborted: true });
    await peer.transfer(link, message('yes'));
    expect(await peer.outcomes(1)).toMatchObject([{ id: 101, outcome: 'accepted' }]);
    expect(bodies(await peer.takeAll('q'))).toEqual(['yes']);
  });

  test('a resumed delivery, which no link here remembers, makes no message', async () => {
    const peer = await (await startServer()).client();
    const link = await peer.producer('q');
    peer.write(peer.transferFrame(link, undefined, { resume: true, settled: true }));
    expect(await peer.takeAll('q')).toEqual([]);
  });

  test('a transfer on a refused link takes no effect', async () => {
    const peer = await (await startServer()).client();
    const link = await peer.producer('orders.*');
    expect(link.reply.target).toBeNull();
    expect(await peer.next('detach')).toMatchObject({
      closed: true,
      error: { condition: 'amqp:invalid-field' },
    });
    peer.write(
      peer.transferFrame(link, message('x', { to: 'orders.a' })),
      frame('detach', { handle: link.handle }),
    );
    expect(await peer.settleDown()).toEqual([]);
    expect(await peer.takeAll('orders.>')).toEqual([]);
  });
});

describe('flow control', () => {
  test('small messages get credit for 1,000 in flight', async () => {
    const server = await startServer();
    const peer = await server.client();
    const link = await peer.producer('q');
    server.store.holdWrites();
    for (const _ of numbers(1500)) await peer.transfer(link, bytesMessage(KIB, { durable: true }));
    server.store.releaseWrites();
    expect(await peer.outcomes(1500)).toHaveLength(1500);
  });

  test('a transfer beyond the credit ends its link and is not delivered', async () => {
    const server = await startServer({ limits: { waitingSendBytes: 4 * KIB } });
    const peer = await server.client();
    const link = await peer.producer('q');
    await peer.until(() => peer.creditOf(link) === 1);
    server.store.holdWrites();
    peer.write(
      ...['within', 'beyond'].map((body) => peer.transferFrame(link, message(body, { durable: true }))),
    );
    expect((await peer.next('detach')).error.condition).toBe('amqp:link:transfer-limit-exceeded');
    server.store.releaseWrites();
    expect(bodies(await peer.takeAll('q'))).toEqual(['within']);
  });

  test('one send that waits does not stall the 5,000 behind it on the session', async () => {
    const server = await startServer({ policies: limited({ messagesMax: 1 }) });
    const peer = await server.client();
    await peer.publish('limited', ['first']);
    await peer.transfer(await peer.producer('limited'), message('waiting'));
    await peer.publish('other', numbers(5000));
    expect(await peer.settleDown()).toEqual([]);
    const reader = await server.client();
    await reader.consumer('limited', 1, { snd_settle_mode: 1 });
    expect(await peer.outcomes(1)).toMatchObject([{ id: 1, outcome: 'accepted' }]);
  });

  test.each([KIB, 100 * KIB, 900 * KIB])(
    'a connection whose producer of %i bytes is blocked still has its acks read',
    async (size) => {
      const server = await startServer({
        policies: limited({ bytesMax: 1024 * KIB }),
        limits: { waitingSendBytes: 4096 * KIB, sendTimeoutMs: 600_000 },
      });
      const peer = await server.client();
      const link = await peer.producer('limited');
      const payload = bytesMessage(size, { durable: true });
      let sent = 0;
      let confirmed = 0;
      const take = (frames) => {
        for (const { kind, first, last, outcome, more, delivery_id } of frames) {
          if (outcome === 'accepted') confirmed += last - first + 1;
          if (kind === 'transfer' && !more) peer.dispose(delivery_id, accepted());
        }
      };
      do {
        for (; peer.creditOf(link) > 0; sent++) await peer.transfer(link, payload);
        take(await peer.settleDown());
      } while (peer.creditOf(link) > 0);
      expect(sent).toBeGreaterThan(confirmed);
      await peer.consumer('limited', 100_000);
      const total = Math.ceil((10 * 1024 * KIB) / size);
      while (confirmed < total) {
        for (; sent < total && peer.creditOf(link) > 0; sent++) await peer.transfer(link, payload);
        take(await peer.settleDown());
      }
      expect(confirmed).toBe(total);
    },
  );

  test('a congested connection is read again once its sends have found room', async () => {
    const server = await startServer({
      policies: limited({ messagesMax: 1 }),
      limits: { waitingSendBytes: 100 * KIB },
    });
    const peer = await server.client();
    await peer.publish('limited', ['first']);
    await peer.transfer(await peer.producer('limited'), bytesMessage(200 * KIB));
    peer.send('end');
    const reader = await server.client();
    await expect.poll(() => server.core.memory.usedBytes, { timeout: 60_000 }).toBeGreaterThan(200 * KIB);
    await reader.settleDown();
    expect(peer.frames).toEqual([]);
    await reader.consumer('limited', 1, { snd_settle_mode: 1 });
    await peer.until(() => peer.frames.length === 2);
    expect(kinds(peer.frames)).toEqual(['disposition', 'end']);
  });
});
