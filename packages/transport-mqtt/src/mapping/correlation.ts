// Correlation data is bytes, and other protocols' correlation ids are text. Each comes back as it
// went: bytes that are not plain text are spelled as JMS spells a binary AMQP id.

import { isUtf8 } from 'node:buffer';

const BINARY_PREFIX = 'ID:AMQP_BINARY:';
const HEX = /^[0-9A-F]+$/;
const CONTROL = /\p{Cc}/u;

export function toCorrelationId(data: Buffer): string {
  return plainText(data) ?? BINARY_PREFIX + data.toString('hex').toUpperCase();
}

export function toCorrelationData(id: string): Buffer {
  return spelledBytes(id) ?? Buffer.from(id);
}

function plainText(data: Buffer): string | undefined {
  if (!isUtf8(data)) return undefined;
  const text = data.toString();
  return CONTROL.test(text) || spelledBytes(text) !== undefined ? undefined : text;
}

/** The bytes, if `toCorrelationId` spells them so. */
function spelledBytes(id: string): Buffer | undefined {
  if (!id.startsWith(BINARY_PREFIX)) return undefined;
  const hex = id.slice(BINARY_PREFIX.length);
  if (hex.length % 2 !== 0 || !HEX.test(hex)) return undefined;
  const data = Buffer.from(hex, 'hex');
  return plainText(data) === undefined ? data : undefined;
}
