// From a PUBLISH or a will to what the core takes.

import { isUtf8 } from 'node:buffer';
import { BrokerError, coreFormat, type SendRequest } from '@karere/core';
import { NO_PROPERTIES, type Properties } from '../codec/properties.ts';
import { toCorrelationId } from './correlation.ts';
import { toDestination } from './names.ts';

const NONE: ReadonlyMap<string, string> = new Map();

/** A copy of the bytes, in the core's format. Throws as `toDestination` does. */
export function toPayload(bytes: Buffer, given: Readonly<Properties>): Buffer {
  if (given === NO_PROPERTIES)
    return coreFormat.fromContent({ properties: NONE, body: { kind: 'bytes', bytes } });
  const { payloadFormatIndicator, contentType, responseTopic, correlationData, userProperties } = given;
  const isText = payloadFormatIndicator === 1;
  if (isText && !isUtf8(bytes)) {
    throw new BrokerError('INVALID_MESSAGE', 'The payload is not UTF-8, as its format indicator says it is');
  }
  const properties = userProperties === undefined ? NONE : new Map(userProperties);
  return coreFormat.fromContent({
    correlationId: correlationData === undefined ? undefined : toCorrelationId(correlationData),
    replyTo: responseTopic === undefined ? undefined : toDestination(responseTopic),
    contentType,
    groupSequence: toGroupSequence(properties.get('JMSXGroupSeq')),
    properties,
    repeatedProperties: userProperties?.length === properties.size ? undefined : userProperties,
    declaresBytes: payloadFormatIndicator === 0,
    body: { kind: isText ? 'text' : 'bytes', bytes },
  });
}

function toGroupSequence(text: string | undefined): number | undefined {
  return text !== undefined && /^-?\d{1,9}$/.test(text) ? Number(text) : undefined;
}

export function toGroup({ userProperties }: Readonly<Properties>): string | undefined {
  return userProperties?.findLast(([name]) => name === 'JMSXGroupID')?.[1];
}

/** An empty payload deletes the retained message [MQTT-3.3.1-6]. */
export function toRetain(isRetained: boolean, bytes: Buffer): SendRequest['retain'] {
  if (!isRetained) return undefined;
  return bytes.length === 0 ? 'clear' : 'set';
}

/** 0 for no limit, which is also how Mosquitto reads an interval of 0. */
export function toTimeToLiveMs({ messageExpiryInterval = 0 }: Readonly<Properties>): number {
  return messageExpiryInterval * 1000;
}
