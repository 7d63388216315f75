import type { Duplex } from 'node:stream';
import type { WireError } from './protocol.ts';

/** What a WebSocket message is sent as. `text` falls back to `binary` for bytes that are not UTF-8. */
export type FrameKind = 'text' | 'binary';

export interface FramedStreamEvents {
  /** Part of a message has arrived, so the peer is not silent. */
  progressed(): void;
  /** A message is past a limit, and no more input will come. */
  refused(error: WireError): void;
}

/** A byte stream that travels in messages, each of which is held until it is whole. */
export interface FramedStream extends Duplex {
  watch(events: FramedStreamEvents): void;
  /** Lifts the handshake's limit on a message. */
  endHandshake(): void;
  /** A message ends once `totalBytes` were written. It is told before those bytes are. */
  endFrame(totalBytes: number, kind: FrameKind): void;
}

export function asFramed(stream: Duplex | FramedStream): FramedStream | undefined {
  return 'endFrame' in stream ? stream : undefined;
}
