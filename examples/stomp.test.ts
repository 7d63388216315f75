import { expect, test } from 'vitest';
import { ownBroker } from '../test/support/amqp-fixture.ts';
import { runExample } from '../test/support/commands.ts';

test('stomp.js makes the order at its second delivery', async () => {
  const broker = await ownBroker({ listen: ['ws://127.0.0.1:0'] });
  const result = { status: 0, stdout: 'Could not make a flat white yet\nMade a flat white\n', stderr: '' };
  expect(await runExample(broker.url('ws'), 'stomp.js')).toEqual(result);
});
