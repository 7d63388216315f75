import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type BrokerProcess, startBroker } from '../test/support/broker-process.ts';
import { runExample } from '../test/support/commands.ts';

let broker: BrokerProcess;
beforeAll(async () => {
  broker = await startBroker();
});
afterAll(() => broker?.dispose());

test('the README shows what its commands print, also across a restart', async () => {
  const readme = readFileSync(new URL('../README.md', import.meta.url), 'utf8');
  const commands = [...readme.matchAll(/^node examples\/(\S+) +# (.*)$/gm)];
  expect(commands.map(([, file]) => file)).toEqual(['send.js', 'receive.js']);
  for (const [, file, printed] of commands) {
    expect(await runExample(broker.url(), file)).toMatchObject({ status: 0, stdout: `${printed}\n` });
    await broker.restart();
  }
});

test('a received message is gone', async () => {
  for (const text of ['first', 'second']) await runExample(broker.url(), 'send.js', 'pair', text);
  for (const text of ['first', 'second']) {
    expect((await runExample(broker.url(), 'receive.js', 'pair')).stdout).toBe(
      `Received from pair: ${text}\n`,
    );
  }
});

test.each([
  ['durable-subscription.js', 'While away: Tekapo is at -3 °C\n'],
  ['request-reply.js', 'Reply to request-1: KIA ORA\n'],
])('%s prints its result', async (file, stdout) => {
  expect(await runExample(broker.url(), file)).toEqual({ status: 0, stdout, stderr: '' });
});

test('a refusal ends an example with its reason', async () => {
  const result = await runExample(broker.url(), 'send.js', 'a.>.b');
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('has segments after') });
});
