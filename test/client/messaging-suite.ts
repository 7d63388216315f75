// What the client does with any broker, by any way of reaching it.
import { expect, test } from 'vitest';
import { connect, typed } from '../../packages/karere/src/client.ts';
import { coded, connected, filled, flagged, gate, next, remaining, take, unique } from './fixture.ts';

export function messagingSuite(url: () => string): void {
  test('each kind of body arrives as it was sent', async () => {
    const { session, queue, producer } = await filled(url(), 'auto', []);
    const bytes = Buffer.of(0, 255, 1);
    const map = { text: 'kia ora', count: 7, ratio: 0.5, big: 2n ** 62n, yes: true, nothing: null, bytes };
    const large = Buffer.alloc(1_000_000, 'large');
    for (const body of ['mānuka 🐝', '', bytes, map, ['a', 1, false], typed('object', bytes), null, large])
      await producer.send(body);
    const messages = await take(await session.createConsumer(queue), 8);
    expect(large.equals(messages.pop()?.body as Buffer)).toBe(true);
    expect(messages.map(({ kind, body }) => [kind, body])).toEqual([
      ['text', 'mānuka 🐝'],
      ['text', ''],
      ['bytes', bytes],
      ['map', map],
      ['stream', ['a', 1, false]],
      ['object', bytes],
      ['none', null],
    ]);
  });

  test('headers and typed properties arrive', async () => {
    const { session, queue, producer } = await filled(url(), 'auto', []);
    const properties = {
      byte: typed('byte', -8),
      short: typed('short', 300),
      int: 70_000,
      long: -5n,
      float: typed('float', 1.5),
      double: 0.1,
      boolean: false,
      string: 'x',
    };
    const headers = {
      correlationId: 'c-1',
      type: 'order',
      contentType: 'text/plain',
      group: 'g',
      groupSequence: 3,
      priority: 7,
      persistent: false,
    };
    const id = await producer.send('a', {
      ...headers,
      properties,
      replyTo: 'topic://answers',
      timeToLive: 3_600_000,
    });
    const message = await next(await session.createConsumer(queue));
    expect(message).toMatchObject({
      ...headers,
      id,
      destination: `queue://${queue}`,
      replyTo: 'topic://answers',
      redelivered: false,
      deliveryCount: 1,
    });
    expect(Number(message.expiresAt) - Number(message.timestamp)).toBe(3_600_000);
    expect(message.properties).toMatchObject({ ...properties, byte: -8, short: 300, float: 1.5 });
    for (const name of Object.keys(properties)) expect(message.propertyType(name)).toBe(name);
  });

  test('a later change to a buffer reaches no message', async () => {
    const { session } = await filled(url(), 'auto', []);
    const topic = `topic://${unique()}`;
    const consumers = [await session.createConsumer(topic), await session.createConsumer(topic)];
    const bytes = Buffer.from('same');
    const sent = Promise.all([session.send(topic, bytes), session.send(topic, { bytes })]);
    bytes.fill(0);
    await sent;
    for (const consumer of consumers) {
      const [plain, map] = await take(consumer, 2);
      const received = [plain.body as Buffer, (map.body as { bytes: Buffer }).bytes];
      expect(received.map(String)).toEqual(['same', 'same']);
      for (const buffer of received) buffer.fill(0);
    }
  });

  test('sends that are not awaited keep their order, and a close waits for them', async () => {
    const { connection, queue, producer } = await filled(url(), 'auto', []);
    const bodies = Array.from({ length: 3000 }, (_, index) => String(index));
    const sent = Promise.all(bodies.map((body) => producer.send(body)));
    await connection.close();
    expect(new Set(await sent).size).toBe(bodies.length);
    expect(await remaining(url(), queue)).toEqual(bodies);
  });

  test.each([0, 100])(
    'receive ends at its timeout or its signal, and loses nothing (prefetch %i)',
    async (prefetch) => {
      const { session, queue, producer } = await filled(url(), 'auto', []);
      const consumer = await session.createConsumer(queue, { prefetch });
      expect(await consumer.receive({ timeout: 0 })).toBeUndefined();
      expect(await consumer.receive({ timeout: 5 })).toBeUndefined();
      await expect(consumer.receive({ signal: AbortSignal.timeout(5) })).rejects.toMatchObject({
        name: 'TimeoutError',
      });
      await producer.send('a');
      expect(flagged(await take(consumer, 1))).toEqual(['a']);
      const waiting = consumer.receive();
      await consumer.close();
      expect(await waiting).toBeUndefined();
      await expect(consumer.receive()).rejects.toMatchObject(coded('CLOSED'));
    },
  );

  test('a stopped connection hands over nothing until it is started', async () => {
    const { connection, session, queue, producer } = await filled(url(), 'auto', []);
    const consumer = await session.createConsumer(queue);
    connection.stop();
    await producer.send('a');
    expect(await consumer.receive({ timeout: 50 })).toBeUndefined();
    const waiting = consumer.receive();
    connection.start();
    expect((await waiting)?.body).toBe('a');
  });

  test('a selector picks messages, and a browser leaves them', async () => {
    const { session, queue, producer } = await filled(url(), 'auto', []);
    await Promise.all(Array.from({ length: 150 }, (_, n) => producer.send(String(n), { properties: { n } })));
    const browsed = async (selector?: string) => {
      const bodies = [];
      for await (const message of session.browse(queue, { selector })) bodies.push(message.body);
      return bodies;
    };
    expect(await browsed('n < 2')).toEqual(['0', '1']);
    expect(await browsed()).toHaveLength(150);
    expect(flagged(await take(await session.createConsumer(queue, { selector: 'n > 147' }), 2))).toEqual([
      '148',
      '149',
    ]);
    await expect(session.createConsumer(queue, { selector: 'n >' })).rejects.toMatchObject(
      coded('INVALID_SELECTOR'),
    );
  });

  test('a topic reaches each subscriber, except a no-local one of the sender', async () => {
    const [own, other] = [(await connected(url())).createSession(), (await connected(url())).createSession()];
    const topic = `topic://${unique()}`;
    const [local, noLocal] = [
      await own.createConsumer(topic),
      await own.createConsumer(topic, { noLocal: true }),
    ];
    await own.send(topic, 'own');
    await other.send(topic, 'other');
    expect(flagged(await take(local, 2))).toEqual(['own', 'other']);
    expect(flagged(await take(noLocal, 1))).toEqual(['other']);
  });

  test('a durable subscription collects while it is away, until it is deleted', async () => {
    const [topic, clientId] = [`topic://${unique()}`, unique('client')];
    const options = { subscription: 'audit', durable: true };
    const first = await connected(url(), { clientId });
    await first.createSession().createConsumer(topic, options);
    await expect(connect(url(), { clientId })).rejects.toMatchObject(coded('CLIENT_ID_IN_USE'));
    await first.close();
    await (await connected(url())).createSession().send(topic, 'away');

    const session = (await connected(url(), { clientId })).createSession();
    const consumer = await session.createConsumer(topic, options);
    expect((await next(consumer)).body).toBe('away');
    await expect(session.createConsumer(topic, options)).rejects.toMatchObject(coded('SUBSCRIPTION_IN_USE'));
    await expect(session.unsubscribe('audit')).rejects.toMatchObject(coded('SUBSCRIPTION_IN_USE'));
    await consumer.close();
    await session.unsubscribe('audit');
    await expect(session.unsubscribe('audit')).rejects.toMatchObject(coded('NOT_FOUND'));
  });

  test.each(['createTemporaryQueue', 'createTemporaryTopic'] as const)(
    '%s gives an address that others can send to',
    async (method) => {
      const connection = await connected(url());
      const temporary = await connection[method]();
      const consumer = await connection.createSession().createConsumer(temporary);
      await (await connected(url())).createSession().send(temporary.uri, 'hello');
      expect(await next(consumer)).toMatchObject({ body: 'hello', destination: temporary.uri });
    },
  );

  test('a requestor matches replies that come in any order, and times out', async () => {
    const { session, queue } = await filled(url(), 'auto', []);
    const requestor = await (await connected(url())).createRequestor(queue);
    const replies = Promise.all(['a', 'b', 'c'].map((body) => requestor.request(body)));
    for (const request of (await take(await session.createConsumer(queue), 3)).reverse())
      await request.reply(`re: ${request.body}`);
    expect(flagged(await replies)).toEqual(['re: a', 're: b', 're: c']);
    await expect(requestor.request('d', { timeout: 20 })).rejects.toMatchObject(coded('TIMEOUT'));
    const unanswered = expect(requestor.request('e')).rejects.toMatchObject(coded('CLOSED'));
    await requestor.close();
    await unanswered;
  });

  test('a pool runs as many workers as it may, and no more', async () => {
    const bodies = Array.from({ length: 40 }, (_, index) => String(index));
    const { session, queue } = await filled(url(), 'auto', bodies);
    const consumer = await session.createConsumer(queue, { prefetch: 2 });
    const [full, filledUp] = gate();
    const stop = new AbortController();
    const done: unknown[] = [];
    let [running, most] = [0, 0];
    const work = async ({ body }) => {
      most = Math.max(most, ++running);
      if (running === 4) filledUp();
      await full;
      await new Promise(setImmediate);
      running--;
      if (done.push(body) === bodies.length) stop.abort();
    };
    await consumer.listen(work, { concurrency: 4, signal: stop.signal });
    expect([most, done.toSorted()]).toEqual([4, bodies.toSorted()]);
    await session.close();
    expect(await remaining(url(), queue)).toEqual([]);
  });
}
