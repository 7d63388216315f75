import type { Duplex } from 'node:stream';

const names = new WeakMap<Duplex, string>();

/** The common name of the verified certificate of the client at the other end, if it has one. */
export function certificateNameOf(stream: Duplex): string | undefined {
  return names.get(stream);
}

export function setCertificateName(stream: Duplex, name: string | undefined): void {
  if (name !== undefined) names.set(stream, name);
}
