// The one place where mqtt-packet is used. It reads and writes the packets that are off the hot path.

import mqttPacket, { type Packet } from 'mqtt-packet';
import { Header, malformed, type Version } from './codes.ts';
import type { FieldReader } from './field-reader.ts';
import { NO_PROPERTIES, type Place, type Properties, readProperties } from './properties.ts';

// Its cache is 65,536 buffers, to speed up the packets that we write ourselves.
(mqttPacket.writeToStream as unknown as { cacheNumbers: boolean }).cacheNumbers = false;

interface WithProperties {
  readonly properties?: Properties;
}

export interface WillFields extends WithProperties {
  readonly topic: string;
  readonly payload: Buffer;
  readonly qos: number;
  readonly retain: boolean;
}

export interface Connect extends WithProperties {
  readonly bridgeMode?: boolean;
  readonly clean: boolean;
  readonly keepalive: number;
  readonly clientId: string;
  readonly will?: WillFields;
  readonly username?: string;
  readonly password?: Buffer;
}

export interface SubscriptionFields {
  readonly topic: string;
  readonly qos: 0 | 1 | 2;
  /** No Local. */
  readonly nl?: boolean;
  /** Retain As Published. */
  readonly rap?: boolean;
  /** Retain Handling. */
  readonly rh?: 0 | 1 | 2;
}

export interface Subscribe extends WithProperties {
  readonly messageId: number;
  readonly subscriptions: readonly SubscriptionFields[];
}

export interface Unsubscribe {
  readonly messageId: number;
  readonly unsubscriptions: readonly string[];
}

export interface Disconnect extends WithProperties {
  readonly reasonCode?: number;
}

interface Requests {
  connect: Connect;
  subscribe: Subscribe;
  unsubscribe: Unsubscribe;
  disconnect: Disconnect;
}

export interface Dialect {
  readonly version: Version;
  /** A broker that bridges to us, with Mosquitto's flag in its protocol level. */
  readonly isBridge?: boolean;
}

interface ParserInternals {
  /** From the start of the body. */
  _pos: number;
  _parsePayload(): boolean;
}

/**
 * The parser's own readers of strings and properties accept bad UTF-8, reorder user properties and
 * read past a short field, so ours take their place. They are not public API: hence the exact version.
 */
export function readRequest<Kind extends keyof Requests>(
  kind: Kind,
  packetStart: number,
  body: FieldReader,
  { version, isBridge }: Dialect,
): Requests[Kind] {
  const parser = mqttPacket.parser({ protocolVersion: version, bridgeMode: isBridge });
  const internals = parser as unknown as ParserInternals;
  const parsePayload = internals._parsePayload.bind(parser);
  const start = body.offset;
  let place: Place = kind;
  const strictly = (read: () => unknown) => (): unknown => {
    body.offset = start + internals._pos;
    const value = read();
    internals._pos = body.offset - start;
    return value;
  };
  Object.assign(parser, {
    _parseNum: strictly(() => body.uint16()),
    _parseString: strictly(() => body.text()),
    _parseBuffer: strictly(() => body.binary()),
    _parseProperties: strictly(() => {
      const properties = kind === 'disconnect' && body.isAtEnd ? NO_PROPERTIES : readProperties(body, place);
      place = 'will';
      return properties;
    }),
    _parsePayload: (): boolean => {
      const isComplete = parsePayload();
      strictly(() => body.expectEnd())();
      return isComplete;
    },
  });
  let request: unknown;
  parser.on('packet', (packet) => {
    request = packet;
  });
  parser.on('error', (error: Error) => {
    throw malformed(`The ${kind.toUpperCase()} is malformed: ${error.message}`);
  });
  // The caller has checked the flags, which may include the DUP of 3.1.
  parser.parse(Buffer.of(Header[kind]));
  parser.parse(body.input.subarray(packetStart + 1, body.end));
  return request as Requests[Kind];
}

export function encodePacket(packet: Packet, version: Version): Buffer {
  return mqttPacket.generate(packet, { protocolVersion: version });
}

export type { Packet };
