// Java's numeric literals, except that a whole number too large for an int needs no L.

import { type Numeric, negate } from './numbers.ts';

const INTEGER = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(l?)$/;
const FLOATING = /^(\d+(?:\.\d*)?|\.\d+)(e[+-]?\d+)?([fd]?)$/;
const DIGIT_SEPARATORS = /(?<=\d)_+(?=\d)/g;
const HEX_DIGIT_SEPARATORS = /(?<=[\da-f])_+(?=[\da-f])/g;

/** The sign is read with the digits, because the least int and long have no positive twin. */
export function readNumberLiteral(
  source: string,
  isNegative: boolean,
): Numeric | 'malformed' | 'out of range' {
  const lower = source.toLowerCase();
  const text = lower.replace(lower.startsWith('0x') ? HEX_DIGIT_SEPARATORS : DIGIT_SEPARATORS, '');
  const integer = INTEGER.exec(text);
  if (integer !== null) return readInteger(integer[1] as string, integer[2] === 'l', isNegative);

  const [, digits, exponent = '', suffix] = FLOATING.exec(text) ?? [];
  // Digits alone that are no integer are bad octal, such as 09.
  if (digits === undefined || /^\d+$/.test(text)) return 'malformed';
  const type = suffix === 'f' ? 'float' : 'double';
  const value = type === 'float' ? Math.fround(Number(digits + exponent)) : Number(digits + exponent);
  if (!Number.isFinite(value) || (value === 0 && /[1-9]/.test(digits))) return 'out of range';
  return { type, value: isNegative ? -value : value };
}

function readInteger(digits: string, isLong: boolean, isNegative: boolean): Numeric | 'out of range' {
  const isDecimal = !digits.startsWith('0');
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  const written = isDecimal && isNegative ? -magnitude : magnitude;
  // The other bases spell bit patterns, so 0xFFFFFFFF is -1.
  const fits = (bits: number): boolean =>
    (isDecimal ? BigInt.asIntN : BigInt.asUintN)(bits, written) === written;
  if (!fits(64)) return 'out of range';
  const literal: Numeric =
    !isLong && fits(32)
      ? { type: 'int', value: Number(written) | 0 }
      : { type: 'long', value: BigInt.asIntN(64, written) };
  return isNegative && !isDecimal ? negate(literal) : literal;
}
