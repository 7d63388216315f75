import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import rhea from 'rhea';
import { describe, expect, test } from 'vitest';
import { Encoder, OPENING_ENCODING, writeOffer } from '../../packages/transport-openwire/src/codec/index.ts';
import { bodiesOf, connectTo, ownBroker } from '../support/amqp-fixture.ts';
import { described, types } from '../support/amqp-links.ts';
import { KARERE_BIN } from '../support/broker-process.ts';
import { latin1 } from '../support/peers/openings.ts';
import { basic } from '../support/peers/peer.ts';
import {
  ALL_SCHEMES,
  ALL_TRANSPORTS,
  ALL_WAYS,
  consumeTexts,
  enter,
  freePorts,
  freshName,
  sharedListeners,
} from '../support/peers/ways.ts';
import { enterAs, expectDenied, login, rules, SECRET, usersNamed } from '../support/security.ts';

const passwd = (input, ...args) =>
  execFileSync(process.execPath, [KARERE_BIN, 'passwd', ...args], { input, encoding: 'utf8', stdio: 'pipe' });
const HASH = passwd(`${login('hashed').password}\r\n`).trim();

const broker = sharedListeners(
  {
    log: { level: 'debug' },
    users: [...usersNamed('ann', 'tūī'), { name: 'hashed', password: HASH }],
  },
  ALL_SCHEMES,
);

const REFUSALS = {
  AMQP: /^connection closed$|SASL layer not enabled/,
  'MQTT 5': /Bad User Name or Password/,
  'MQTT 3.1.1': /Bad username or password/,
  STOMP: /^(The user name or the password is wrong|A login is needed)$/,
  HTTP: /^401 /,
  OpenWire: /^java.lang.SecurityException: (The user name or the password is wrong|A login is needed)$/,
};

async function send(entering, name = freshName()) {
  const peer = await entering;
  await peer.send(peer.address('topic', name), { body: 'x', persistent: true });
}

test.each(ALL_WAYS)('$name takes a password that "karere passwd" has hashed', async (way) => {
  const name = freshName();
  const inbox = await (await enterAs(broker(), ALL_TRANSPORTS[0], 'ann')).subscribe(`topic://${name}`);
  await send(enterAs(broker(), way, 'hashed'), name);
  expect(await consumeTexts(inbox, 1)).toEqual(['x']);
  await broker().waitForLog(
    ({ msg, user, protocol }) => msg === 'logged in' && user === 'hashed' && protocol === way.protocol,
  );
});

test.each(ALL_TRANSPORTS)(
  '$name refuses an unknown user as it does a wrong password, and needs a login',
  async (way) => {
    const refusalOf = (given?) =>
      send(enter(broker(), way, undefined, { login: given })).catch(({ message }) => message);
    const wrong = await refusalOf({ user: 'ann', password: `not ${SECRET}` });
    expect(wrong).toMatch(REFUSALS[way.name]);
    expect(await refusalOf({ user: `${SECRET}-${freshName()}`, password: 'x' })).toBe(wrong);
    expect(await refusalOf()).toMatch(REFUSALS[way.name]);
    await send(enterAs(broker(), way, 'ann'));
  },
);

// rhea cuts such a login short.
test.each(ALL_TRANSPORTS.slice(1))('$name takes a name and a password that are not ASCII', async (way) => {
  await send(enterAs(broker(), way, 'tūī'));
  await broker().waitForLog(({ user, protocol }) => user === 'tūī' && protocol === way.protocol);
});

