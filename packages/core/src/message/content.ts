import type { Destination } from '../routing/destination.ts';

/** A property, or an item of a map or stream body, with its JMS type. A buffer is a byte array. */
export type Value =
  | null
  | boolean
  | string
  | Buffer
  | { readonly type: 'byte' | 'short' | 'int' | 'float' | 'double'; readonly value: number }
  | { readonly type: 'long'; readonly value: bigint }
  | { readonly type: 'char'; readonly value: string }
  | { readonly type: 'list'; readonly value: readonly Value[] }
  | { readonly type: 'map'; readonly value: ReadonlyMap<string, Value> };

export type Body =
  | { readonly kind: 'none' }
  /** Text is kept as UTF-8, because most conversions only pass it on. */
  | { readonly kind: 'text'; readonly bytes: Buffer }
  | { readonly kind: 'bytes'; readonly bytes: Buffer }
  /** A serialized Java object, which the broker never opens. */
  | { readonly kind: 'object'; readonly bytes: Buffer }
  | { readonly kind: 'map'; readonly entries: ReadonlyMap<string, Value> }
  | { readonly kind: 'stream'; readonly items: readonly Value[] };

/** What a payload says, in no protocol's terms. Routing fields are in the envelope instead. */
export interface Content {
  /** The producer's id for the message, as JMSMessageID shows it. */
  readonly messageId?: string | undefined;
  readonly correlationId?: string | undefined;
  readonly replyTo?: Destination | undefined;
  /** JMSType. */
  readonly type?: string | undefined;
  readonly contentType?: string | undefined;
  readonly groupSequence?: number | undefined;
  readonly properties: ReadonlyMap<string, Value>;
  /** If the producer gave a name more than once, all its pairs in order. `properties` has each name's last. */
  readonly repeatedProperties?: readonly (readonly [string, string])[] | undefined;
  /** The producer said that the body is bytes, where it could have said nothing. */
  readonly declaresBytes?: boolean | undefined;
  /** Selectors never read it, so a format should decode it in a getter. */
  readonly body: Body;
}
