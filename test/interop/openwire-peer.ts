// ActiveMQ's Java client as a peer. All peers live in one JVM, which serves one request at a time.
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { afterAll, beforeAll } from 'vitest';
import { type Connect, given, type Inbox, type Incoming } from '../support/peers/peer.ts';
import { CLASSIC_PROJECT, javaFlags } from './java.ts';

/** JMS has no such header. */
const CONTENT_TYPE = 'content-type';

/** An object is a MapMessage. */
function toWire(body: string | Buffer | object): object {
  if (typeof body === 'string') return { text: body };
  return Buffer.isBuffer(body) ? { bytes: body.toString('base64') } : { map: body };
}

function incoming({ text, bytes, map, expiresAt, correlationId, replyTo, ...rest }): Incoming {
  return {
    ...rest,
    body: text ?? map ?? Buffer.from(bytes, 'base64'),
    expiresAt: expiresAt || undefined,
    contentType: rest.properties[CONTENT_TYPE],
    correlationId: correlationId ?? undefined,
    replyTo: replyTo ?? undefined,
    // The client has done it.
    ack: () => {},
  };
}

/** Keeps a JVM for all the tests of a file. */
export function javaPeers(): Connect {
  let java: ChildProcessByStdio<Writable, Readable, null>;
  let answers: AsyncIterator<string>;
  beforeAll(async () => {
    const args = [...(await javaFlags(CLASSIC_PROJECT)), 'Peers.java'];
    java = spawn('java', args, { cwd: CLASSIC_PROJECT, stdio: ['pipe', 'pipe', 'inherit'] });
    answers = createInterface({ input: java.stdout })[Symbol.asyncIterator]();
  });
  afterAll(() => void java?.kill('SIGKILL'));

  async function ask(request: object) {
    java.stdin.write(`${JSON.stringify(request)}\n`);
    const { value, done } = await answers.next();
    const { result, error } = done ? { error: 'Java has exited' } : JSON.parse(value);
    if (error) throw new Error(error);
    return result;
  }

  return async ({ port }) => {
    const peer = await ask({ action: 'connect', url: `tcp://127.0.0.1:${port}?jms.alwaysSyncSend=true` });
    const close = () => ask({ action: 'close', peer });
    async function subscribe(address: string): Promise<Inbox> {
      const inbox = await ask({ action: 'subscribe', peer, address });
      return { next: async () => incoming(await ask({ action: 'next', peer, inbox })) };
    }
    return {
      address: (kind, name) => `${kind}://${name}`,
      send(address, { body, contentType, properties, ...headers }) {
        const all = given({ ...properties, [CONTENT_TYPE]: contentType });
        return ask({ action: 'send', peer, address, ...headers, ...toWire(body), properties: all });
      },
      subscribe,
      async replyPlace() {
        const address = await ask({ action: 'temporary', peer });
        return { address, inbox: await subscribe(address) };
      },
      close,
      drop: close,
    };
  };
}
