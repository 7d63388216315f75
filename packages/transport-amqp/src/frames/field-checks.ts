// A peer can put any type in any field. Each check gives undefined for an absent field, and throws
// AmqpDecodeError for a wrong one.

import { AmqpDecodeError } from '../codec/error.ts';
import { wrongType } from '../codec/reader.ts';
import { UINT_MAX } from './performatives.ts';

export function required<T>(
  check: (value: unknown, what: string) => T | undefined,
  value: unknown,
  what: string,
): T {
  const checked = check(value, what);
  if (checked === undefined) throw new AmqpDecodeError(`The mandatory field ${what} is missing`);
  return checked;
}

export function uint(value: unknown, what: string, max = UINT_MAX): number | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === 'number' && value >>> 0 === value && value <= max) return value;
  throw wrongType(what, `a whole number from 0 to ${max}`);
}

export function flag(value: unknown, what: string): boolean | undefined {
  if (value === undefined || value === null) return undefined;
  // rhea reads the two-byte form of a boolean as a number.
  if (typeof value === 'boolean' || value === 0 || value === 1) return Boolean(value);
  throw wrongType(what, 'a boolean');
}

export function text(value: unknown, what: string): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === 'string') return value;
  throw wrongType(what, 'a string');
}

export function binary(value: unknown, what: string): Buffer | undefined {
  if (value === undefined || value === null) return undefined;
  if (Buffer.isBuffer(value)) return value;
  throw wrongType(what, 'binary');
}

/** One symbol may stand for an array of one (1.4). */
export function symbols(value: unknown, what: string): string[] {
  if (value === undefined || value === null) return [];
  return [value].flat().map((item) => required(text, item, what));
}
