import { createServer, type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Core, Timer } from '@karere/core';
import { WebSocketServer } from 'ws';
import { type Acceptor, handOver, type ProtocolRoute, protocolRoutes } from '../acceptor.ts';
import { CLOSE_TIMEOUT_MS, loginMsLeft } from '../channel.ts';
import { certificateNameOf, setCertificateName } from '../client-certificate.ts';
import { Detector } from '../detector.ts';
import type { Protocol } from '../protocol.ts';
import { type WebPolicy, webRefusal } from '../web-policy.ts';
import { WebSocketStream } from './websocket-stream.ts';

/** What a WebSocket message may hold beyond the largest message: its headers, and other frames. */
const SURPLUS_BYTES = 1024 * 1024;

interface Upgrade {
  readonly peer: string;
  readonly acceptedAt: number;
  readonly deadline: Timer;
}

/** Upgrades sockets on any path, and gives each to the protocol that it names or else begins with. */
export class WebSocketAcceptor implements Acceptor {
  readonly #policy: WebPolicy;
  readonly #core: Core;
  readonly #http: Server;
  readonly #webSockets: WebSocketServer;
  readonly #routes: readonly ProtocolRoute[];
  readonly #detector: Detector<Duplex>;
  readonly #upgrades = new Map<Socket, Upgrade>();

  constructor(protocols: readonly Protocol[], policy: WebPolicy, core: Core) {
    this.#policy = policy;
    this.#core = core;
    this.#routes = protocolRoutes(protocols, core);
    this.#detector = new Detector(this.#routes, core);
    this.#webSockets = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      // Spread, because the library's typings lack it.
      ...{ closeTimeout: CLOSE_TIMEOUT_MS },
      perMessageDeflate: false,
      maxPayload: core.limits.messageBytes + SURPLUS_BYTES,
      // Clients cut a large frame into text messages at any byte.
      skipUTF8Validation: true,
      handleProtocols: (offered) => this.#choose([...offered]) ?? false,
    });
    this.#http = createServer({ maxHeaderSize: core.limits.handshakeBytes })
      .on('request', ({ socket }) =>
        this.#refuse(socket, 426, `This is a WebSocket port. ${this.#choices()}`),
      )
      .on('upgrade', (request, _, head) => this.#upgrade(request, head));
  }

  accept(socket: Socket, peer: string, acceptedAt: number): void {
    const { clock, limits } = this.#core;
    const deadline = clock.setTimer(loginMsLeft(limits, acceptedAt), () => socket.destroy());
    this.#upgrades.set(socket, { peer, acceptedAt, deadline });
    socket.on('close', () => this.#forget(socket));
    // Node takes its own listener off a socket that asks for an upgrade.
    socket.on('error', ({ message }) => this.#core.log.debug({ peer, reason: message }, 'Socket failed'));
    this.#http.emit('connection', socket);
    socket.resume();
  }

  close(): Promise<void> {
    for (const socket of this.#upgrades.keys()) socket.destroy();
    return this.#detector.close();
  }

  #upgrade(request: IncomingMessage, head: Buffer): void {
    const { socket, headers } = request;
    const offered = headers['sec-websocket-protocol']?.split(',').map((name) => name.trim());
    const refusal = webRefusal(headers, this.#policy, this.#core);
    if (refusal !== undefined) {
      this.#core.logRefusal({ peer: this.#upgrades.get(socket)?.peer, reason: refusal }, 'web page refused');
      this.#refuse(socket, 403, refusal);
    } else if (offered && !this.#choose(offered))
      this.#refuse(socket, 400, `Unknown subprotocol. ${this.#choices()}`);
    else {
      this.#webSockets.handleUpgrade(request, socket, head, (webSocket) => {
        const upgrade = this.#forget(socket);
        const stream = new WebSocketStream(webSocket, socket, this.#core);
        setCertificateName(stream, certificateNameOf(socket));
        const acceptor = this.#routeOf(webSocket.protocol)?.acceptor ?? this.#detector;
        if (upgrade) handOver(acceptor, stream, upgrade.peer, upgrade.acceptedAt, this.#core);
        else stream.destroy();
      });
    }
  }

  /** The client's order chooses the protocol, and ours its version. */
  #choose(offered: readonly string[]): string | undefined {
    const route = offered.map((name) => this.#routeOf(name)).find((known) => known !== undefined);
    return route?.subprotocols.find((name) => offered.includes(name));
  }

  #routeOf(subprotocol: string): ProtocolRoute | undefined {
    return this.#routes.find(({ subprotocols }) => subprotocols.includes(subprotocol));
  }

  #choices(): string {
    return `It takes the subprotocols ${this.#routes.flatMap(({ subprotocols }) => subprotocols).join(', ')}`;
  }

  #refuse(socket: Socket, status: number, reason: string): void {
    if (!socket.writable) return;
    this.#core.log.debug({ peer: this.#upgrades.get(socket)?.peer, reason }, 'Refused a WebSocket');
    const lines = [
      `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
      ...(status === 426 ? ['Upgrade: websocket'] : []),
      'Connection: close',
      'Content-Type: text/plain; charset=utf-8',
      'X-Content-Type-Options: nosniff',
      `Content-Length: ${Buffer.byteLength(reason) + 1}`,
    ];
    socket.end(`${lines.join('\r\n')}\r\n\r\n${reason}\n`, () => socket.destroy());
  }

  #forget(socket: Socket): Upgrade | undefined {
    const upgrade = this.#upgrades.get(socket);
    upgrade?.deadline.cancel();
    this.#upgrades.delete(socket);
    return upgrade;
  }
}
