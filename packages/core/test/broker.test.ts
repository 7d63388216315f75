import { expect, test } from 'vitest';
import { errorCodeOf, Harness, policy } from './support/harness.ts';

test('a client id is refused only to a client that asks for it to be unique, and only while it is held', async () => {
  const h = await Harness.start();
  const holders = [h.connect({ clientId: 'c', uniqueClientId: true }), h.connect({ clientId: 'c' })];
  const connectUnique = () => errorCodeOf(() => h.connect({ clientId: 'c', uniqueClientId: true }));
  for (const { connection } of holders) {
    expect(connectUnique()).toBe('CLIENT_ID_IN_USE');
    connection.close('released');
  }
  expect(connectUnique()).toBeUndefined();
});

test('a stop confirms what is in flight, refuses the rest after closing, and leaves no timer', async () => {
  const h = await Harness.start({ policies: [policy('full', { messagesMax: 1, ackTimeoutMs: 5000 })] });
  const client = h.connect();
  client.send('full', ['kept', 'waiting'], { expiresAt: h.clock.time + 9000 });
  client.consume('full');
  await h.settle();
  client.send('q', 'in flight');
  client.closed = () => client.confirmed.push('closed');
  const stopping = h.stop();
  client.send('q', 'late');
  expect(client.refused).toEqual([]);
  await stopping;
  expect(client.confirmed).toEqual(['kept', 'in flight', 'closed']);
  expect(client.refused).toEqual(['waiting:BROKER_STOPPING', 'late:BROKER_STOPPING']);
  expect(h.clock.timers.size).toBe(0);
});

test('a failed write confirms nothing, closes every connection and is reported', async () => {
  const failures = [];
  const h = await Harness.start({ onFailure: (error) => failures.push(error.message) });
  const client = h.connect();
  h.store.failure = new Error('EIO');
  client.send('q', 'a');
  await h.settle();
  expect([client.confirmed, client.closedBy, failures]).toEqual([[], 'BROKER_STOPPING', ['EIO']]);
  expect(errorCodeOf(() => h.connect())).toBe('BROKER_STOPPING');
  await h.stop();
});

test('a completion that throws does not keep other clients from theirs', async () => {
  const h = await Harness.start();
  const [broken, healthy] = [h.connect(), h.connect()];
  broken.confirmed = Object.freeze([]);
  broken.send('q', 'a');
  healthy.send('q', 'b');
  await h.settle();
  expect([healthy.confirmed, h.errors.splice(0).length]).toEqual([['b'], 1]);
});
