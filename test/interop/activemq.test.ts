// karere/client against ActiveMQ Classic.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { acknowledgingSuite } from '../client/acknowledging-suite.ts';
import { coded, connected } from '../client/fixture.ts';
import { messagingSuite } from '../client/messaging-suite.ts';
import { runTool } from './foreign-suite.ts';

const PROJECT = join(import.meta.dirname, 'activemq');

// These bounds only end a hang.
vi.setConfig({ testTimeout: 120_000, hookTimeout: 600_000 });

let classic: ChildProcessWithoutNullStreams | undefined;
let url: string;

beforeAll(async () => {
  const { failure } = await runTool('mvn', [
    '--batch-mode',
    '--quiet',
    '-f',
    PROJECT,
    'dependency:build-classpath',
  ]);
  if (failure) throw new Error(failure);
  const classpath = readFileSync(join(PROJECT, 'target/classpath.txt'), 'utf8');
  const flags = [
    '-XX:TieredStopAtLevel=1',
    '-XX:+UseSerialGC',
    '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  ];
  classic = spawn('java', [...flags, '-cp', classpath, '../Classic.java'], { cwd: join(PROJECT, 'target') });
  const log = text(classic.stderr);
  for await (url of createInterface({ input: classic.stdout })) return;
  throw new Error(`ActiveMQ did not start:\n${await log}`);
});
afterAll(() => void classic?.kill('SIGKILL'));

messagingSuite(() => url);
// ActiveMQ counts a failure that is reported over AMQP only for as long as the link lasts.
acknowledgingSuite(() => url, { keepsFlags: false });

test('a shared subscription, which ActiveMQ lacks, is refused', async () => {
  const session = (await connected(url)).createSession();
  await expect(
    session.createConsumer('topic://t', { subscription: 's', shared: true }),
  ).rejects.toMatchObject(coded('NOT_SUPPORTED'));
});
