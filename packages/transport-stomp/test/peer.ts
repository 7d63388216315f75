// A STOMP client that shares no code with the transport.

import { EventEmitter, once } from 'node:events';
import { connect } from 'node:net';

const ESCAPES = { '\\': '\\\\', '\n': '\\n', ':': '\\c', '\r': '\\r' };
const UNESCAPES = Object.fromEntries(Object.entries(ESCAPES).map(([plain, escaped]) => [escaped, plain]));
const SPECIAL = { '1.0': /(?!)/g, '1.1': /[\\\n:]/g, '1.2': /[\\\n:\r]/g };

export const VERSIONS = Object.keys(SPECIAL);

export function encode(command, headers = {}, body = '', version = '1.2') {
  const escaped = (text) => String(text).replace(SPECIAL[version], (character) => ESCAPES[character]);
  const lines = Object.entries(headers)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${escaped(name)}:${escaped(value)}\n`);
  return Buffer.concat([Buffer.from(`${command}\n${lines.join('')}\n`), Buffer.from(body), Buffer.of(0)]);
}

export class Peer {
  version = '1.0';
  /** Those that no call has taken yet. */
  frames = [];
  heartbeats = 0;
  isClosed = false;
  #input = Buffer.alloc(0);
  #changes = new EventEmitter();
  #receipts = 0;

  static async connect(port) {
    const socket = connect({ port, host: '127.0.0.1', noDelay: true });
    await once(socket, 'connect');
    return new Peer(socket);
  }

  constructor(readonly socket) {
    socket.on('data', (chunk) => {
      this.#input = Buffer.concat([this.#input, chunk]);
      while (this.#readFrame());
      this.#changes.emit('change');
    });
    socket.on('error', () => {});
    socket.on('close', () => {
      this.isClosed = true;
      this.#changes.emit('change');
    });
  }

  async logIn(version = '1.2', headers = {}) {
    this.write('CONNECT', { 'accept-version': version === '1.0' ? undefined : version, ...headers });
    this.connected = await this.next('CONNECTED');
    return this;
  }

  write(command, headers, body) {
    this.socket.write(encode(command, headers, body, this.version));
  }

  /** Writes the frame and waits for its receipt. */
  async request(command, headers, body) {
    const receipt = `r${++this.#receipts}`;
    this.write(command, { ...headers, receipt }, body);
    return this.next('RECEIPT', (frame) => frame.headers['receipt-id'] === receipt);
  }

  send(destination, body, headers) {
    return this.request('SEND', { destination, ...headers }, body);
  }

  async sendAll(destination, bodies, headers) {
    for (const body of bodies) await this.send(destination, body, headers);
  }

  subscribe(destination, headers) {
    return this.request('SUBSCRIBE', { destination, id: 's', ...headers });
  }

  /** What names the message in an ACK or NACK of this version. */
  naming({ headers }) {
    if (this.version === '1.2') return { id: headers.ack };
    const subscription = this.version === '1.1' ? headers.subscription : undefined;
    return { 'message-id': headers['message-id'], subscription };
  }

  ack(message, headers) {
    return this.request('ACK', { ...this.naming(message), ...headers });
  }

  nack(message, headers) {
    return this.request('NACK', { ...this.naming(message), ...headers });
  }

  async until(isDone) {
    while (!isDone()) {
      if (this.isClosed)
        throw new Error(`Closed after ${JSON.stringify(this.frames.map(({ head }) => head))}`);
      await once(this.#changes, 'change');
    }
  }

  async next(command = 'MESSAGE', matches = () => true) {
    const find = () => this.frames.findIndex((frame) => frame.command === command && matches(frame));
    await this.until(() => find() !== -1);
    return this.frames.splice(find(), 1)[0];
  }

  async take(count) {
    const messages = [];
    while (messages.length < count) messages.push(await this.next());
    return messages;
  }

  closed() {
    return this.until(() => this.isClosed);
  }

  /** Gives the ERROR frame, once the broker has also hung up. */
  async refusal() {
    const error = await this.next('ERROR');
    await this.closed();
    return error;
  }

  /** All that a queue holds, in order, without consuming it. */
  async browse(destination, headers) {
    await this.subscribe(destination, { id: 'browse', browser: true, ...headers });
    const messages = [];
    for (;;) {
      const message = await this.next('MESSAGE', (frame) => frame.headers.subscription === 'browse');
      if (message.headers.browser === 'end') break;
      messages.push(message);
    }
    await this.request('UNSUBSCRIBE', { id: 'browse' });
    return messages;
  }

  /** The messages that the broker has to give now, and that no call has taken. */
  async rest() {
    await this.browse('/queue/always-empty');
    return this.take(this.frames.filter(({ command }) => command === 'MESSAGE').length);
  }

  #readFrame() {
    for (; this.#input[0] === 10; this.#input = this.#input.subarray(1)) this.heartbeats++;
    const headEnd = this.#input.indexOf('\n\n');
    if (headEnd === -1) return false;
    const head = this.#input.toString('utf8', 0, headEnd);
    const [command, ...lines] = head.split('\n');
    const plain = (text) => (this.version === '1.0' ? text : text.replace(/\\./g, (pair) => UNESCAPES[pair]));
    const entries = lines.map((line) => line.split(/:(.*)/s, 2).map(plain));
    // The last of two wins here, so that a test notices a header that is shadowed.
    const headers = Object.fromEntries(entries);
    const length = headers['content-length'];
    const end = length === undefined ? this.#input.indexOf(0) : headEnd + 2 + Number(length);
    if (end === -1 || end >= this.#input.length) return false;
    if (end < headEnd || this.#input[end] !== 0)
      throw new Error(`A malformed frame: ${JSON.stringify(head)}`);
    const body = this.#input.subarray(headEnd + 2, end);
    this.frames.push({ command, head, headers, body, text: body.toString() });
    if (command === 'CONNECTED') this.version = headers.version;
    this.#input = this.#input.subarray(end + 1);
    return true;
  }
}

export const texts = (messages) => messages.map(({ text }) => text);
