import { expect, test } from 'vitest';
import { ownBroker } from '../test/support/amqp-fixture.ts';
import { runExample } from '../test/support/commands.ts';

test('routing.js gives each service each order once', async () => {
  const result = { status: 0, stdout: 'billing: tea, cake\nshipping: tea, cake\n', stderr: '' };
  expect(await runExample((await ownBroker()).url(), 'routing.js')).toEqual(result);
});
