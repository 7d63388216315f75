import { expect, test } from 'vitest';
import { ownBroker } from '../test/support/amqp-fixture.ts';
import { runExample } from '../test/support/commands.ts';

test('mqtt.js prints the reading that was missed', async () => {
  const broker = await ownBroker({ listen: ['mqtt://127.0.0.1:0'] });
  const result = { status: 0, stdout: 'While away: weather/tekapo/temperature is -3 °C\n', stderr: '' };
  expect(await runExample(broker.url('mqtt'), 'mqtt.js')).toEqual(result);
});
