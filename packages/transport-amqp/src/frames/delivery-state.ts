import { type Reader, wrongType } from '../codec/reader.ts';
import type { ErrorFields } from './amqp-error.ts';
import { Descriptor } from './descriptors.ts';
import { binary, required } from './field-checks.ts';
import { Fields } from './fields.ts';
import { ACCEPTED, type DeliveryState, type Outcome } from './performatives.ts';

export function readState(reader: Reader): DeliveryState | undefined {
  const fields = new Fields(reader, 'state');
  switch (fields.code) {
    case Descriptor.received:
      return undefined;
    case Descriptor.declared:
      return { kind: 'declared', transactionId: required(binary, fields.binary('txn-id'), 'txn-id') };
    case Descriptor['transactional-state']:
      return {
        kind: 'transactional',
        transactionId: required(binary, fields.binary('txn-id'), 'txn-id'),
        outcome: fields.composite(readOutcome),
      };
    default:
      return outcomeOf(fields);
  }
}

export function readOutcome(reader: Reader): Outcome {
  return outcomeOf(new Fields(reader, 'outcome'));
}

function outcomeOf(fields: Fields): Outcome {
  switch (fields.code) {
    case Descriptor.accepted:
      return ACCEPTED;
    case Descriptor.released:
      return { kind: 'released' };
    case Descriptor.rejected:
      return { kind: 'rejected', error: fields.composite(readError) };
    case Descriptor.modified:
      return {
        kind: 'modified',
        deliveryFailed: fields.flag('delivery-failed') ?? false,
        undeliverableHere: fields.flag('undeliverable-here') ?? false,
      };
    default:
      throw wrongType('An outcome', 'accepted, rejected, released or modified');
  }
}

function readError(reader: Reader): ErrorFields {
  const fields = new Fields(reader, 'error');
  return { condition: fields.text('condition') ?? '', description: fields.text('description') };
}
