// A payload is a message command in one fixed encoding. Its body and properties are the producer's
// bytes. What the envelope holds, or only a connection could give meaning to, is left blank.

import {
  Decoder,
  type Draft,
  Encoder,
  type Encoding,
  type MessageKind,
  type WireMessage,
} from '../codec/index.ts';

const STORED: Encoding = { version: 12, tight: false, cacheSlots: 0, sizePrefix: false, stackTraces: false };

// With no cache, they keep nothing between messages.
const encoder = new Encoder(STORED);
const decoder = new Decoder(STORED);

export function writePayload(message: Draft<MessageKind>): Buffer {
  return encoder.encode(message);
}

/** The result is the caller's to change. */
export function readPayload(payload: Buffer): WireMessage {
  return decoder.read(payload, 0) as WireMessage;
}
