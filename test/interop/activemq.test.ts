// karere/client against ActiveMQ Classic.
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { acknowledgingSuite } from '../client/acknowledging-suite.ts';
import { coded, connected } from '../client/fixture.ts';
import { messagingSuite } from '../client/messaging-suite.ts';
import { CLASSIC_PROJECT, type Classic, javaFlags, startClassic } from './java.ts';

// These bounds only end a hang.
vi.setConfig({ testTimeout: 120_000, hookTimeout: 600_000 });

let classic: Classic | undefined;
let url: string;

beforeAll(async () => {
  classic = await startClassic(await javaFlags(CLASSIC_PROJECT), 'amqp://127.0.0.1:0');
  url = classic.url;
});
afterAll(() => classic?.kill());

messagingSuite(() => url);
// ActiveMQ counts a failure that is reported over AMQP only for as long as the link lasts.
acknowledgingSuite(() => url, { keepsFlags: false });

test('a shared subscription, which ActiveMQ lacks, is refused', async () => {
  const session = (await connected(url)).createSession();
  await expect(
    session.createConsumer('topic://t', { subscription: 's', shared: true }),
  ).rejects.toMatchObject(coded('NOT_SUPPORTED'));
});
