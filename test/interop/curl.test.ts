import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type BrokerProcess, startBroker } from '../support/broker-process.ts';
import { ROOT, run, temporaryFolder } from '../support/commands.ts';

let broker: BrokerProcess;
beforeAll(async () => {
  broker = await startBroker({ listen: ['http://127.0.0.1:0'] });
}, 120_000);
afterAll(() => broker?.dispose());

const SLOW = { timeout: 120_000 };

/** Runs a script in which `curl` is quiet and `$API` is the broker's. */
async function shell(script: string, cwd = temporaryFolder()): Promise<string> {
  const start = `curl() { command curl -sS --noproxy '*' "$@"; }; API=${broker.url('http')}/api`;
  const { status, stdout, stderr } = await run(['bash', '-ec', `${start}\n${script}`], { cwd });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return stdout;
}

test('the commands in the manual print what it says', SLOW, async () => {
  const page = readFileSync(join(ROOT, 'docs/http.md'), 'utf8');
  const blocks = [...page.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block.replace(/^API=.*\n/, ''));
  expect(blocks).not.toHaveLength(0);
  for (const block of blocks) {
    const printed = [...block.matchAll(/ # (.*)/g)].map(([, text]) => text);
    expect((await shell(block.replaceAll(/ # .*/g, '; echo'))).trim().split('\n')).toEqual(printed);
  }
});

test.each([
  [`-d hello`, 'hello', 'text/plain; charset=utf-8'],
  [`-d '{"a":"b&c=d"}'`, '{"a":"b&c=d"}', 'application/json'],
  [`-d 'body=hello&k=v'`, 'hello', 'text/plain; charset=utf-8', 'v'],
  [`--data-urlencode 'body=a&b 🐦' -d k=v`, 'a&b 🐦', 'text/plain; charset=utf-8', 'v'],
  [`--json '{ "a": 1 }'`, '{ "a": 1 }', 'application/json'],
  [`-u admin:admin -H 'Content-Type: text/xml' -d '<a/>'`, '<a/>', 'text/xml'],
  [`--http1.0 -d old`, 'old', 'text/plain; charset=utf-8'],
  [`--http2 -d new`, 'new', 'text/plain; charset=utf-8'],
])('curl %s sends what its user meant', SLOW, async (options, body, type, property = '') => {
  const script = `curl ${options} "$API/message/meant?type=queue"
    curl -X DELETE -w '|%{content_type}|%header{k}' "$API/message?destination=queue://meant&readTimeout=0"`;
  expect(await shell(script)).toBe(`Message sent${body}|${type}|${property}`);
});

test('a script finds the headers as ActiveMQ spells them', SLOW, async () => {
  const script = `curl -i -d a "$API/message/spelled?type=queue&orderID=7"
    curl -i -H "selector: orderID = 7" "$API/message/spelled?type=queue&readTimeout=0"`;
  expect(await shell(script)).toMatch(
    /\nmessageID: (\S+)\r.*\ndestination: queue:\/\/spelled\r\nid: \1\r.*\norderID: 7\r/s,
  );
});

test.each(['', `-H 'Transfer-Encoding: chunked'`])(
  'a file of 100 MiB comes back unchanged (%s)',
  SLOW,
  async (option) => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, 'in'), Buffer.alloc(100 * 2 ** 20, randomBytes(65_537)));
    const script = `curl ${option} -H 'Content-Type: image/png' --data-binary @in "$API/message/file?type=queue"
    curl -o out -w ' %{content_type} ' "$API/message/file?type=queue"
    cmp in out
    echo >> in
    curl ${option} -o out -w '%{http_code}' --data-binary @in "$API/message/file?type=queue"`;
    expect(await shell(script, folder)).toBe('Message sent image/png 413');
  },
);

test('a poll that curl gives up on consumes nothing', SLOW, async () => {
  const script = `curl --max-time 0.5 "$API/message/left?type=queue" 2>/dev/null || echo $?
    curl -d kept "$API/message/left?type=queue"
    curl "$API/message/left?type=queue"`;
  expect(await shell(script)).toBe('28\nMessage sentkept');
});

test('curl -N follows a topic', SLOW, async () => {
  const script = `exec 3< <(exec curl -sN --noproxy '*' "$API/events/news")
    read -r comment <&3
    curl -o sent -d $'two\\nlines' "$API/message/news"
    grep -m1 '^data:' <&3
    kill $!`;
  expect(JSON.parse((await shell(script)).slice('data:'.length))).toMatchObject({ body: 'two\nlines' });
});
