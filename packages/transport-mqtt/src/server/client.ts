import type { Core, Identity } from '@karere/core';
import type { Channel } from '@karere/wire';
import {
  DUP_FLAG,
  Header,
  MqttError,
  malformed,
  PACKET_BYTES_MAX,
  protocolError,
  Reason,
  TYPE_MASK,
} from '../codec/codes.ts';
import type { FieldReader } from '../codec/field-reader.ts';
import { type Disconnect, readRequest } from '../codec/mqtt-packet-adapter.ts';
import { readProperties } from '../codec/properties.ts';
import { Replies } from '../codec/replies.ts';
import { ALIASES_MAX, RECEIVE_MAXIMUM, type Terms } from '../codec/terms.ts';
import { afterSync, type Context } from './context.ts';
import { Inbound } from './inbound.ts';
import { type Login, toExpiryMs } from './login.ts';
import { Outbound } from './outbound.ts';
import { subscribe, unsubscribe } from './subscriptions.ts';

/** [MQTT-3.1.2-22]. */
const SILENT_MS_PER_KEEP_ALIVE_SECOND = 1500;
const MISPLACED: ReadonlyMap<number, string> = new Map([
  [Header.connect, 'A second CONNECT came'],
  [0xf0, 'An AUTH came, but no authentication method was agreed'],
]);

/** Joins a client that has logged in, in any version, to its session in the core. */
export class Client {
  /** Its CONNACK is written. */
  isAccepted = false;
  readonly #context: Context;
  readonly #outbound: Outbound;
  readonly #isSessionStored: boolean;
  /** Made when it is first needed, as many clients only listen. */
  #inbound: Inbound | undefined;

  constructor(channel: Channel, core: Core, terms: Terms, login: Login, identity: Identity) {
    const connection = core.connect(
      { identity, clientId: login.clientId, takesOver: true },
      {
        congestionChanged: (congested) => (congested ? channel.pause() : channel.resume()),
        closed: (error) => channel.fail(error),
      },
    );
    try {
      const session = connection.openSession(login.session, {
        isWritable: () => this.#outbound.isWritable(),
        deliver: (delivery, message) => this.#outbound.deliver(delivery, message),
      });
      this.#context = {
        channel,
        core,
        connection,
        session,
        terms,
        replies: new Replies(channel.writer, terms),
      };
    } catch (error) {
      connection.close('released');
      throw error;
    }
    this.#isSessionStored = login.session.expiryMs > 0;
    this.#outbound = new Outbound(this.#context);
  }

  /** The channel is paused, and is resumed behind the CONNACK. */
  accept(login: Login): void {
    const { channel, core, replies, session, terms } = this.#context;
    const maximumPacketSize = Math.min(core.limits.messageBytes, PACKET_BYTES_MAX);
    const properties = {
      receiveMaximum: RECEIVE_MAXIMUM,
      topicAliasMaximum: ALIASES_MAX,
      maximumPacketSize,
      ...(login.isClientIdAssigned && { assignedClientIdentifier: login.clientId }),
      ...(login.isKeepAliveAssigned && { serverKeepAlive: login.keepAliveSeconds }),
    };
    this.#outbound.holdFor(() => {
      // In 3.1 the flag's byte is reserved.
      const sessionPresent = session.wasResumed && terms.version > 3;
      if (!replies.packet({ cmd: 'connack', sessionPresent, returnCode: 0, reasonCode: 0, properties })) {
        throw new MqttError(Reason.packetTooLarge, 'The CONNACK is larger than the client takes');
      }
      this.isAccepted = true;
      channel.establish(maximumPacketSize, login.keepAliveSeconds * SILENT_MS_PER_KEEP_ALIVE_SECOND);
      channel.resume();
    });
  }

  handle(packetStart: number, body: FieldReader): void {
    const firstByte = body.input[packetStart] as number;
    if ((firstByte & TYPE_MASK) === Header.publish) this.#publisher.publish(firstByte, body);
    else this.#control(firstByte, packetStart, body);
  }

  writable(): void {
    this.#context.session.consumer.wake();
  }

  /** A will that was not cancelled is sent. */
  close(): void {
    this.#context.connection.close('seen');
  }

  get #publisher(): Inbound {
    this.#inbound ??= new Inbound(this.#context);
    return this.#inbound;
  }

  #control(firstByte: number, packetStart: number, body: FieldReader): void {
    const context = this.#context;
    const { terms } = context;
    // 3.1 sets DUP on any packet that it sends again.
    switch (terms.version === 3 ? firstByte & ~DUP_FLAG : firstByte) {
      case Header.puback:
        this.#outbound.acknowledged('puback', body.packetId(), this.#reasonOf(body));
        break;
      case Header.pubrec:
        this.#outbound.acknowledged('pubrec', body.packetId(), this.#reasonOf(body));
        break;
      case Header.pubcomp:
        this.#outbound.acknowledged('pubcomp', body.packetId(), this.#reasonOf(body));
        break;
      case Header.pubrel:
        this.#release(body);
        break;
      case Header.subscribe:
        this.#outbound.holdFor(subscribe(context, readRequest('subscribe', packetStart, body, terms)));
        break;
      case Header.unsubscribe:
        afterSync(context, unsubscribe(context, readRequest('unsubscribe', packetStart, body, terms)));
        break;
      case Header.pingreq:
        body.expectEnd();
        context.replies.pong();
        break;
      case Header.disconnect:
        this.#disconnect(readRequest('disconnect', packetStart, body, terms));
        break;
      default: {
        const misplaced = MISPLACED.get(firstByte);
        if (misplaced !== undefined) throw protocolError(misplaced);
        throw malformed(`No packet from a client starts with 0x${firstByte.toString(16)}`);
      }
    }
  }

  #release(body: FieldReader): void {
    const packetId = body.packetId();
    this.#reasonOf(body);
    this.#publisher.release(packetId);
  }

  /** Reads what follows the identifier of an acknowledgement (3.4.2). */
  #reasonOf(body: FieldReader): number {
    const reason = body.isAtEnd || this.#context.terms.version < 5 ? undefined : body.uint8();
    if (reason !== undefined && !body.isAtEnd) readProperties(body, 'ack');
    body.expectEnd();
    return reason ?? Reason.success;
  }

  #disconnect({ reasonCode = Reason.success, properties }: Disconnect): void {
    const { channel, session } = this.#context;
    const interval = properties?.sessionExpiryInterval;
    if (interval !== undefined) {
      if (interval > 0 && !this.#isSessionStored) {
        throw protocolError(
          'A DISCONNECT cannot give an expiry interval to a session that began without one',
        );
      }
      session.setExpiry(toExpiryMs(interval));
    }
    // [MQTT-3.14.4-3].
    if (reasonCode === Reason.success) session.cancelWill();
    this.close();
    channel.close();
  }
}
