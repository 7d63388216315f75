import type { Destination } from '@karere/core';
import type { WireDestination } from '../codec/index.ts';
import { fromWire, toWire } from '../format/names.ts';
import { required } from './errors.ts';

const REMEMBERED_MAX = 256;
const REMEMBERED_LENGTH_MAX = 1024;

/** One connection's recent destinations. That spares checking a name again, and lets the marshal cache know it. */
export class Names {
  readonly #byName = new Map<string | null, { wire: WireDestination; destination: Destination }>();
  readonly #byUri = new Map<string, WireDestination>();

  fromWire(field: WireDestination | null): Destination {
    const wire = required(field, 'destination');
    const known = this.#byName.get(wire.name);
    if (known?.wire.kind === wire.kind) return known.destination;
    const destination = fromWire(wire);
    if (this.#byName.size === REMEMBERED_MAX) this.#byName.clear();
    if ((wire.name as string).length <= REMEMBERED_LENGTH_MAX)
      this.#byName.set(wire.name, { wire, destination });
    return destination;
  }

  toWire(destination: Destination): WireDestination {
    let wire = this.#byUri.get(destination.uri);
    if (wire === undefined) {
      if (this.#byUri.size === REMEMBERED_MAX) this.#byUri.clear();
      wire = toWire(destination);
      this.#byUri.set(destination.uri, wire);
    }
    return wire;
  }
}
