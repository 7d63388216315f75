import type { Advisory } from '@karere/core';
import type { Draft } from '../codec/index.ts';
import { toWire } from './names.ts';

/** In the ids that the broker makes up. */
export const BROKER_CONNECTION_ID = 'ID:karere';
export const DestinationOperation = { add: 0, remove: 1 } as const;

type DataStructure = NonNullable<Draft<'Message'>['dataStructure']>;

/** What ActiveMQ's clients look for in an advisory. The ids are the broker's, whatever the protocol. */
export function advisoryStructure(advisory: Advisory): DataStructure {
  const { id = 0, isRemoval, clientId = null, selector = null, messageId } = advisory;
  const destination = advisory.destination === undefined ? null : toWire(advisory.destination);
  const link = { connectionId: BROKER_CONNECTION_ID, sessionId: 0, value: id };
  switch (advisory.subject) {
    case 'destination':
      return {
        kind: 'DestinationInfo',
        destination,
        operation: DestinationOperation[isRemoval ? 'remove' : 'add'],
      };
    case 'connection': {
      const connectionId = { kind: 'ConnectionId', value: `${BROKER_CONNECTION_ID}:${id}` } as const;
      return isRemoval ? removal(connectionId) : { kind: 'ConnectionInfo', connectionId, clientId };
    }
    case 'producer': {
      const producerId = { kind: 'ProducerId', ...link } as const;
      return isRemoval ? removal(producerId) : { kind: 'ProducerInfo', producerId, destination };
    }
    case 'consumer': {
      const consumerId = { kind: 'ConsumerId', ...link } as const;
      return isRemoval
        ? removal(consumerId)
        : { kind: 'ConsumerInfo', consumerId, destination, clientId, selector };
    }
    case 'expired':
    case 'deadLetter': {
      const producerId = { kind: 'ProducerId', ...link } as const;
      return {
        kind: 'Message',
        destination,
        messageId: { kind: 'MessageId', textView: messageId ?? null, producerId },
      };
    }
  }
}

function removal(objectId: Draft<'ConnectionId' | 'ProducerId' | 'ConsumerId'>): DataStructure {
  return { kind: 'RemoveInfo', objectId };
}
