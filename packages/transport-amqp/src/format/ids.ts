// Message and correlation ids as text, spelled as the AMQP JMS mapping (and so Qpid JMS) does.
// The text names the AMQP type, so an id that comes back over another protocol gets its type again.

import type { AmqpValue } from '../codec/reader.ts';
import type { Writer } from '../codec/writer.ts';
import { uuidText } from './values.ts';

const TYPED_ID = /^ID:AMQP_(UUID|ULONG|BINARY|STRING|NO_PREFIX):/;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const ULONG = /^\d{1,20}$/;
const NOT_HEX = /[^0-9a-f]/i;

export function messageIdText(id: AmqpValue): string | undefined {
  const text = correlationIdText(id);
  return text === undefined || text.startsWith('ID:') ? text : `ID:AMQP_NO_PREFIX:${text}`;
}

export function correlationIdText(id: AmqpValue): string | undefined {
  if (id === null || typeof id === 'boolean') return undefined;
  switch (id.type) {
    case 'string':
    case 'symbol':
      return TYPED_ID.test(id.value) ? `ID:AMQP_STRING:${id.value}` : id.value;
    case 'uuid':
      return `ID:AMQP_UUID:${uuidText(id.value)}`;
    case 'ulong':
      return `ID:AMQP_ULONG:${id.value}`;
    case 'binary':
      return `ID:AMQP_BINARY:${id.value.toString('hex').toUpperCase()}`;
    default:
      // No other type is legal, but some clients send whatever number they are given.
      return typeof id.value === 'number' || typeof id.value === 'bigint' ? String(id.value) : undefined;
  }
}

/** Text that names a type but does not fit it stays a string. */
export function writeId(writer: Writer, text: string): void {
  const [prefix = '', type] = TYPED_ID.exec(text) ?? [];
  const rest = text.slice(prefix.length);
  if (type === 'STRING' || type === 'NO_PREFIX') writer.string(rest);
  else if (type === 'UUID' && UUID.test(rest)) writer.uuid(Buffer.from(rest.replaceAll('-', ''), 'hex'));
  else if (type === 'ULONG' && ULONG.test(rest) && BigInt(rest) < 2n ** 64n)
    writer.bigint('ulong', BigInt(rest));
  else if (type === 'BINARY' && rest.length % 2 === 0 && !NOT_HEX.test(rest))
    writer.binary(Buffer.from(rest, 'hex'));
  else writer.string(text);
}
