import { AmqpDecodeError } from '../codec/error.ts';
import { Reader } from '../codec/reader.ts';
import { skipValue } from '../codec/scanner.ts';
import { AmqpError, Condition } from './amqp-error.ts';
import { decodeFrame } from './decode-control.ts';
import { readState } from './delivery-state.ts';
import { Descriptor } from './descriptors.ts';
import { flag, required, uint } from './field-checks.ts';
import { Fields } from './fields.ts';
import type { Disposition, Performative, SaslFrame, Transfer } from './performatives.ts';

export const FRAME_HEADER_BYTES = 8;
/** The largest frame that Karere reads or writes. A larger message takes several. */
export const FRAME_BYTES_MAX = 128 * 1024;
export const FrameType = { amqp: 0, sasl: 1 } as const;

const SIZE_BYTES = 4;

/** Where the frame at `offset` ends, as far as the input tells. A bad size is refused at once (2.3.1). */
export function frameEnd(input: Buffer, offset: number): number {
  if (input.length - offset < SIZE_BYTES) return offset + SIZE_BYTES;
  const size = input.readUInt32BE(offset);
  if (size < FRAME_HEADER_BYTES || size > FRAME_BYTES_MAX) {
    throw new AmqpError(
      Condition.framingError,
      `A frame has the size ${size}, which is not from ${FRAME_HEADER_BYTES} to ${FRAME_BYTES_MAX} bytes`,
    );
  }
  return offset + size;
}

export function frameChannel(input: Buffer, offset: number): number {
  return input.readUInt16BE(offset + 6);
}

/** Reads a whole frame of the given type. An empty one, which is a heart-beat, gives undefined. */
export function readPerformative(
  input: Buffer,
  offset: number,
  end: number,
  type: number,
): Performative | SaslFrame | undefined {
  const start = offset + (input[offset + 4] as number) * 4;
  if (start < offset + FRAME_HEADER_BYTES || start > end) {
    throw new AmqpError(Condition.framingError, 'The data offset of a frame lies outside its body');
  }
  if (input[offset + 5] !== type) {
    throw new AmqpError(Condition.framingError, `A frame has the type ${input[offset + 5]}, not ${type}`);
  }
  if (start === end) return undefined;
  const payloadStart = skipValue(input, start, end);
  const fields = new Fields(new Reader(input, start), 'A performative');
  if (fields.code === Descriptor.transfer) return readTransfer(fields, input, payloadStart, end);
  if (payloadStart < end) throw new AmqpDecodeError('Only a transfer may have bytes after its performative');
  if (fields.code === Descriptor.disposition) return readDisposition(fields);
  return decodeFrame(fields.code ?? -1, input.subarray(offset, end));
}

function readTransfer(fields: Fields, input: Buffer, payloadStart: number, payloadEnd: number): Transfer {
  const handle = required(uint, fields.uint('handle'), 'handle');
  const deliveryId = fields.uint('delivery-id');
  fields.skip(); // delivery-tag
  const messageFormat = fields.uint('message-format') ?? 0;
  const settled = fields.flag('settled') ?? false;
  const more = fields.flag('more') ?? false;
  fields.skip(); // rcv-settle-mode
  const state = fields.composite(readState);
  const resume = fields.flag('resume') ?? false;
  const aborted = fields.flag('aborted') ?? false;
  return {
    kind: 'transfer',
    handle,
    deliveryId,
    messageFormat,
    settled,
    more,
    state,
    resume,
    aborted,
    input,
    payloadStart,
    payloadEnd,
  };
}

function readDisposition(fields: Fields): Disposition {
  const isReceiver = required(flag, fields.flag('role'), 'role');
  const first = required(uint, fields.uint('first'), 'first');
  const last = fields.uint('last') ?? first;
  const settled = fields.flag('settled') ?? false;
  return { kind: 'disposition', isReceiver, first, last, settled, state: fields.composite(readState) };
}
