import { isUtf8 } from 'node:buffer';
import {
  type Body,
  type Content,
  coreFormat,
  DEFAULT_PRIORITY,
  Destination,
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
  readonly delay?: number | undefined;
  readonly group?: string | undefined;
}

export function bodyOf(bytes: Buffer, isTextual: boolean): Body {
  return { kind: isTextual && isUtf8(bytes) ? 'text' : 'bytes', bytes };
}

export function typedBody(bytes: Buffer, contentType: string | undefined): Body {
  return bodyOf(bytes, contentType !== undefined && isUtf8Type(contentType));
}

export function newMessageId(): string {
  return `ID:${crypto.randomUUID()}`;
}

export interface Posting {
  readonly messageId: string;
  readonly destination: Destination;
  readonly now: number;
}

export function toSendRequest(draft: Draft, { messageId, destination, now }: Posting): SendRequest {
  const { body, correlationId, type, contentType, groupSequence, properties } = draft;
  const replyTo = draft.replyTo === undefined ? undefined : Destination.parse(draft.replyTo);
  return {
    destination,
    durable: draft.persistent ?? true,
    priority: draft.priority ?? DEFAULT_PRIORITY,
    timestamp: now,
    expiresAt: draft.timeToLive ? now + draft.timeToLive : (draft.expiresAt ?? 0),
    deliverAt: draft.delay ? now + draft.delay : 0,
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
