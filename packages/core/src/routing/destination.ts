import { BrokerError, quote } from '../errors.ts';

export const DESTINATION_KINDS = ['queue', 'topic', 'temp-queue', 'temp-topic'] as const;
export type DestinationKind = (typeof DESTINATION_KINDS)[number];

export const ANY_SEGMENT = '*';
export const ANY_REST = '>';
export const NAME_BYTES_MAX = 1024;

/** A checked name or pattern. Make one for each link or subscription, not for each message. */
export class Destination {
  readonly kind: DestinationKind;
  readonly name: string;
  /** Such as `queue://orders`. Equal destinations have equal URIs. */
  readonly uri: string;
  readonly segments: readonly string[];
  /** It has a wildcard, so it can be consumed from but not sent to. */
  readonly isPattern: boolean;
  readonly isTopic: boolean;
  readonly isTemporary: boolean;

  /** Throws `INVALID_DESTINATION`. */
  constructor(kind: DestinationKind, name: string) {
    this.kind = kind;
    this.name = name;
    this.isTopic = kind === 'topic' || kind === 'temp-topic';
    this.isTemporary = kind === 'temp-queue' || kind === 'temp-topic';
    if (name === '') throw new BrokerError('INVALID_DESTINATION', `The ${kind} name is empty`);
    if (Buffer.byteLength(name) > NAME_BYTES_MAX) this.#refuse(`is longer than ${NAME_BYTES_MAX} bytes`);
    if (name.includes(',')) this.#refuse('has a comma, which is reserved for lists of destinations');
    if (name.includes('\0')) this.#refuse('has a NUL character');
    this.uri = `${kind}://${name}`;
    this.segments = name.split('.');
    const rest = this.segments.indexOf(ANY_REST);
    if (rest !== -1 && rest < this.segments.length - 1) this.#refuse(`has segments after "${ANY_REST}"`);
    this.isPattern = rest !== -1 || this.segments.includes(ANY_SEGMENT);
    if (this.isPattern && this.isTemporary) this.#refuse('has a wildcard');
  }

  /** Reads `KIND://NAME`, or a bare name of the given kind. Throws `INVALID_DESTINATION`. */
  static parse(address: string, bareKind: DestinationKind = 'queue'): Destination {
    for (const kind of DESTINATION_KINDS) {
      if (address.startsWith(`${kind}://`)) return new Destination(kind, address.slice(kind.length + 3));
    }
    return new Destination(bareKind, address);
  }

  #refuse(reason: string): never {
    throw new BrokerError('INVALID_DESTINATION', `The ${this.kind} name ${quote(this.name)} ${reason}`);
  }
}

/** For sessions, a wildcard at the start of a pattern passes over names that start with `$`. */
export function wildcardMayMatch(pattern: Destination, name: string): boolean {
  return !name.startsWith('$') || (pattern.segments[0] !== ANY_SEGMENT && pattern.segments[0] !== ANY_REST);
}
