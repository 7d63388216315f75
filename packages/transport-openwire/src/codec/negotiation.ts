// Each end opens with a WireFormatInfo. The lower number then applies, and a flag only if both set it.

import type { Value } from '@karere/core';
import { CodecError } from './error.ts';
import { readMap, writeMap } from './primitives.ts';
import type { Draft, Encoding, Structure } from './structures.ts';
import { VERSION_MAX } from './table.ts';

export const MAGIC = 'ActiveMQ';
/** What Java takes a cache size of 0 to mean. */
const UNSTATED_CACHE_SLOTS = 16_383;

/** That of the WireFormatInfo itself. */
export const OPENING_ENCODING: Encoding = {
  version: VERSION_MAX,
  tight: false,
  cacheSlots: 0,
  sizePrefix: true,
  stackTraces: false,
};

export interface Terms extends Encoding {
  /** Silence after which the other end counts as lost, or 0 for never. */
  readonly inactivityMs: number;
}

export function writeOffer(terms: Terms, frameBytesMax: number): Draft<'WireFormatInfo'> {
  const long = (value: number): Value => ({ type: 'long', value: BigInt(Math.floor(value)) });
  const properties = new Map<string, Value>([
    ['ProviderName', 'Karere'],
    ['TightEncodingEnabled', terms.tight],
    ['CacheEnabled', terms.cacheSlots > 0],
    ['CacheSize', { type: 'int', value: terms.cacheSlots }],
    ['SizePrefixDisabled', !terms.sizePrefix],
    ['StackTraceEnabled', terms.stackTraces],
    ['TcpNoDelayEnabled', true],
    ['MaxInactivityDuration', long(terms.inactivityMs)],
    // The Java client sends no keep-alive until this has passed, which could outlast a short inactivity time.
    // The misspelling is the protocol's.
    ['MaxInactivityDurationInitalDelay', long(0)],
    ['MaxFrameSize', long(frameBytesMax)],
  ]);
  return { kind: 'WireFormatInfo', magic: MAGIC, version: terms.version, properties: writeMap(properties) };
}

export function readOffer({ magic, version, properties }: Structure<'WireFormatInfo'>): Terms {
  if (magic !== MAGIC) throw new CodecError(`A WireFormatInfo must begin with "${MAGIC}"`);
  const options = properties === null ? new Map<string, Value>() : readMap(properties);
  const flag = (name: string): boolean => options.get(name) === true;
  const number = (name: string): number => {
    const option = options.get(name);
    const isTyped = typeof option === 'object' && option !== null && !Buffer.isBuffer(option);
    return isTyped && (option.type === 'int' || option.type === 'long')
      ? Math.max(Number(option.value), 0)
      : 0;
  };
  return {
    version,
    tight: flag('TightEncodingEnabled'),
    cacheSlots: flag('CacheEnabled') ? number('CacheSize') || UNSTATED_CACHE_SLOTS : 0,
    sizePrefix: !flag('SizePrefixDisabled'),
    stackTraces: flag('StackTraceEnabled'),
    inactivityMs: number('MaxInactivityDuration'),
  };
}

export function agree(ours: Terms, theirs: Terms): Terms {
  return {
    version: Math.min(ours.version, theirs.version),
    tight: ours.tight && theirs.tight,
    cacheSlots: Math.min(ours.cacheSlots, theirs.cacheSlots),
    sizePrefix: ours.sizePrefix || theirs.sizePrefix,
    stackTraces: ours.stackTraces && theirs.stackTraces,
    inactivityMs: Math.min(ours.inactivityMs, theirs.inactivityMs),
  };
}
