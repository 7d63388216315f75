import { randomUUID } from 'node:crypto';
import { BrokerError, type Core, type Identity } from '@karere/core';
import { type Channel, type ChannelHandler, type Protocol, startsWithAny } from '@karere/wire';
import {
  agree,
  CodecError,
  Decoder,
  Encoder,
  MAGIC,
  OPENING_ENCODING,
  readOffer,
  type Structure,
  type Terms,
  VERSION_MAX,
  writeOffer,
} from '../codec/index.ts';
import { Client, type Command } from './client.ts';
import { isExpected, isRefusal, isShutdown, Refusal, required } from './errors.ts';
import { Names } from './names.ts';
import { Output } from './output.ts';

const SIZE_BYTES = 4;
/** The type code of a WireFormatInfo, and its first field. */
const OPENING = `\x01${MAGIC}`;
const CACHE_SLOTS = 1024;
/** Beyond the body and properties, which the message limit bounds. */
const FRAME_OVERHEAD_BYTES = 256 * 1024;
const CONNECTION_ID_LENGTH_MAX = 400;
/** Timers and networks are late, so the broker beats this much more often, and waits this much longer. */
const HEARTBEATS_PER_TIMEOUT = 3;
const IDLE_MARGIN = 1.5;

export const openWireProtocol: Protocol = {
  name: 'openwire',
  subprotocols: [],
  detect(head) {
    // The size comes first, and is small.
    if (head[0] !== 0) return false;
    return head.length > SIZE_BYTES ? startsWithAny(head.subarray(SIZE_BYTES), [OPENING]) : undefined;
  },
  accept: (channel, core) => new OpenWireHandler(channel, core),
};

/** By it a transaction manager tells whether two connections reach the same broker, so a name would not do. */
const brokerIds = new WeakMap<Core, string>();

/** An accepted socket: its negotiation, its logins and its last words. */
class OpenWireHandler implements ChannelHandler {
  readonly #channel: Channel;
  readonly #core: Core;
  #decoder = new Decoder(OPENING_ENCODING);
  /** Absent until the encoding is agreed. */
  #output: Output | undefined;
  #client: Client | undefined;
  #hasLoggedIn = false;
  #idleTimeoutMs = 0;

  constructor(channel: Channel, core: Core) {
    this.#channel = channel;
    this.#core = core;
  }

  readFrame(input: Buffer, offset: number): number {
    const decoder = this.#decoder;
    const structure = decoder.read(input, offset);
    if (structure === undefined) return decoder.frameEnd;
    if (this.#output === undefined) this.#negotiate(structure);
    else if ('commandId' in structure) this.#handle(structure, this.#output);
    else throw new CodecError(`A ${structure.kind} is not a command here`);
    return decoder.frameEnd;
  }

  writable(): void {
    this.#client?.writable();
  }

  failed(error: unknown): void {
    this.#log(error);
    this.#output?.report(error);
  }

  closed(): void {
    this.#client?.lost();
  }

  get #frameBytesMax(): number {
    return this.#core.limits.messageBytes + FRAME_OVERHEAD_BYTES;
  }

