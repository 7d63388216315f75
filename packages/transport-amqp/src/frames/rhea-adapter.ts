// The one module that imports rhea, for its codec of protocol headers, SASL frames and control
// frames. Nothing in rhea is patched, so rhea clients in the same process stay as they are.

import frames from 'rhea/lib/frames.js';
import terminus from 'rhea/lib/terminus.js';
import types from 'rhea/lib/types.js';

export { frames, terminus, types };

// biome-ignore lint/suspicious/noExplicitAny: rhea's values are untyped
export type Rhea = any;

export const ProtocolId = { amqp: 0, sasl: 3 } as const;

export function encodeHeader(protocolId: number): Buffer {
  const header = Buffer.alloc(8);
  frames.write_header(header, { protocol_id: protocolId, major: 1, minor: 0, revision: 0 });
  return header;
}

/** Gives the protocol id, or undefined unless it is a header of AMQP 1.0.0. */
export function decodeHeader(bytes: Buffer): number | undefined {
  try {
    const header = frames.read_header(bytes);
    return header.revision === 0 ? header.protocol_id : undefined;
  } catch {
    return undefined;
  }
}

export function encodeValue(typed: Rhea): Buffer {
  const writer = new types.Writer();
  writer.write(typed);
  return writer.toBuffer();
}
