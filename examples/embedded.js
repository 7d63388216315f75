// A test with a real broker of its own: node examples/embedded.js
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startBroker } from 'karere';
import { connect } from 'karere/client';

test('a job that keeps failing becomes a dead letter', async (context) => {
  const broker = await startBroker({ policies: [{ queue: 'jobs', redelivery: { max: 2 } }] });
  // Any AMQP client could use `broker.url()` instead.
  const connection = await connect(broker.url('vm'));
  context.after(() => connection.close().then(broker.stop));

  const session = connection.createSession();
  await session.send('jobs', 'resize kea.png');
  const attempts = [];
  const jobs = await session.createConsumer('jobs');
  jobs.listen(() => Promise.reject(new Error('out of ink')), {
    onError: (_error, job) => attempts.push(job.deliveryCount),
  });

  const dead = await (await session.createConsumer('ActiveMQ.DLQ')).receive();
  assert.equal(dead.body, 'resize kea.png');
  assert.deepEqual(attempts, [1, 2, 3]);
});
