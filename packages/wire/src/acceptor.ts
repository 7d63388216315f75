import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Core } from '@karere/core';
import { Channel } from './channel.ts';
import { type Protocol, WireError } from './protocol.ts';

/** What a listener does with its sockets. It does not know where they came from, so TLS can go in front. */
export interface Acceptor {
  /** The socket may be paused, with its first bytes put back. `peer` is its address, for logs. */
  accept(socket: Socket, peer: string): void;
  /** Ends every socket that it took, after what is written has had time to flush. */
  close(): Promise<void>;
}

/** Gives each byte stream to one protocol. */
export class ProtocolAcceptor implements Acceptor {
  readonly #protocol: Protocol;
  readonly #core: Core;
  readonly #channels = new Set<Channel>();

  constructor(protocol: Protocol, core: Core) {
    this.#protocol = protocol;
    this.#core = core;
  }

  accept(stream: Duplex, peer: string): void {
    const channel = new Channel(stream, peer, this.#protocol, this.#core);
    this.#channels.add(channel);
    stream.on('close', () => this.#channels.delete(channel));
  }

  async close(): Promise<void> {
    for (const channel of this.#channels) {
      channel.fail(new WireError('LISTENER_CLOSED', 'The broker is stopping'));
    }
  }
}
