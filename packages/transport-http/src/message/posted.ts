// A POST to ActiveMQ's route: parameters in the query or in a form, and a body.

import { type Body, PRIORITY_MAX, quote, type Value } from '@karere/core';
import * as z from 'zod';
import { invalid } from '../errors.ts';
import { PROPERTIES_MAX } from '../limits.ts';
import { text, wholeNumber } from '../server/schemas.ts';
import { DESTINATION_PARAMETERS } from './destination.ts';
import { bodyOf, type Draft, typedBody } from './incoming.ts';

const OWN_PARAMETERS = {
  ...DESTINATION_PARAMETERS,
  body: text().optional().describe('The text, instead of a request body'),
  JMSDeliveryMode: text().optional().describe('`persistent` (the default), or anything else for not'),
  JMSPriority: wholeNumber(0, PRIORITY_MAX).optional().describe('4 by default'),
  JMSTimeToLive: wholeNumber(0).optional().describe('In milliseconds'),
  JMSExpiration: wholeNumber(0).optional().describe('In epoch milliseconds'),
  JMSCorrelationID: text().optional(),
  JMSReplyTo: text().optional().describe('`queue://NAME`, `topic://NAME` or the name of a queue'),
  JMSType: text().optional(),
  JMSXGroupID: text().optional(),
  JMSXGroupSeq: wholeNumber(-1, 2 ** 31 - 1).optional(),
};

export const PostParameters = z
  .object({
    ...OWN_PARAMETERS,
    // Properties, which the core reads.
    AMQ_SCHEDULED_DELAY: text().optional().describe('Milliseconds before it is delivered'),
    AMQ_SCHEDULED_PERIOD: text().optional().describe('Milliseconds between repeats'),
    AMQ_SCHEDULED_REPEAT: text().optional().describe('Deliveries after the first, or -1 for no end'),
    AMQ_SCHEDULED_CRON: text().optional().describe('A cron entry of five fields'),
    action: text()
      .optional()
      .describe('`unsubscribe` sends nothing, and ends the subscriptions that `clientId` keeps'),
    clientId: text().optional(),
  })
  .catchall(text());

export interface PostedBody {
  readonly body: Body;
  readonly contentType?: string | undefined;
}

type Parameters = Record<string, string | string[] | undefined>;

const FORM_TYPE = /^\s*application\/x-www-form-urlencoded\s*(;|$)/i;
const FORM_START = /^[\w.%+*~-]+=/;
const FORM_START_BYTES = 1024;
const JSON_GUESS_BYTES_MAX = 1024 * 1024;
const NO_BYTES = Buffer.alloc(0);
const AMPERSAND = 0x26;
const EQUALS = 0x3d;
const PERCENT = 0x25;
const PLUS = 0x2b;
const SPACE = 0x20;

/** Finds the message's body, and adds a form's other fields to the parameters. */
export function readPosted(
  parameters: Parameters,
  bytes: Buffer | undefined = NO_BYTES,
  contentType: string | undefined,
  fieldBytesMax: number,
): PostedBody {
  for (const name in parameters) checkName(name);
  // curl -d calls anything a form, so only what looks like one is taken for one.
  const claimsForm = contentType !== undefined && FORM_TYPE.test(contentType);
  const isForm = claimsForm && FORM_START.test(bytes.toString('latin1', 0, FORM_START_BYTES));
  const hasBodyParameter = parameters.body !== undefined;
  if (isForm && (hasBodyParameter || hasField(bytes, 'body=') || hasField(bytes, 'action=unsubscribe&'))) {
    const field = readForm(bytes, parameters, fieldBytesMax);
    if (field !== undefined) return { body: bodyOf(field, true) };
  } else if (hasBodyParameter && bytes.length > 0) {
    throw invalid('There is both a body parameter and a request body');
  }
  if (hasBodyParameter) return { body: bodyOf(Buffer.from(String(parameters.body)), true) };
  if (!claimsForm) return { body: typedBody(bytes, contentType), contentType };
  return { body: bodyOf(bytes, true), contentType: isForm ? contentType : guessType(bytes) };
}

