import fc from 'fast-check';
import { Destination } from '../../src/index.ts';

const typed = (type, value) => value.map((each) => ({ type, value: each }));
const signed = (bits) => fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 });

export const anyBytes = fc.uint8Array({ maxLength: 300, size: 'max' }).map((bytes) => Buffer.from(bytes));
export const anyUnicode = fc.string({ unit: 'binary', maxLength: 80, size: 'max' });

/** Generates every kind of content, with its strings drawn from `text`. */
export function anyContent(text) {
  const entries = (value) => fc.array(fc.tuple(text, value), { maxLength: 4 }).map((pairs) => new Map(pairs));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, true, false),
      text,
      anyBytes,
      typed('byte', signed(8)),
      typed('short', signed(16)),
      typed('int', signed(32)),
      typed('long', fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
      typed('float', fc.float()),
      typed('double', fc.double()),
      typed('char', fc.constantFrom('a', '\0', 'é', '\ud800', '😀')),
      typed('list', fc.array(tie('value'), { maxLength: 4 })),
      typed('map', entries(tie('value'))),
    ),
  }));
  const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
  const kinds = fc.constantFrom('queue', 'topic', 'temp-queue', 'temp-topic');
  return fc.record({
    messageId: optional(text),
    correlationId: optional(text),
    replyTo: optional(
      fc.tuple(kinds, fc.constantFrom('a.b', 'topic://é')).map((parts) => new Destination(...parts)),
    ),
    type: optional(text),
    contentType: optional(fc.constantFrom('text/plain', 'image/png')),
    groupSequence: optional(signed(32)),
    properties: entries(value),
    body: fc.oneof(
      fc.constant({ kind: 'none' }),
      anyUnicode.map((each) => ({ kind: 'text', bytes: Buffer.from(each) })),
      fc.record({ kind: fc.constantFrom('bytes', 'object'), bytes: anyBytes }),
      entries(value).map((each) => ({ kind: 'map', entries: each })),
      fc.array(value, { maxLength: 4 }).map((items) => ({ kind: 'stream', items })),
    ),
  });
}

/** A format's content with its getters read, for comparison. */
export function plainContent(content) {
  const { messageId, correlationId, replyTo, type, contentType, groupSequence, properties, body } = content;
  return { messageId, correlationId, replyTo, type, contentType, groupSequence, properties, body };
}
