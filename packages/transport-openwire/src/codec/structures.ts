// The types of structures, which follow from the table.

import type { DESTINATION_KINDS, FieldSpec, MESSAGE_KINDS, Scalar, TABLE } from './table.ts';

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