/** The schema would drop this one without a word. */
function checkName(name: string): void {
  if (name === '__proto__') throw invalid('__proto__ cannot be the name of a property');
}

function hasField(form: Buffer, start: string): boolean {
  const head = `${form.toString('latin1', 0, start.length)}&`;
  const tail = `${form.toString('latin1', Math.max(form.length - start.length, 0))}&`;
  return head.startsWith(start) || form.includes(`&${start}`) || tail === `&${start}`;
}

function guessType(bytes: Buffer): string | undefined {
  if (bytes.length > JSON_GUESS_BYTES_MAX || !/^\s*[[{]/.test(bytes.toString('latin1', 0, 64)))
    return undefined;
  try {
    JSON.parse(bytes.toString());
    return 'application/json';
  } catch {
    return undefined;
  }
}

/** Gives the `body` field. It is decoded as bytes, so that one in another charset is not mangled. */
function readForm(form: Buffer, parameters: Parameters, fieldBytesMax: number): Buffer | undefined {
  let body: Buffer | undefined;
  let bytesLeft = fieldBytesMax;
  for (let start = 0, end = 0; start < form.length; start = end + 1) {
    end = indexOrEnd(form, AMPERSAND, start);
    const field = form.subarray(start, end);
    const nameEnd = indexOrEnd(field, EQUALS, 0);
    const isBody = nameEnd === 4 && field.toString('latin1', 0, nameEnd) === 'body';
    if (!isBody) bytesLeft -= field.length + 1;
    if (bytesLeft < 0) throw invalid(`The form's fields beside body are over ${fieldBytesMax} bytes`);
    if (field.length === 0) continue;
    const name = percentDecode(field.subarray(0, nameEnd)).toString();
    const value = percentDecode(field.subarray(nameEnd + 1));
    if (Object.hasOwn(parameters, name) || (isBody && body !== undefined)) {
      throw invalid(`In the parameters, ${quote(name)}: expected it once`);
    }
    checkName(name);
    if (isBody) body = value;
    else parameters[name] = value.toString();
  }
  return body;
}

function indexOrEnd(bytes: Buffer, byte: number, from: number): number {
  const index = bytes.indexOf(byte, from);
  return index === -1 ? bytes.length : index;
}

const HEX_VALUES = Int8Array.from({ length: 256 }, (_, byte) =>
  '0123456789abcdef'.indexOf(String.fromCharCode(byte).toLowerCase()),
);

/** In place. As in the URL standard, a `%` that starts no escape stays. */
function percentDecode(bytes: Buffer): Buffer {
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    let byte = bytes[at] as number;
    if (byte === PLUS) {
      byte = SPACE;
    } else if (byte === PERCENT && at + 2 < bytes.length) {
      const high = HEX_VALUES[bytes[at + 1] as number] as number;
      const low = HEX_VALUES[bytes[at + 2] as number] as number;
      if (high >= 0 && low >= 0) {
        byte = high * 16 + low;
        at += 2;
      }
    }
    bytes[length++] = byte;
  }
  return bytes.subarray(0, length);
}

export function draftOf(
  parameters: z.output<typeof PostParameters>,
  { body, contentType }: PostedBody,
): Draft {
  const properties = new Map<string, Value>();
  for (const [name, value] of Object.entries(parameters)) {
    if (!Object.hasOwn(OWN_PARAMETERS, name)) properties.set(name, value as string);
  }
  if (properties.size > PROPERTIES_MAX) throw invalid(`A message can have ${PROPERTIES_MAX} properties`);
  return {
    body,
    contentType,
    properties,
    persistent: (parameters.JMSDeliveryMode?.trim().toLowerCase() ?? 'persistent') === 'persistent',
    priority: parameters.JMSPriority,
    timeToLive: parameters.JMSTimeToLive,
    expiresAt: parameters.JMSExpiration,
    correlationId: parameters.JMSCorrelationID,
    replyTo: parameters.JMSReplyTo,
    type: parameters.JMSType,
    group: parameters.JMSXGroupID,
    groupSequence: parameters.JMSXGroupSeq,
  };
}
