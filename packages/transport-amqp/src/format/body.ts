import { isUtf8 } from 'node:buffer';
import { type Body, isUtf8Type, type Value } from '@karere/core';
import { Code, isBinary, isText } from '../codec/codes.ts';
import { Reader } from '../codec/reader.ts';
import { Scanner } from '../codec/scanner.ts';
import { MessageType } from './annotations.ts';
import { forEachSection, readSection, Section } from './sections.ts';
import { toValue } from './values.ts';

export const JAVA_OBJECT_TYPE = 'application/x-java-serialized-object';

/** A decoded value takes some hundred bytes, so a body with more stays bytes, in AMQP's encoding. */
export const BODY_VALUES_MAX = 1_000_000;

export interface BodyHints {
  readonly contentType: string | undefined;
  /** It has a content-encoding, such as gzip. */
  readonly isEncoded: boolean;
  /** The value of `x-opt-jms-msg-type`, or -1. */
  readonly messageType: number;
}

/** Takes the body sections of a valid message, which are all of one kind. */
export function readBody(sections: Buffer, hints: BodyHints): Body {
  if (sections.length === 0) return { kind: 'none' };
  const reader = new Reader(sections);
  const section = readSection(reader);
  if (section === Section.data) return binaryBody(joinData(reader), hints);
  while (reader.peek() === Code.described) {
    reader.offset++;
    reader.skip();
  }
  if (section === Section.value && reader.peek() === Code.null) return { kind: 'none' };
  if (isBinary(reader.peek())) return binaryBody(reader.bytes(), hints);
  if (isText(reader.peek())) return textBody(reader.bytes());
  if (countValues(sections) > BODY_VALUES_MAX) return { kind: 'bytes', bytes: sections };
  if (section === Section.sequence) return { kind: 'stream', items: joinSequences(sections) };
  const value = toValue(reader.read());
  if (value !== null && typeof value === 'object' && !Buffer.isBuffer(value)) {
    if (value.type === 'map') return { kind: 'map', entries: value.value };
    if (value.type === 'list') return { kind: 'stream', items: value.value };
  }
  // JMS has no body of one number or boolean; a stream keeps its type.
  return { kind: 'stream', items: [value] };
}

function joinData(first: Reader): Buffer {
  const bytes = first.bytes();
  if (first.offset === first.buffer.length) return bytes;
  // Copied one by one, because there may be millions of sections.
  const joined = Buffer.allocUnsafe(first.buffer.length);
  let length = 0;
  forEachSection(first.buffer, (_section, reader) => {
    length += reader.bytes().copy(joined, length);
  });
  return joined.subarray(0, length);
}

function joinSequences(sections: Buffer): Value[] {
  const items: Value[] = [];
  forEachSection(sections, (_section, reader) => {
    for (let left = reader.enter(); left > 0; left--) items.push(toValue(reader.read()));
  });
  return items;
}

function countValues(sections: Buffer): number {
  const scanner = new Scanner(sections, Number.POSITIVE_INFINITY);
  for (let offset = 0; offset < sections.length; ) offset = scanner.skip(offset, sections.length);
  return scanner.values;
}

function binaryBody(bytes: Buffer, { contentType = '', isEncoded, messageType }: BodyHints): Body {
  if (messageType === MessageType.bytes || isEncoded) return { kind: 'bytes', bytes };
  if (contentType === JAVA_OBJECT_TYPE) return { kind: 'object', bytes };
  return messageType === MessageType.text || isUtf8Type(contentType)
    ? textBody(bytes)
    : { kind: 'bytes', bytes };
}

/** What only claims to be UTF-8 stays bytes, so that no conversion replaces any of them. */
export function textBody(bytes: Buffer): Body {
  return { kind: isUtf8(bytes) ? 'text' : 'bytes', bytes };
}