describe('what is pipelined behind a login', () => {
  function amqpFrame(type, code, fields, payload = Buffer.alloc(0)) {
    const writer = new types.Writer();
    writer.write(described(code, fields));
    const frame = Buffer.concat([Buffer.of(0, 0, 0, 0, 2, type, 0, 0), writer.toBuffer(), payload]);
    frame.writeUInt32BE(frame.length);
    return frame;
  }
  const uint = types.wrap_uint;
  const mqttText = (text) => Buffer.concat([Buffer.of(0, Buffer.byteLength(text)), Buffer.from(text)]);
  const mqttPacket = (first, ...parts) =>
    Buffer.concat([Buffer.of(first, Buffer.concat(parts).length), ...parts]);

  /** Each logs in, sends `x` to the queue, and leaves. */
  const SCRIPTS = {
    amqp: ({ user, password }, queue) => [
      latin1('AMQP\x03\x01\0\0'),
      amqpFrame(1, 0x41, [types.wrap_symbol('PLAIN'), Buffer.from(`\0${user}\0${password}`)]),
      latin1('AMQP\0\x01\0\0'),
      amqpFrame(0, 0x10, [queue]),
      amqpFrame(0, 0x11, [null, uint(0), uint(10), uint(10)]),
      amqpFrame(0, 0x12, [
        'link',
        uint(0),
        false,
        null,
        null,
        null,
        described(0x29, [queue]),
        null,
        null,
        uint(0),
      ]),
      amqpFrame(0, 0x14, [uint(0), uint(0), Buffer.of(0), uint(0), true], rhea.message.encode({ body: 'x' })),
      amqpFrame(0, 0x18, []),
    ],
    mqtt: ({ user, password }, queue) => [
      mqttPacket(0x10, mqttText('MQTT'), Buffer.of(4, 0xc2, 0, 0), ...['', user, password].map(mqttText)),
      mqttPacket(0x30, mqttText(`$queue/${queue}`), latin1('x')),
      mqttPacket(0xe0),
    ],
    stomp: ({ user, password }, queue) => [
      Buffer.from(
        `CONNECT\nlogin:${user}\npasscode:${password}\n\n\0SEND\ndestination:/queue/${queue}\n\nx\0DISCONNECT\n\n\0`,
      ),
    ],
    openwire: ({ user, password }, name) => {
      const terms = { ...OPENING_ENCODING, inactivityMs: 0 };
      const producerId = { kind: 'ProducerId', connectionId: name };
      const messageId = { kind: 'MessageId', producerId };
      return [
        writeOffer(terms, 2 ** 20),
        {
          kind: 'ConnectionInfo',
          connectionId: { kind: 'ConnectionId', value: name },
          userName: user,
          password,
        },
        { kind: 'BytesMessage', messageId, destination: { kind: 'Queue', name }, content: latin1('x') },
        { kind: 'ShutdownInfo' },
      ].map((command) => new Encoder(terms).encode(command));
    },
    // The second request has no login of its own.
    http: (given, queue) =>
      [`Authorization: ${basic(given)}`, 'Connection: close'].map((line) =>
        latin1(
          `POST /api/message/${queue}?type=queue HTTP/1.1\r\nHost: localhost\r\n${line}\r\nContent-Length: 1\r\n\r\nx`,
        ),
      ),
  };

  test.each(Object.keys(SCRIPTS))('takes effect over %s only if the login succeeds', async (protocol) => {
    const reader = await connectTo(broker(), { username: 'ann', password: login('ann').password });
    const sentBy = async (given) => {
      const queue = freshName();
      const socket = connect(broker().port(protocol), '127.0.0.1');
      socket.write(Buffer.concat(SCRIPTS[protocol](given, queue)));
      await buffer(socket);
      return bodiesOf(await reader.empty(queue)).length;
    };
    expect([await sentBy({ user: 'hashed', password: SECRET }), await sentBy(login('hashed'))]).toEqual([
      0, 1,
    ]);
  });
});

test('AMQP offers only the mechanism that can work, and lets nobody past SASL', async () => {
  const answerTo = async (header) =>
    (await buffer(connect(broker().port(), '127.0.0.1').end(latin1(header)))).toString('latin1');
  expect((await answerTo('AMQP\x03\x01\0\0')).match(/PLAIN|ANONYMOUS|EXTERNAL/g)).toEqual(['PLAIN']);
  const socket = connect(broker().port(), '127.0.0.1');
  socket.write(latin1('AMQP\0\x01\0\0'));
  expect(await buffer(socket)).toEqual(latin1('AMQP\x03\x01\0\0'));
});

test('HTTP asks for a login except at /healthz, answers to any host, and refuses a foreign origin', async () => {
  const call = async (path, headers = {}) => {
    const [response] = await once(get(broker().url('http') + path, { headers, agent: false }), 'response');
    response.resume();
    return [response.statusCode, response.headers['www-authenticate']];
  };
  const poll = '/api/message/t?readTimeout=0';
  const authorization = basic(login('ann'));
  expect(await call(poll)).toEqual([401, 'Basic realm="Karere", charset="UTF-8"']);
  expect(await call('/healthz')).toEqual([200, undefined]);
  expect(await call(poll, { authorization, host: 'broker.example' })).toEqual([204, undefined]);
  expect(await call(poll, { authorization, origin: 'https://foreign.example' })).toEqual([403, undefined]);
  await broker().waitForLog(
    ({ msg, reason }) => msg === 'web page refused' && reason.includes('foreign.example'),
  );
});

test('refusals are logged with their peer, and no secret is, even at the level debug', async () => {
  await expect(
    send(enter(broker(), ALL_TRANSPORTS[3], undefined, { login: { user: 'hashed', password: SECRET } })),
  ).rejects.toThrow();
  expect(
    await broker().waitForLog(({ msg, user }) => msg === 'login refused' && user === 'hashed'),
  ).toMatchObject({
    peer: expect.stringMatching(/^127\.0\.0\.1:\d+$/),
  });
  for (const secret of [SECRET, HASH.slice(-20), basic(login('ann')).slice(6)])
    expect(broker().output).not.toContain(secret);
});

