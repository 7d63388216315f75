import type { Clock, SessionDelivery } from '@karere/core';
import type { Writer } from '@karere/wire';
import { DUP_FLAG, Header, RETAIN_FLAG, UINT32_MAX } from './codes.ts';
import { varintBytes, writeBinary, writeBytes, writeUint16, writeVarint } from './field-writer.ts';
import { PROPERTY } from './properties.ts';
import type { Terms } from './terms.ts';

const NO_BYTES = Buffer.alloc(0);
const EXPIRY_BYTES = 5;
const ALIAS_BYTES = 3;

/** The parts of a PUBLISH that are the same for every subscriber. */
export interface SharedParts {
  readonly topic: string;
  readonly topicBytes: Buffer;
  /** Encoded, without their length. */
  readonly properties: Buffer;
  readonly payload: Buffer;
}

/** Encodes one client's PUBLISH packets (3.3) in place, and keeps its topic aliases. */
export class PublishWriter {
  readonly #writer: Writer;
  readonly #terms: Terms;
  readonly #clock: Clock;
  /** The first topics that it is sent keep theirs. */
  #aliases: Map<string, number> | undefined;

  constructor(writer: Writer, terms: Terms, clock: Clock) {
    this.#writer = writer;
    this.#terms = terms;
    this.#clock = clock;
  }

  /** Writes nothing, and says so, if the packet is larger than the client takes. */
  write(parts: SharedParts, delivery: SessionDelivery, packetId: number): boolean {
    const { aliasesMax } = this.#terms;
    if (aliasesMax > 0) {
      this.#aliases ??= new Map();
      const known = this.#aliases.get(parts.topic);
      const alias = known ?? this.#aliases.size + 1;
      const topic = known === undefined ? parts.topicBytes : NO_BYTES;
      if (alias <= aliasesMax && this.#write(parts, delivery, packetId, topic, alias)) {
        this.#aliases.set(parts.topic, alias);
        return true;
      }
    }
    return this.#write(parts, delivery, packetId, parts.topicBytes, 0);
  }

  #write(
    parts: SharedParts,
    delivery: SessionDelivery,
    packetId: number,
    topic: Buffer,
    alias: number,
  ): boolean {
    const writer = this.#writer;
    const hasProperties = this.#terms.version === 5;
    const propertiesBytes = hasProperties ? parts.properties.length + ownPropertiesBytes(delivery, alias) : 0;
    let headBytes = 2 + topic.length + (delivery.level > 0 ? 2 : 0);
    if (hasProperties) headBytes += varintBytes(propertiesBytes) + propertiesBytes;
    const length = headBytes + parts.payload.length;
    const fixedBytes = 1 + varintBytes(length);
    if (fixedBytes + length > this.#terms.packetBytesMax) return false;

    let at = writer.reserve(fixedBytes + headBytes);
    const { buffer } = writer;
    buffer[at] = firstByte(delivery);
    at = writeBinary(buffer, writeVarint(buffer, at + 1, length), topic);
    if (delivery.level > 0) at = writeUint16(buffer, at, packetId);
    if (hasProperties) {
      at = this.#writeOwnProperties(buffer, writeVarint(buffer, at, propertiesBytes), delivery, alias);
      at = writeBytes(buffer, at, parts.properties);
    }
    writer.commit(at);
    writer.write(parts.payload);
    return true;
  }

  #writeOwnProperties(buffer: Buffer, offset: number, delivery: SessionDelivery, alias: number): number {
    let at = offset;
    if (delivery.expiresAt !== 0) {
      // What is left of it [MQTT-3.3.2-6]. A message that is sent again may be overdue.
      const seconds = Math.ceil((delivery.expiresAt - this.#clock.now()) / 1000);
      buffer[at] = PROPERTY.messageExpiryInterval.id;
      at = buffer.writeUInt32BE(Math.min(Math.max(seconds, 1), UINT32_MAX), at + 1);
    }
    if (alias !== 0) {
      buffer[at] = PROPERTY.topicAlias.id;
      at = writeUint16(buffer, at + 1, alias);
    }
    for (const identifier of delivery.identifiers) {
      buffer[at] = PROPERTY.subscriptionIdentifier.id;
      at = writeVarint(buffer, at + 1, identifier);
    }
    return at;
  }
}

function ownPropertiesBytes({ expiresAt, identifiers }: SessionDelivery, alias: number): number {
  let bytes = (expiresAt === 0 ? 0 : EXPIRY_BYTES) + (alias === 0 ? 0 : ALIAS_BYTES);
  for (const identifier of identifiers) bytes += 1 + varintBytes(identifier);
  return bytes;
}

function firstByte({ level, redeliveries, sequence, isRetained }: SessionDelivery): number {
  // A message that returned to its group comes under a new packet identifier, so it is no duplicate.
  const isDuplicate = level > 0 && redeliveries > 0 && sequence !== undefined;
  return Header.publish | (isDuplicate ? DUP_FLAG : 0) | (level << 1) | (isRetained ? RETAIN_FLAG : 0);
}
