import { once } from 'node:events';
import { type AddressInfo, createServer, isIPv6 } from 'node:net';
import { type Core, StartupError } from '@karere/core';
import { Channel } from './channel.ts';
import { type Protocol, WireError } from './protocol.ts';

export interface Listener {
  readonly host: string;
  /** The real port, also if 0 was asked for. */
  readonly port: number;
  /** Stops accepting at once, lets what is written flush, and ends all its sockets. */
  close(): Promise<void>;
}

export interface TcpListenerOptions {
  readonly host: string;
  readonly port: number;
  readonly protocol: Protocol;
  readonly core: Core;
}

/** Sockets beyond the limit on connections, so that a client past it can be told why it is refused. */
const SPARE_SOCKETS = 100;
const ACCEPT_BACKLOG = 4096;
/** Finds a vanished peer that has no heart-beats. */
const KEEP_ALIVE_MS = 60_000;

const LISTEN_FAILURES: Readonly<Record<string, string>> = {
  EADDRINUSE: 'the port is already in use',
  EACCES: 'this user may not open the port',
  EADDRNOTAVAIL: 'this machine does not have that address',
  ENOTFOUND: 'the host name is unknown',
  EAI_AGAIN: 'the host name could not be resolved',
};

/** Rejects with `StartupError`. */
export async function listenTcp({ host, port, protocol, core }: TcpListenerOptions): Promise<Listener> {
  const channels = new Set<Channel>();
  const server = createServer(
    // Half-open, so that input which came before the peer's FIN is still handled and answered.
    { noDelay: true, allowHalfOpen: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS },
    (socket) => {
      const peer = hostAndPort(socket.remoteAddress ?? 'unknown', socket.remotePort ?? 0);
      try {
        const channel = new Channel(socket, peer, protocol, core);
        channels.add(channel);
        socket.on('close', () => channels.delete(channel));
      } catch (err) {
        core.log.error({ peer, err }, 'Could not take a client');
        socket.destroy();
      }
    },
  );
  server.maxConnections = core.limits.connections + SPARE_SOCKETS;
  try {
    server.listen({ host, port, backlog: ACCEPT_BACKLOG });
    await once(server, 'listening');
  } catch (cause) {
    const { code = '', message } = cause as NodeJS.ErrnoException;
    const reason = LISTEN_FAILURES[code] ?? message;
    throw new StartupError(`Cannot listen for ${protocol.name} on ${hostAndPort(host, port)}: ${reason}`, {
      cause,
    });
  }
  server.on('error', (err) => core.log.warn({ err }, 'Could not accept a connection'));
  server.on('drop', (peer) => core.log.debug({ peer: peer?.remoteAddress }, 'Too many sockets are open'));

  let closed: Promise<void> | undefined;
  return {
    host,
    port: (server.address() as AddressInfo).port,
    close(): Promise<void> {
      closed ??= new Promise((resolve) => {
        server.close(() => resolve());
        for (const channel of channels)
          channel.fail(new WireError('LISTENER_CLOSED', 'The broker is stopping'));
      });
      return closed;
    },
  };
}

function hostAndPort(host: string, port: number): string {
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}
