import type { Core } from '@karere/core';
import type { Channel, ChannelHandler, Protocol } from '@karere/wire';
import { Header, MqttError, PARSED_BYTES_MAX, protocolError, Reason, TYPE_MASK } from '../codec/codes.ts';
import { bodyStart, FieldReader, varintAt } from '../codec/field-reader.ts';
import { readRequest } from '../codec/mqtt-packet-adapter.ts';
import { Replies } from '../codec/replies.ts';
import { type Terms, termsOf } from '../codec/terms.ts';
import { Client } from './client.ts';
import { type Login, peekVersion, toLogin } from './login.ts';
import { RETURN_CODES, toRefusal } from './refusals.ts';

export const mqttProtocol: Protocol = {
  name: 'mqtt',
  subprotocols: ['mqtt', 'mqttv3.1'],
  detect: (head) => head[0] === Header.connect,
  accept: (channel, core) => new MqttHandler(channel, core),
};

/** Nobody is at fault, so they are not worth a warning. */
const ORDINARY_ENDS: readonly number[] = [Reason.serverShuttingDown, Reason.sessionTakenOver];

/** An accepted socket: its framing, its CONNECT and its last words. */
class MqttHandler implements ChannelHandler {
  readonly #channel: Channel;
  readonly #core: Core;
  /** Absent until the peer has shown that it speaks MQTT. */
  #terms: Terms | undefined;
  #clientId: string | undefined;
  #client: Client | undefined;

  constructor(channel: Channel, core: Core) {
    this.#channel = channel;
    this.#core = core;
  }

  readFrame(input: Buffer, offset: number): number {
    const firstByte = input[offset] as number;
    if (this.#client === undefined && firstByte !== Header.connect) {
      throw protocolError('The first packet is not a CONNECT');
    }
    const start = bodyStart(input, offset);
    if (start > input.length) return start;
    const end = start + varintAt(input, offset + 1, start);
    if (end - offset > PARSED_BYTES_MAX && (firstByte & TYPE_MASK) !== Header.publish) {
      throw new MqttError(
        Reason.packetTooLarge,
        `Only a PUBLISH can have more than ${PARSED_BYTES_MAX} bytes`,
      );
    }
    if (end > input.length) return end;
    const body = new FieldReader(input, start, end);
    if (this.#client === undefined) this.#connect(offset, body);
    else this.#client.handle(offset, body);
    return end;
  }

  writable(): void {
    this.#client?.writable();
  }

  failed(error: unknown): void {
    const { log } = this.#core;
    const who = { peer: this.#channel.peer, clientId: this.#clientId };
    const { reason, text } = toRefusal(error, 'disconnect');
    if (reason === Reason.unspecifiedError) log.error({ ...who, err: error }, 'An MQTT connection failed');
    else if (ORDINARY_ENDS.includes(reason)) log.debug({ ...who, reason: text }, 'Closed an MQTT connection');
    else this.#core.logRefusal({ ...who, reason: text }, 'Closed an MQTT connection');
    if (this.#terms === undefined) return;
    const replies = new Replies(this.#channel.writer, this.#terms);
    if (this.#client?.isAccepted !== true) this.#refuse(replies, error);
    else if (this.#terms.version === 5) replies.packet({ cmd: 'disconnect', reasonCode: reason }, text);
  }

  closed(): void {
    this.#client?.close();
  }

  #connect(packetStart: number, body: FieldReader): void {
    const version = peekVersion(body);
    // A refusal in the form of 3.1.1 is one that any version can read.
    this.#terms = termsOf(version ?? 4);
    if (version === undefined) {
      throw new MqttError(Reason.unsupportedProtocolVersion, 'The protocol is not MQTT 3.1, 3.1.1 or 5');
    }
    const connect = readRequest('connect', packetStart, body, this.#terms);
    this.#terms = termsOf(version, connect);
    this.#logIn(this.#terms, toLogin(connect, version, this.#core.limits));
  }

  /** What the client has pipelined waits for the CONNACK, and is dropped by a refusal. */
  #logIn(terms: Terms, login: Login): void {
    const channel = this.#channel;
    const { clientId } = login;
    this.#clientId = clientId;
    channel.pause();
    this.#core.authenticate(login.credentials, channel.loginSource).then(
      (identity) =>
        channel.guard(() => {
          this.#client = new Client(channel, this.#core, terms, login, identity);
          this.#client.accept(login);
          this.#core.log.debug(
            { peer: channel.peer, clientId, user: identity.user },
            'An MQTT client connected',
          );
        }),
      (error: unknown) => channel.fail(error),
    );
  }

  #refuse(replies: Replies, error: unknown): void {
    const { reason, text } = toRefusal(error, 'connack');
    const returnCode = this.#terms?.version === 5 ? reason : RETURN_CODES[reason];
    if (returnCode === undefined) return;
    replies.packet({ cmd: 'connack', sessionPresent: false, returnCode, reasonCode: reason }, text);
  }
}
