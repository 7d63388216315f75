import { BrokerError, type Completion, coreFormat, DEFAULT_PRIORITY, type SendRequest } from '@karere/core';
import { DUP_FLAG, MqttError, malformed, protocolError, RETAIN_FLAG, Reason } from '../codec/codes.ts';
import type { FieldReader } from '../codec/field-reader.ts';
import { NO_PROPERTIES, type Properties, readProperties } from '../codec/properties.ts';
import { RECEIVE_MAXIMUM } from '../codec/terms.ts';
import { toGroup, toPayload, toRetain, toTimeToLiveMs } from '../mapping/incoming.ts';
import { AckQueue, type PendingAck } from './ack-queue.ts';
import type { Context } from './context.ts';
import { asBrokerError, toRefusal } from './refusals.ts';
import { type Target, Targets } from './targets.ts';

/** What a client publishes, and the receiver's side of QoS 1 and 2 (4.3). */
export class Inbound {
  readonly #context: Context;
  readonly #targets = new Targets();
  readonly #acks: AckQueue;
  /** This connection's packets at QoS 2 that have had no PUBREL. */
  readonly #unreleased = new Set<number>();

  constructor(context: Context) {
    this.#context = context;
    this.#acks = new AckQueue(context.channel, context.replies);
  }

  publish(firstByte: number, body: FieldReader): void {
    const { connection, session, terms } = this.#context;
    const qos = qosOf(firstByte);
    if (qos === 3) throw malformed('A PUBLISH has QoS 3');
    if (qos === 0 && firstByte & DUP_FLAG) throw malformed('A PUBLISH at QoS 0 has the DUP flag');
    const topicStart = body.pass(body.uint16());
    const topicEnd = body.offset;
    const packetId = qos > 0 ? body.packetId() : 0;
    const properties = terms.version === 5 ? readProperties(body, 'publish') : NO_PROPERTIES;
    const target = this.#targets.resolve(body.input, topicStart, topicEnd, properties.topicAlias);
    const request = this.#toRequest(firstByte, target, properties, body.rest());
    const done = qos === 0 ? this.#sentUnacknowledged : this.#acknowledger(qos, packetId);
    if (request instanceof BrokerError) done(request);
    else if (qos === 2) session.sendOnce(request, packetId, done);
    else connection.send(request, done);
  }

  /** Once PUBCOMP is out the identifier may be used again, so the receipt must be gone for good. */
  release(packetId: number): void {
    const { connection, session } = this.#context;
    const wasKept = session.forgetReceipt(packetId);
    if (this.#unreleased.delete(packetId) && !wasKept) {
      throw protocolError(`The PUBREL for packet ${packetId} came before its PUBREC`);
    }
    const ack = this.#acks.add('pubcomp', packetId);
    // In a resumed session its PUBCOMP was lost, which is no error (3.7.2.1). MQTT.js would fail the publish.
    const isKnown = wasKept || session.wasResumed;
    connection.afterSync(() =>
      this.#acks.complete(ack, isKnown ? Reason.success : Reason.packetIdentifierNotFound),
    );
  }

  #toRequest(
    firstByte: number,
    target: Target,
    properties: Properties,
    bytes: Buffer,
  ): SendRequest | BrokerError {
    if (target instanceof BrokerError) return target;
    const timeToLiveMs = toTimeToLiveMs(properties);
    try {
      return {
        destination: target,
        durable: qosOf(firstByte) > 0,
        exactlyOnce: qosOf(firstByte) === 2,
        retain: toRetain((firstByte & RETAIN_FLAG) !== 0, bytes),
        priority: DEFAULT_PRIORITY,
        timestamp: 0,
        expiresAt: timeToLiveMs === 0 ? 0 : this.#context.core.clock.now() + timeToLiveMs,
        deliverAt: 0,
        group: toGroup(properties),
        format: coreFormat,
        payload: toPayload(bytes, properties),
      };
    } catch (error) {
      return asBrokerError(error);
    }
  }

  #acknowledger(qos: number, packetId: number): Completion {
    if (qos === 2) this.#unreleased.add(packetId);
    if (this.#unreleased.size > RECEIVE_MAXIMUM && this.#context.terms.version === 5) {
      throw new MqttError(
        Reason.receiveMaximumExceeded,
        `More than ${RECEIVE_MAXIMUM} packets await a PUBREL`,
      );
    }
    const ack = this.#acks.add(qos === 2 ? 'pubrec' : 'puback', packetId);
    return (error) => (error === undefined ? this.#acks.complete(ack) : this.#refuse(ack, error));
  }

  /** Before MQTT 5 the only way to say no is to hang up, which leaves the message with its sender. */
  #refuse(ack: PendingAck, error: BrokerError): void {
    const { channel, terms } = this.#context;
    if (terms.version < 5 || error.code === 'BROKER_STOPPING') {
      channel.fail(error);
      return;
    }
    if (ack.kind === 'pubrec') this.#unreleased.delete(ack.packetId);
    const { reason, text } = toRefusal(error, 'puback');
    this.#acks.complete(ack, reason, text);
  }

  readonly #sentUnacknowledged: Completion = (error) => {
    // A client that asks and then leaves must not be able to disconnect the one that answers.
    if (error !== undefined && error.code !== 'DESTINATION_NOT_FOUND') this.#context.channel.fail(error);
  };
}

function qosOf(firstByte: number): number {
  return (firstByte >>> 1) & 3;
}