  #negotiate(info: Structure): void {
    if (info.kind !== 'WireFormatInfo')
      throw new CodecError(`The first frame is a ${info.kind}, not a WireFormatInfo`);
    const channel = this.#channel;
    const core = this.#core;
    const offer: Terms = {
      version: VERSION_MAX,
      tight: true,
      cacheSlots: CACHE_SLOTS,
      sizePrefix: false,
      // Ours would mean nothing in Java, and a client's are of no use here.
      stackTraces: false,
      inactivityMs: core.limits.idleTimeoutMs,
    };
    const terms = agree(offer, readOffer(info));
    this.#decoder = new Decoder(terms);
    new Encoder(OPENING_ENCODING).write(writeOffer(offer, this.#frameBytesMax), channel.writer);
    this.#output = new Output(channel.writer, terms);
    if (!brokerIds.has(core)) brokerIds.set(core, `ID:karere-${randomUUID()}`);
    const brokerId = { kind: 'BrokerId', value: brokerIds.get(core) as string } as const;
    this.#output.write({ kind: 'BrokerInfo', brokerId, brokerName: core.name, peers: [] });
    this.#idleTimeoutMs = Math.ceil(terms.inactivityMs * IDLE_MARGIN);
    if (terms.inactivityMs > 0) {
      const heartbeat = new Encoder(terms).encode({ kind: 'KeepAliveInfo' });
      channel.sendHeartbeats(terms.inactivityMs / HEARTBEATS_PER_TIMEOUT, heartbeat);
    }
    // The client logs in only when the application first uses the connection, which may be much later.
    if (core.admitsAnonymous) channel.establish(core.limits.handshakeBytes, this.#idleTimeoutMs);
  }

  #handle(command: Command, output: Output): void {
    const client = this.#client;
    try {
      if (command.kind === 'KeepAliveInfo') {
        if (command.responseRequired) output.write({ kind: 'KeepAliveInfo' });
      } else if (command.kind === 'ShutdownInfo') {
        this.#channel.close();
      } else if (command.kind === 'ConnectionInfo') {
        this.#logIn(command, output);
      } else if (command.kind === 'ConnectionControl') {
        // A failover client that reconnects sends it ahead of its login. It asks nothing of a broker.
        output.answer(command);
      } else if (command.kind === 'BrokerInfo') {
        throw new CodecError("ActiveMQ's network connectors are not supported");
      } else if (command.kind === 'RemoveInfo' && command.objectId?.kind === 'ConnectionId') {
        // The socket stays, as a pool may log in again on it.
        this.#client = undefined;
        if (client !== undefined)
          this.#channel.establish(this.#core.limits.handshakeBytes, this.#idleTimeoutMs);
        if (client === undefined) output.answer(command);
        else client.leave(command);
      } else if (client === undefined) {
        this.#handleWithoutLogin(command, output);
      } else {
        client.handle(command);
      }
    } catch (error) {
      if (!isRefusal(error)) throw error;
      output.answer(command, error);
    }
  }

  /** While one thread closes the connection, the client's others may still close a consumer or acknowledge. */
  #handleWithoutLogin(command: Command, output: Output): void {
    if (!this.#hasLoggedIn) throw new CodecError(`A ${command.kind} came before the ConnectionInfo`);
    const isMoot =
      command.kind === 'RemoveInfo' || (command.kind === 'MessageAck' && !command.responseRequired);
    output.answer(command, isMoot ? undefined : new Refusal('illegalState', 'The connection is closed'));
  }

  /** What the client has pipelined waits for the answer, and is dropped by a refusal. */
  #logIn(info: Structure<'ConnectionInfo'>, output: Output): void {
    const connectionId = required(info.connectionId?.value ?? null, 'connection id');
    if (connectionId.length > CONNECTION_ID_LENGTH_MAX) {
      throw new CodecError(`The connection id is longer than ${CONNECTION_ID_LENGTH_MAX} characters`);
    }
    if (this.#client !== undefined) {
      // A failover client may say it twice.
      if (this.#client.connectionId !== connectionId)
        throw new Refusal('illegalState', 'A socket can carry one connection');
      output.answer(info);
      return;
    }
    const channel = this.#channel;
    const credentials = info.userName ? { user: info.userName, password: info.password ?? '' } : undefined;
    channel.pause();
    this.#core
      .authenticate(credentials, channel.loginSource)
      .then((identity) => {
        if (!channel.isClosed) this.#open(info, connectionId, identity, output);
      })
      .catch((error: unknown) => this.#refuseLogin(info, error, output))
      .then(() => channel.resume());
  }

  #open(info: Structure<'ConnectionInfo'>, connectionId: string, identity: Identity, output: Output): void {
    const core = this.#core;
    const channel = this.#channel;
    const clientId = info.clientId ?? undefined;
    const connection = core.connect(
      // A sender that waits for its answer, or has a window, is held back as by credit.
      { identity, clientId, uniqueClientId: true, instanceId: connectionId, withholdsCredit: true },
      {
        congestionChanged: (congested) => (congested ? channel.pause() : channel.resume()),
        closed: (error) => channel.fail(error),
      },
    );
    const { faultTolerant: isFaultTolerant, failoverReconnect: isReconnect } = info;
    const names = new Names();
    this.#client = new Client({
      core,
      connection,
      output,
      names,
      connectionId,
      isFaultTolerant,
      isReconnect,
    });
    this.#hasLoggedIn = true;
    channel.establish(this.#frameBytesMax, this.#idleTimeoutMs);
    output.answer(info);
    core.log.debug({ peer: channel.peer, clientId, user: identity.user }, 'An OpenWire client connected');
  }

  #refuseLogin(info: Structure<'ConnectionInfo'>, error: unknown, output: Output): void {
    if (!(error instanceof BrokerError)) {
      this.#channel.fail(error);
      return;
    }
    output.answer(info, error.code === 'NOT_ALLOWED' ? new Refusal('login', error.message) : error);
    // The application may try another client id.
    if (error.code !== 'CLIENT_ID_IN_USE' || info.failoverReconnect) this.#channel.close();
  }

  #log(error: unknown): void {
    const { peer } = this.#channel;
    if (!isExpected(error)) this.#core.log.error({ peer, err: error }, 'An OpenWire connection failed');
    else if (!isShutdown(error))
      this.#core.logRefusal({ peer, reason: error.message }, 'Closed an OpenWire connection');
  }
}
