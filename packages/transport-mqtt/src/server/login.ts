// What a CONNECT asks for (3.1), in the core's terms.

import { randomUUID } from 'node:crypto';
import type { Credentials, Level, Limits, SessionOptions, Will } from '@karere/core';
import {
  FIELD_BYTES_MAX,
  MqttError,
  malformed,
  protocolError,
  Reason,
  UINT32_MAX,
  type Version,
} from '../codec/codes.ts';
import { FieldReader } from '../codec/field-reader.ts';
import type { Connect, WillFields } from '../codec/mqtt-packet-adapter.ts';
import { NO_PROPERTIES } from '../codec/properties.ts';
import { toPayload, toRetain, toTimeToLiveMs } from '../mapping/incoming.ts';
import { toTarget } from '../mapping/names.ts';

const CLIENT_ID_BYTES_MAX = 1024;
const BRIDGE_FLAG = 0x80;
const PROTOCOL_NAMES: Readonly<Record<number, string>> = { 3: 'MQIsdp', 4: 'MQTT', 5: 'MQTT' };

export interface Login {
  readonly credentials: Credentials | undefined;
  readonly clientId: string;
  readonly isClientIdAssigned: boolean;
  /** 0 for none. */
  readonly keepAliveSeconds: number;
  readonly isKeepAliveAssigned: boolean;
  readonly session: SessionOptions;
}

/** Reads the start of a CONNECT, and leaves the reader where it is. Gives nothing for an unknown version. */
export function peekVersion({ input, offset, end }: FieldReader): Version | undefined {
  const reader = new FieldReader(input, offset, end);
  const name = reader.text();
  if (!Object.values(PROTOCOL_NAMES).includes(name)) throw malformed('The protocol name is not that of MQTT');
  const level = reader.uint8() & ~BRIDGE_FLAG;
  return PROTOCOL_NAMES[level] === name ? (level as Version) : undefined;
}

export function toLogin(connect: Connect, version: Version, limits: Limits): Login {
  const { clean, keepalive, username, password, will, properties = NO_PROPERTIES } = connect;
  if (properties.authenticationMethod !== undefined) {
    throw new MqttError(Reason.badAuthenticationMethod, 'Enhanced authentication is not supported');
  }
  if (properties.authenticationData !== undefined) throw protocolError('Authentication data has no method');
  if (version < 5 && password !== undefined && username === undefined) {
    throw malformed('The CONNECT has a password but no user name');
  }
  const isAnonymous = username === undefined && password === undefined;
  const keepAliveSeconds = version === 5 && keepalive === 0 ? assignedKeepAlive(limits) : keepalive;
  const expirySeconds = version === 5 || clean ? (properties.sessionExpiryInterval ?? 0) : UINT32_MAX;
  return {
    credentials: isAnonymous ? undefined : { user: username ?? '', password: password?.toString() ?? '' },
    clientId: clientIdOf(connect, version),
    isClientIdAssigned: connect.clientId === '',
    keepAliveSeconds,
    isKeepAliveAssigned: keepAliveSeconds !== keepalive,
    session: { resume: !clean, expiryMs: toExpiryMs(expirySeconds), will: will && toWill(will) },
  };
}

export function toExpiryMs(sessionExpiryInterval: number): number {
  return sessionExpiryInterval === UINT32_MAX ? Number.POSITIVE_INFINITY : sessionExpiryInterval * 1000;
}

/** Only for a client that has none: a long one is how a device saves its battery. */
function assignedKeepAlive({ idleTimeoutMs }: Limits): number {
  return Math.min(FIELD_BYTES_MAX, Math.ceil(idleTimeoutMs / 1000));
}

function clientIdOf({ clientId, clean }: Connect, version: Version): string {
  if (Buffer.byteLength(clientId) > CLIENT_ID_BYTES_MAX) {
    throw new MqttError(
      Reason.clientIdentifierNotValid,
      `The client id has more than ${CLIENT_ID_BYTES_MAX} bytes`,
    );
  }
  if (clientId !== '') return clientId;
  if (version === 5 || (version === 4 && clean)) return `karere-${randomUUID()}`;
  throw new MqttError(Reason.clientIdentifierNotValid, 'The client id is empty');
}

function toWill({ topic, payload, qos, retain, properties = NO_PROPERTIES }: WillFields): Will {
  if (qos > 2) throw malformed('The will has QoS 3');
  return {
    destination: toTarget(topic),
    level: qos as Level,
    retain: toRetain(retain, payload),
    delayMs: (properties.willDelayInterval ?? 0) * 1000,
    timeToLiveMs: toTimeToLiveMs(properties),
    payload: toPayload(payload, properties),
  };
}
