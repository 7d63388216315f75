import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type BrokerProcess, startBroker } from '../support/broker-process.ts';
import { askingFor, brokerTls, fixture } from '../support/certificates.ts';
import { login, OWN_RULES, usersNamed } from '../support/security.ts';
import { PYTHON, runTool } from './foreign-suite.ts';

const [CA, CERT, KEY] = ['server-ca.pem', 'ann.pem', 'ann.key'].map(fixture);
const { password } = login('bob');

let broker: BrokerProcess;
beforeAll(async () => {
  const users = [...usersNamed('bob'), { name: 'ann', certificateOnly: true }];
  const config = { users, access: OWN_RULES, tls: { ...brokerTls(), ...askingFor('optional') } };
  broker = await startBroker({
    config,
    listen: ['amqps', 'mqtts', 'https'].map((scheme) => `${scheme}://127.0.0.1:0`),
  });
});
afterAll(() => broker?.dispose());

async function curl(path: string, ...args: string[]): Promise<string> {
  const url = `${broker.url('https')}/api/message/${path}?type=queue&readTimeout=0`;
  const { stdout, failure } = await runTool('curl', [
    '-sS',
    '--noproxy',
    '*',
    '--cacert',
    CA,
    '-w',
    ' %{http_code}',
    ...args,
    url,
  ]);
  return failure ?? stdout;
}

test('Qpid Proton logs in with SASL EXTERNAL, and is refused what the rules do not grant', async () => {
  const script = join(import.meta.dirname, 'proton', 'external.py');
  expect(await runTool(PYTHON, [script, `amqps://localhost:${broker.port('amqps')}`, CA, CERT, KEY])).toEqual(
    {
      stdout: 'EXTERNAL\namqp:unauthorized-access\n',
    },
  );
  expect(await curl('own.ann.proton', '--cert', CERT, '--key', KEY)).toBe('hello 200');
});

test('mosquitto_pub logs in with a certificate or a password, and curl reads what it sent', async () => {
  const common = [
    '-h',
    '127.0.0.1',
    '-p',
    `${broker.port('mqtts')}`,
    '--cafile',
    CA,
    '-q',
    '1',
    '-m',
    'hello',
  ];
  const publish = (user, ...args) =>
    runTool('mosquitto_pub', [...common, '-t', `$queue/own/${user}/mqtt`, ...args]);
  expect(await publish('ann', '--cert', CERT, '--key', KEY)).toEqual({ stdout: '' });
  expect(await publish('bob', '-u', 'bob', '-P', password)).toEqual({ stdout: '' });
  expect((await publish('bob', '-u', 'bob', '-P', 'wrong')).failure).toMatch(/bad user name or password/i);

  expect(await curl('own.ann.mqtt')).toMatch(/ 401$/);
  expect(await curl('own.ann.mqtt', '-u', `bob:${password}`)).toMatch(/ 403$/);
  expect(await curl('own.bob.mqtt', '--anyauth', '-u', `bob:${password}`)).toBe('hello 200');
  expect(await curl('own.ann.mqtt', '--cert', CERT, '--key', KEY)).toBe('hello 200');
});