test.each([
  ['amqp', 'AMQP\0\x01\0\0'],
  ['mqtt', '\x10\x0c\0\x04MQTT\x04\x02\0\0\0\0'],
  ['stomp', 'CONNECT\n\n\0'],
])('refused %s clients cannot flood the log', async (scheme, opening) => {
  const own = await ownBroker({ config: { users: usersNamed('ann') }, listen: freePorts([scheme]) });
  const knock = () => {
    const socket = connect(own.port(scheme), '127.0.0.1');
    socket.write(latin1(opening));
    return buffer(socket);
  };
  await Promise.all(Array.from({ length: 200 }, knock));
  await own.stop();
  const warnings = own.output.split('\n').filter((line) => /login refused|Closed a/.test(line));
  const seconds = new Set(warnings.map((line) => Math.floor(+new Date(JSON.parse(line).time) / 1000)));
  expect(warnings.length).toBeGreaterThan(0);
  // A line can be stamped just after the second in which it was counted.
  expect(warnings.length).toBeLessThanOrEqual(20 * (seconds.size + 1));
});

test('anonymous clients get the rights of their group on every protocol', async () => {
  const access = rules('public', { write: ['guests'] });
  const config = { users: usersNamed('ann'), access, allowAnonymous: true, anonymousGroup: 'guests' };
  const open = await ownBroker({ config, listen: freePorts(ALL_SCHEMES) });
  for (const way of ALL_TRANSPORTS) {
    await send(enter(open, way), 'public');
    await expectDenied(way, send(enterAs(open, way, 'ann'), 'public'));
    const refused = send(enter(open, way), 'private');
    await (way.protocol === 'http' ? expect(refused).rejects.toThrow(/^401 /) : expectDenied(way, refused));
  }
});

test("a user's connections are limited over all protocols, and a listener's sockets by its option", async () => {
  const [ann, bob] = usersNamed('ann', 'bob');
  const listen = [
    ...freePorts(['amqp', 'mqtt', 'stomp', 'http', 'openwire']),
    'auto://127.0.0.1:0?maxConnections=1',
  ];
  const limited = await ownBroker({ config: { users: [{ ...ann, maxConnections: 1 }, bob] }, listen });
  await enterAs(limited, ALL_TRANSPORTS[1], 'ann', 'device');
  const refusals = [
    /resource-limit-exceeded/,
    /Quota exceeded/,
    /Server unavailable/,
    /limit of 1 conn/,
    /^503 /,
    /ResourceAllocationException.*limit of 1 conn/,
  ];
  for (const [index, way] of ALL_TRANSPORTS.entries()) {
    await expect(send(enterAs(limited, way, 'ann'))).rejects.toThrow(refusals[index]);
  }
  // A device replaces its own connection.
  await send(enterAs(limited, ALL_TRANSPORTS[1], 'ann', 'device'));

  const onAuto = { ...ALL_TRANSPORTS[0], scheme: 'auto' };
  const first = await enterAs(limited, onAuto, 'bob');
  await expect(enterAs(limited, onAuto, 'bob')).rejects.toThrow();
  await limited.waitForLog(({ msg, listener }) => msg === 'connection refused' && listener === 'auto');
  await first.close();
  await expect.poll(() => enterAs(limited, onAuto, 'bob'), { timeout: 60_000 }).toBeDefined();
});

describe('karere passwd', () => {
  test.each([
    ['\n', [], 'karere: the password is empty\n'],
    ['a\nb\n', [], 'karere: the password has a line break or another control character\n'],
    ['', [SECRET], 'karere: passwd takes no arguments, since others can see them\n'],
    ['', [`--password=${SECRET}`], 'karere: passwd takes no arguments, since others can see them\n'],
  ])('refuses the input %j with the arguments %j', (input, args, stderr) => {
    expect(() => passwd(input, ...args)).toThrow(expect.objectContaining({ status: 1, stdout: '', stderr }));
  });

  test('asks twice on a terminal, and echoes nothing', () => {
    const args = ['--import', 'data:text/javascript,process.stdin.isTTY = true', KARERE_BIN, 'passwd'];
    const typing = (input) => spawnSync(process.execPath, args, { input, encoding: 'utf8' });
    const stderr = 'Password: \nAgain: \n';
    expect(typing('abx\x7fc\rabc\r')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^\$scrypt\$\S+\n$/),
      stderr,
    });
    expect(typing('abc\rabd\r')).toMatchObject({
      status: 1,
      stdout: '',
      stderr: `${stderr}karere: the passwords differ\n`,
    });
  });
});
