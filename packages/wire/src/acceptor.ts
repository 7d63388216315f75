import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Core } from '@karere/core';
import { Channel } from './channel.ts';
import type { Route } from './detector.ts';
import { type Protocol, WireError } from './protocol.ts';

/** What a listener does with its sockets. It does not know where they came from, so TLS can go in front. */
export interface Acceptor<Stream extends Duplex = Socket> {
  /**
   * The stream may be paused, with its first bytes put back. `peer` is its address, for logs, and
   * `acceptedAt` the `performance.now` from which its login is timed.
   */
  accept(stream: Stream, peer: string, acceptedAt: number): void;
  /** Ends every socket that it took, after what is written has had time to flush. */
  close(): Promise<void>;
}

/** An exception costs only this stream. */
export function handOver<Stream extends Duplex>(
  acceptor: Acceptor<Stream>,
  stream: Stream,
  peer: string,
  acceptedAt: number,
  core: Core,
): void {
  try {
    acceptor.accept(stream, peer, acceptedAt);
  } catch (err) {
    core.log.error({ peer, err }, 'Could not take a client');
    stream.destroy();
  }
}

export type ProtocolRoute = Route<Duplex> & Pick<Protocol, 'subprotocols'>;

export function protocolRoutes(protocols: readonly Protocol[], core: Core): ProtocolRoute[] {
  return protocols.map((protocol) => ({
    subprotocols: protocol.subprotocols,
    detect: (head) => protocol.detect(head),
    acceptor: new ProtocolAcceptor(protocol, core),
  }));
}

/** Gives each byte stream to one protocol. */
export class ProtocolAcceptor implements Acceptor<Duplex> {
  readonly #protocol: Protocol;
  readonly #core: Core;
  readonly #channels = new Set<Channel>();

  constructor(protocol: Protocol, core: Core) {
    this.#protocol = protocol;
    this.#core = core;
  }

  accept(stream: Duplex, peer: string, acceptedAt: number): void {
    const channel = new Channel(stream, peer, this.#protocol, this.#core, acceptedAt);
    this.#channels.add(channel);
    stream.on('close', () => this.#channels.delete(channel));
  }

  async close(): Promise<void> {
    for (const channel of this.#channels) {
      channel.fail(new WireError('LISTENER_CLOSED', 'The broker is stopping'));
    }
  }
}
