import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { ownBroker, range } from '../support/amqp-fixture.ts';
import { ROOT, run } from '../support/commands.ts';
import { freePorts } from '../support/peers/ways.ts';
import { javaFlags } from './java.ts';

const EXAMPLE = join(ROOT, 'examples', 'java');

test('Receiver prints what Sender sent before a crash, and then what it sends later', async () => {
  // The oldest client that is tested.
  const flags = await javaFlags(EXAMPLE, '-Dactivemq.version=5.15.11');
  const broker = await ownBroker({ listen: freePorts(['openwire']) });
  const env = { ...process.env, OPENWIRE_URL: `tcp://127.0.0.1:${broker.port('openwire')}` };
  async function send() {
    const result = await run(['java', ...flags, 'Sender.java'], { cwd: EXAMPLE, env });
    expect(result).toEqual({ status: 0, stdout: 'Messages sent.\n', stderr: '' });
  }
  await send();
  await broker.kill();
  await broker.restart();

  const receiver = spawn('java', [...flags, 'Receiver.java'], {
    cwd: EXAMPLE,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void receiver.kill('SIGKILL'));
  const lines = createInterface({ input: receiver.stdout })[Symbol.asyncIterator]();
  async function expectGreetings() {
    for (const number of range(100)) expect((await lines.next()).value).toBe(`Received: Hello ${number}`);
  }
  await expectGreetings();
  await send();
  await expectGreetings();
}, 600_000);
