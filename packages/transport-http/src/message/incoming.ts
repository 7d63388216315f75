import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import {
  type Body,
  type Content,
  coreFormat,
  DEFAULT_PRIORITY,
  Destination,
  type Identity,
  isUtf8Type,
  type SendRequest,
} from '@karere/core';

/** A message as a client describes it, by parameters or in JSON. */
export interface Draft extends Omit<Content, 'replyTo' | 'messageId'> {
  readonly replyTo?: string | undefined;
  readonly persistent?: boolean | undefined;
  readonly priority?: number | undefined;
  readonly timeToLive?: number | undefined;
  readonly expiresAt?: number | undefined;
  readonly group?: string | undefined;
}

export function bodyOf(bytes: Buffer, isTextual: boolean): Body {
  return { kind: isTextual && isUtf8(bytes) ? 'text' : 'bytes', bytes };
}

export function typedBody(bytes: Buffer, contentType: string | undefined): Body {
  return bodyOf(bytes, contentType !== undefined && isUtf8Type(contentType));
}

export interface Posting {
  readonly messageId: string;
  readonly destination: Destination;
  readonly duplicateKey: string | undefined;
  readonly now: number;
}

/** With a key the id follows from it, so that a repeat is answered with the id that was stored. */
export function newPosting(
  { user }: Identity,
  destination: Destination,
  duplicateKey: string | undefined,
  now: number,
): Posting {
  const id =
    duplicateKey === undefined
      ? crypto.randomUUID()
      : createHash('sha256')
          .update(JSON.stringify([destination.uri, duplicateKey, user]))
          .digest('hex')
          .slice(0, 32);
  return { messageId: `ID:${id}`, destination, duplicateKey, now };
}

export function toSendRequest(
  draft: Draft,
  { messageId, destination, duplicateKey, now }: Posting,
): SendRequest {
  const { body, correlationId, type, contentType, groupSequence, properties } = draft;
  const replyTo = draft.replyTo === undefined ? undefined : Destination.parse(draft.replyTo);
  return {
    destination,
    durable: draft.persistent ?? true,
    priority: draft.priority ?? DEFAULT_PRIORITY,
    timestamp: now,
    expiresAt: draft.timeToLive ? now + draft.timeToLive : (draft.expiresAt ?? 0),
    deliverAt: 0,
    duplicateKey,
    group: draft.group,
    format: coreFormat,
    payload: coreFormat.fromContent({
      messageId,
      correlationId,
      replyTo,
      type,
      contentType,
      groupSequence,
      properties,
      body,
    }),
    // Reading the request has bounded the rest.
    producerBytes: 'bytes' in body ? body.bytes.length : 0,
  };
}
