import { expect, test } from 'vitest';
import { bodiesOf, connectTo, ownBroker } from '../support/amqp-fixture.ts';

async function start() {
  const broker = await ownBroker({
    listen: ['http', 'auto', 'amqp'].map((scheme) => `${scheme}://127.0.0.1:0`),
  });
  // Each request has its own socket, since a restart leaves a kept one dead.
  const call = (path, init = {}, scheme = 'http') =>
    fetch(`http://127.0.0.1:${broker.port(scheme)}${path}`, { ...init, headers: { connection: 'close' } });
  return {
    broker,
    call,
    post: (path, body) => call(path, { method: 'POST', body }),
    batch: async (path) => (await call(`/api/batch/${path}&readTimeout=0`)).json(),
  };
}

test('what was confirmed survives kill -9, and an open lease is redelivered', async () => {
  const { broker, call, post, batch } = await start();
  await batch('t?subscription=s');
  await post(
    '/api/batch/q?type=queue',
    JSON.stringify(['acked', 'leased', 'waiting'].map((body) => ({ body }))),
  );
  await post('/api/message/q?type=queue', 'single');
  await post('/api/message/q?type=queue&JMSDeliveryMode=non-persistent', 'transient');
  const [acked, leased] = await batch('q?type=queue&max=2&lease=600000');
  expect((await post(`${acked.lease}/ack`)).status).toBe(204);

  await broker.kill();
  await broker.restart();
  expect((await post(`${leased.lease}/ack`)).status).toBe(404);
  const first = await call('/api/message/q?type=queue&readTimeout=0');
  expect([await first.text(), first.headers.get('JMSRedelivered')]).toEqual(['leased', 'true']);
  expect(await batch('q?type=queue')).toMatchObject([{ body: 'waiting' }, { body: 'single' }]);
  await post('/api/message/t', 'later');
  expect(await batch('t?subscription=s')).toMatchObject([{ body: 'later' }]);

  expect((await call('/api/subscription/s', { method: 'DELETE' })).status).toBe(204);
  await broker.kill();
  await broker.restart();
  expect((await call('/api/subscription/s', { method: 'DELETE' })).status).toBe(404);
});

test('a lease from one listener is settled on another', async () => {
  const { call, post, batch } = await start();
  await post('/api/message/q?type=queue', 'a');
  const [{ lease }] = await batch('q?type=queue&lease=600000');
  expect((await call(`${lease}/ack`, { method: 'POST' }, 'auto')).status).toBe(204);
});

test('a durable subscription of an AMQP client is the same one over HTTP', async () => {
  const { broker, post, batch } = await start();
  const client = await connectTo(broker, { container_id: 'app' });
  const options = { name: 's', durable: true, selector: "kind = 'kept'" };
  await (await client.receiver('topic://t', options)).detach();
  for (const [kind, body] of [
    ['kept', 'a'],
    ['other', 'x'],
    ['kept', 'b'],
  ])
    await post(`/api/message/t?kind=${kind}`, body);
  expect(await batch('t?clientId=app&subscription=s&max=1')).toMatchObject([{ body: 'a' }]);
  expect(bodiesOf(await client.empty('topic://t', options))).toEqual(['b']);
});

test('SIGTERM ends an event stream, and the broker exits with 0', async () => {
  const { broker, call } = await start();
  const stream = await call('/api/events/t');
  expect(await broker.stop()).toBe(0);
  expect(await stream.text()).toMatch(/^(:\n\n)+$/);
});
