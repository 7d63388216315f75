// An OpenWire client on a bare socket. It negotiates as ActiveMQ's client does.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import {
  agree,
  Decoder,
  type Draft,
  Encoder,
  OPENING_ENCODING,
  readOffer,
  type Structure,
  type Terms,
  writeOffer,
} from '../../../packages/transport-openwire/src/codec/index.ts';
import { connectReading } from './socket.ts';

const TERMS: Terms = { ...OPENING_ENCODING, tight: true, cacheSlots: 1024, inactivityMs: 0 };
/** That of the last command of the handshake. Later commands count on from it. */
export const OPENED_ID = 1;

interface SocketEvents {
  /** A command after the handshake. Its body lasts only for the call. */
  command(command: Structure): void;
  readEnded(): void;
  failed(error: Error): void;
}

let connections = 0;

/** One connection with one session. It takes frames of up to 1 MiB. */
export class OpenWireSocket {
  readonly #name = `ID:raw-${process.pid}-${++connections}`;
  readonly producerId = { kind: 'ProducerId', connectionId: this.#name, sessionId: 1, value: 1 } as const;
  readonly consumerId = { ...this.producerId, kind: 'ConsumerId' } as const;
  readonly socket: Socket;
  readonly #events: SocketEvents;
  #decoder = new Decoder(OPENING_ENCODING);
  #encoder = new Encoder(OPENING_ENCODING);
  #isClosing = false;

  constructor(port: number, events: SocketEvents) {
    this.#events = events;
    this.socket = connectReading(port, (bytes) => this.#read(bytes))
      .on('error', events.failed)
      .on('end', () => this.#isClosing || this.socket.destroy(new Error('The broker hung up')));
  }

  /** Logs in, and waits until the broker has taken the producer or consumer. */
  async open(link: Draft<'ProducerInfo' | 'ConsumerInfo'>): Promise<void> {
    this.write([writeOffer(TERMS, 2 ** 30)]);
    await once(this.socket, 'negotiated');
    this.write([
      {
        kind: 'ConnectionInfo',
        connectionId: { kind: 'ConnectionId', value: this.#name },
        clientId: this.#name,
      },
      { kind: 'SessionInfo', sessionId: { kind: 'SessionId', connectionId: this.#name, value: 1 } },
      { ...link, commandId: OPENED_ID, responseRequired: true },
    ]);
    await once(this.socket, 'open');
  }

  /** Each command is encoded before the next is asked for, so they may share a small body. */
  write(commands: Iterable<Draft>): void {
    this.socket.write(Buffer.concat(Array.from(commands, (command) => this.#encoder.encode(command))));
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    if (!this.socket.destroyed)
      await once(this.socket.end(this.#encoder.encode({ kind: 'ShutdownInfo' })), 'close');
  }

  #read(bytes: Buffer): number {
    let start = 0;
    for (;;) {
      const command = this.#decoder.read(bytes, start);
      if (command === undefined) break;
      start = this.#decoder.frameEnd;
      this.#handle(command);
    }
    if (!this.#isClosing) this.#events.readEnded();
    return start;
  }

  #handle(command: Structure): void {
    if (command.kind === 'WireFormatInfo') {
      const terms = agree(TERMS, readOffer(command));
      this.#decoder = new Decoder(terms);
      this.#encoder = new Encoder(terms);
      this.socket.emit('negotiated');
    } else if (command.kind === 'ExceptionResponse' || command.kind === 'ConnectionError') {
      this.socket.destroy(new Error(`${command.failure?.className}: ${command.failure?.message}`));
    } else if (command.kind === 'Response' && command.correlationId === OPENED_ID) {
      this.socket.emit('open');
    } else {
      this.#events.command(command);
    }
  }
}
