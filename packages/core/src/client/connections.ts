import type { Completion, ConnectionSink, ConnectOptions, Identity, SendRequest } from '../commands.ts';
import { BrokerError, quote } from '../errors.ts';
import { NAME_BYTES_MAX } from '../routing/destination.ts';
import type { Router } from '../routing/router.ts';
import type { Runtime } from '../runtime.ts';
import { Sessions } from '../session/sessions.ts';
import { ClientConnection, type ConnectionHost } from './connection.ts';

/** Every connection, and the client ids that they hold. */
export class Connections implements ConnectionHost {
  readonly runtime: Runtime;
  readonly router: Router;
  readonly sessions: Sessions;
  /** The open ones, and the closed ones whose sends still wait for room. */
  readonly #unfinished = new Set<ClientConnection>();
  readonly #holdersByClientId = new Map<string, Set<ClientConnection>>();
  #openCount = 0;

  constructor(runtime: Runtime, router: Router) {
    this.runtime = runtime;
    this.router = router;
    this.sessions = new Sessions(runtime, router, (identity, request, done) =>
      this.#sendAs(identity, request, done),
    );
  }

  open(options: ConnectOptions, sink: ConnectionSink): ClientConnection {
    const { clientId } = options;
    const limit = this.runtime.limits.connections;
    if (this.#openCount >= limit)
      throw new BrokerError('LIMIT_EXCEEDED', `The limit of ${limit} connections is reached`);
    if (clientId !== undefined) this.#checkClientId(clientId, options.uniqueClientId === true);
    return this.#add(options, sink);
  }

  #add(options: ConnectOptions, sink: ConnectionSink): ClientConnection {
    const { clientId } = options;
    const connection = new ClientConnection(this, options, sink);
    this.#openCount++;
    this.#unfinished.add(connection);
    if (clientId !== undefined) {
      this.#holdersByClientId.set(
        clientId,
        (this.#holdersByClientId.get(clientId) ?? new Set()).add(connection),
      );
    }
    return connection;
  }

  closed(connection: ClientConnection): void {
    this.#openCount--;
    if (connection.clientId === undefined) return;
    const holders = this.#holdersByClientId.get(connection.clientId);
    holders?.delete(connection);
    if (holders?.size === 0) this.#holdersByClientId.delete(connection.clientId);
  }

  finished(connection: ClientConnection): void {
    this.#unfinished.delete(connection);
  }

  endAll(error: BrokerError): void {
    for (const connection of this.#unfinished) {
      connection.end(error);
      connection.refuseWaitingSends();
    }
    this.sessions.stop();
  }

  #sendAs(identity: Identity, request: SendRequest, done: Completion): void {
    const connection = this.#add({ identity }, { congestionChanged: () => {}, closed: () => {} });
    connection.send(request, done);
    connection.close('released');
  }

  #checkClientId(clientId: string, mustBeUnique: boolean): void {
    if (Buffer.byteLength(clientId) > NAME_BYTES_MAX) {
      throw new BrokerError('LIMIT_EXCEEDED', `The client id is longer than ${NAME_BYTES_MAX} bytes`);
    }
    if (mustBeUnique && this.#holdersByClientId.has(clientId)) {
      throw new BrokerError('CLIENT_ID_IN_USE', `Another connection has the client id ${quote(clientId)}`);
    }
  }
}
