// The types of decoded structures, and each version's layouts. Both follow from the table.

import { CodecError } from './error.ts';
import {
  type Container,
  type DESTINATION_KINDS,
  type FieldSpec,
  MESSAGE_KINDS,
  type Scalar,
  TABLE,
  VERSION_MAX,
  VERSION_MIN,
} from './table.ts';

export type Kind = keyof typeof TABLE;
export type MessageKind = (typeof MESSAGE_KINDS)[number];

/** A Java exception. Its class name is only text, and its stack trace and causes are not kept. */
export interface Failure {
  readonly className: string | null;
  readonly message: string | null;
}

interface Scalars {
  boolean: boolean;
  byte: number;
  int: number;
  /** Exact up to 2^53, and the nearest double beyond. */
  long: number;
  string: string | null;
  bytes: Buffer | null;
  view: Buffer | null;
  magic: string;
  failure: Failure | null;
}

type Fields<K extends Kind> = (typeof TABLE)[K]['fields'];

type ValueOf<Spec, Parts extends Record<Kind, unknown>> =
  Spec extends FieldSpec<infer Type, infer Kinds>
    ? Type extends Scalar
      ? Scalars[Type]
      : Type extends 'array'
        ? readonly Parts[Kinds & Kind][] | null
        : Parts[Kinds & Kind] | null
    : never;

type Structures = {
  [K in Kind]: { kind: K } & { [F in keyof Fields<K>]: ValueOf<Fields<K>[F], Structures> };
};
type Drafts = { [K in Kind]: { kind: K } & { [F in keyof Fields<K>]?: ValueOf<Fields<K>[F], Drafts> } };

/** As decoded. A field that the version lacks is null, 0 or false. */
export type Structure<K extends Kind = Kind> = Structures[K];
/** To encode. A field that is left out is null, 0 or false. */
export type Draft<K extends Kind = Kind> = Drafts[K];

export type WireMessage = Structure<MessageKind>;
export type WireDestination = Structure<(typeof DESTINATION_KINDS)[number]>;

/** What the two ends have agreed on. */
export interface Encoding {
  readonly version: number;
  /** Booleans and the sizes of longs are packed as bits, ahead of the other fields. */
  readonly tight: boolean;
  /** 0 for no marshal cache. */
  readonly cacheSlots: number;
  readonly sizePrefix: boolean;
  readonly stackTraces: boolean;
}

export interface Field {
  readonly name: string;
  readonly type: Scalar | Container;
  readonly kinds: ReadonlySet<string>;
}

export interface Layout {
  readonly kind: Kind;
  readonly code: number;
  readonly fields: readonly Field[];
  /** Has every field of every version, so that all structures of a kind have one shape. */
  readonly blank: Readonly<Record<string, unknown>>;
  /** Nested in tight encoding, it has a bit that says whether it comes as a frame of its own. */
  readonly hasFrameBit: boolean;
}

export interface Layouts {
  readonly byCode: readonly (Layout | undefined)[];
  readonly byKind: ReadonlyMap<string, Layout>;
}

const BLANKS: Partial<Record<Field['type'], unknown>> = { boolean: false, byte: 0, int: 0, long: 0 };
const layoutsByVersion = new Map<number, Layouts>();

export function layoutsOf(version: number): Layouts {
  let layouts = layoutsByVersion.get(version);
  if (layouts !== undefined) return layouts;
  if (!(version >= VERSION_MIN && version <= VERSION_MAX)) {
    throw new CodecError(`OpenWire version ${version} is not one of ${VERSION_MIN} to ${VERSION_MAX}`);
  }
  const byKind = new Map((Object.keys(TABLE) as Kind[]).map((kind) => [kind, layoutOf(kind, version)]));
  const byCode = new Array<Layout | undefined>(256).fill(undefined);
  for (const layout of byKind.values()) byCode[layout.code] = layout;
  layouts = { byCode, byKind };
  layoutsByVersion.set(version, layouts);
  return layouts;
}

function layoutOf(kind: Kind, version: number): Layout {
  const specs = Object.entries<FieldSpec>(TABLE[kind].fields);
  return {
    kind,
    code: TABLE[kind].code,
    fields: specs
      .filter(([, { since, until }]) => version >= since && version <= until)
      .map(([name, { type, kinds }]) => ({ name, type, kinds: new Set(kinds) })),
    blank: Object.fromEntries([
      ['kind', kind],
      ...specs.map(([name, { type }]) => [name, BLANKS[type] ?? null]),
    ]),
    hasFrameBit: MESSAGE_KINDS.includes(kind as MessageKind),
  };
}
