// MQTT 5 properties (2.2.2), as clients send them.

import { MqttError, malformed, PARSED_BYTES_MAX, protocolError, Reason } from './codes.ts';
import { FieldReader } from './field-reader.ts';

export interface Properties {
  payloadFormatIndicator?: number;
  messageExpiryInterval?: number;
  contentType?: string;
  responseTopic?: string;
  correlationData?: Buffer;
  subscriptionIdentifier?: number;
  sessionExpiryInterval?: number;
  authenticationMethod?: string;
  authenticationData?: Buffer;
  requestProblemInformation?: number;
  willDelayInterval?: number;
  requestResponseInformation?: number;
  serverReference?: string;
  reasonString?: string;
  receiveMaximum?: number;
  topicAliasMaximum?: number;
  topicAlias?: number;
  userProperties?: [string, string][];
  maximumPacketSize?: number;
}

export type Place = 'connect' | 'will' | 'publish' | 'ack' | 'subscribe' | 'unsubscribe' | 'disconnect';

interface Definition {
  readonly id: number;
  readonly type: 'uint8' | 'uint16' | 'uint32' | 'varint' | 'text' | 'binary';
  readonly places: readonly Place[];
  readonly min?: number;
  readonly max?: number;
}

type SingleName = Exclude<keyof Properties, 'userProperties'>;

const MESSAGES: readonly Place[] = ['publish', 'will'];

export const USER_PROPERTY_ID = 0x26;
export const PROPERTY = {
  payloadFormatIndicator: { id: 0x01, type: 'uint8', places: MESSAGES, max: 1 },
  messageExpiryInterval: { id: 0x02, type: 'uint32', places: MESSAGES },
  contentType: { id: 0x03, type: 'text', places: MESSAGES },
  responseTopic: { id: 0x08, type: 'text', places: MESSAGES },
  correlationData: { id: 0x09, type: 'binary', places: MESSAGES },
  subscriptionIdentifier: { id: 0x0b, type: 'varint', places: ['subscribe'], min: 1 },
  sessionExpiryInterval: { id: 0x11, type: 'uint32', places: ['connect', 'disconnect'] },
  authenticationMethod: { id: 0x15, type: 'text', places: ['connect'] },
  authenticationData: { id: 0x16, type: 'binary', places: ['connect'] },
  requestProblemInformation: { id: 0x17, type: 'uint8', places: ['connect'], max: 1 },
  willDelayInterval: { id: 0x18, type: 'uint32', places: ['will'] },
  requestResponseInformation: { id: 0x19, type: 'uint8', places: ['connect'], max: 1 },
  serverReference: { id: 0x1c, type: 'text', places: ['disconnect'] },
  reasonString: { id: 0x1f, type: 'text', places: ['ack', 'disconnect'] },
  receiveMaximum: { id: 0x21, type: 'uint16', places: ['connect'], min: 1 },
  topicAliasMaximum: { id: 0x22, type: 'uint16', places: ['connect'] },
  topicAlias: { id: 0x23, type: 'uint16', places: ['publish'] },
  maximumPacketSize: { id: 0x27, type: 'uint32', places: ['connect'], min: 1 },
} as const satisfies Record<SingleName, Definition>;

const NAMES_BY_ID = new Map<number, SingleName>(
  Object.entries(PROPERTY).map(([name, { id }]) => [id, name as SingleName]),
);

export const NO_PROPERTIES: Readonly<Properties> = {};

export function readProperties(packet: FieldReader, place: Place): Readonly<Properties> {
  const bytes = packet.varint();
  if (bytes === 0) return NO_PROPERTIES;
  const reader = new FieldReader(packet.input, packet.pass(bytes), packet.offset);
  if (bytes > PARSED_BYTES_MAX) {
    throw new MqttError(Reason.packetTooLarge, `Properties take more than ${PARSED_BYTES_MAX} bytes`);
  }
  const properties: Properties = {};
  while (!reader.isAtEnd) {
    const id = reader.varint();
    if (id === USER_PROPERTY_ID) {
      properties.userProperties ??= [];
      properties.userProperties.push([reader.text(), reader.text()]);
    } else {
      readSingle(reader, id, place, properties);
    }
  }
  return properties;
}

function readSingle(
  reader: FieldReader,
  id: number,
  place: Place,
  properties: Partial<Record<SingleName, unknown>>,
): void {
  const name = NAMES_BY_ID.get(id);
  if (name === undefined) throw malformed(`A client cannot send the property ${id}`);
  const { type, places, min = 0, max = Number.POSITIVE_INFINITY }: Definition = PROPERTY[name];
  if (!places.includes(place))
    throw protocolError(`The property ${name} has no place in a client's ${place}`);
  if (properties[name] !== undefined) throw protocolError(`The property ${name} is given twice`);
  const value = reader[type]();
  if (typeof value === 'number' && (value < min || value > max)) {
    throw protocolError(`The property ${name} cannot be ${value}`);
  }
  properties[name] = value;
}
