import { Code, isBinary, isList } from '../codec/codes.ts';
import { AmqpDecodeError } from '../codec/error.ts';
import { Reader, wrongType } from '../codec/reader.ts';
import { Writer } from '../codec/writer.ts';
import { inspectMessage } from './inspect.ts';
import { forEachSection, Section } from './sections.ts';

/** A message to the transaction coordinator: AMQP 1.0, section 4.5. Buffers are views on the payload. */
export type Control =
  /** `globalId`, still encoded, asks for a distributed transaction. */
  | { readonly kind: 'declare'; readonly globalId?: Buffer | undefined }
  | { readonly kind: 'discharge'; readonly txnId: Buffer; readonly fail: boolean };

const DECLARE = 0x31;
const DISCHARGE = 0x32;

/** Writes a declare only of a local transaction. */
export function writeControl(control: Control): Buffer {
  const writer = new Writer();
  writer.descriptor(Section.value);
  writer.descriptor(control.kind === 'declare' ? DECLARE : DISCHARGE);
  const mark = writer.begin('list');
  if (control.kind === 'discharge') {
    writer.binary(control.txnId);
    writer.boolean(control.fail);
  }
  writer.end(mark, control.kind === 'declare' ? 0 : 2);
  return writer.finish();
}

/** Throws AmqpDecodeError. */
export function readControl(payload: Buffer): Control {
  inspectMessage(payload);
  let bodyStart = -1;
  forEachSection(payload, (section, { offset }) => {
    if (section === Section.value) bodyStart = offset;
  });
  if (bodyStart === -1) throw new AmqpDecodeError('A message to the coordinator needs an amqp-value section');
  const what = 'The body of a message to the coordinator';
  const reader = new Reader(payload, bodyStart);
  const descriptor = reader.descriptor(what);
  if (!isList(reader.peek())) throw wrongType(what, 'a described list');
  const count = reader.enter();
  if (descriptor === DECLARE || descriptor === 'amqp:declare:list') {
    return {
      kind: 'declare',
      globalId: count > 0 && reader.peek() !== Code.null ? reader.encoded() : undefined,
    };
  }
  if (descriptor !== DISCHARGE && descriptor !== 'amqp:discharge:list') {
    throw wrongType(what, 'a declare or a discharge');
  }
  if (count === 0 || !isBinary(reader.peek())) throw wrongType('The txn-id of a discharge', 'binary');
  const txnId = reader.bytes();
  return {
    kind: 'discharge',
    txnId,
    fail: count > 1 && reader.boolean('The fail flag of a discharge') === true,
  };
}
