import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownBroker } from '../test/support/amqp-fixture.ts';
import { run } from '../test/support/commands.ts';

test('http-worker.js retries the job that fails', async () => {
  const broker = await ownBroker({ listen: ['http://127.0.0.1:0'] });
  const env = { ...process.env, HTTP_URL: broker.url('http') };
  expect(await run([process.execPath, join(import.meta.dirname, 'http-worker.js')], { env })).toEqual({
    status: 0,
    stdout:
      'Done: resize kea.png (attempt 1)\nFailed: resize tui.png (attempt 1)\nDone: resize tui.png (attempt 2)\n',
    stderr: '',
  });
});
