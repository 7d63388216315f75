// Java's arithmetic: binary numeric promotion, and integers that wrap.

import type { Value } from '../message/content.ts';

export type Numeric = Extract<Value, { readonly value: number | bigint }>;
export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%';

const EXACT_MAX = 2n ** 53n;
const NUMBER_TEXT_LENGTH_MAX = 64;
const INTEGER_TEXT = /^[+-]?\d+$/;
const DECIMAL_TEXT = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

export function asNumeric(value: Value, convertStrings: boolean): Numeric | null {
  if (typeof value === 'string') return convertStrings ? parseNumber(value) : null;
  if (value === null || typeof value === 'boolean' || !('type' in value)) return null;
  return typeof value.value === 'number' || typeof value.value === 'bigint' ? (value as Numeric) : null;
}

function parseNumber(text: string): Numeric | null {
  if (text.length > NUMBER_TEXT_LENGTH_MAX || !DECIMAL_TEXT.test(text)) return null;
  if (INTEGER_TEXT.test(text)) {
    const value = BigInt(text);
    if (value === BigInt.asIntN(64, value)) return { type: 'long', value };
  }
  return { type: 'double', value: Number(text) };
}

function promote(left: Numeric, right: Numeric): 'int' | 'long' | 'float' | 'double' {
  if (left.type === 'double' || right.type === 'double') return 'double';
  if (left.type === 'float' || right.type === 'float') return 'float';
  return left.type === 'long' || right.type === 'long' ? 'long' : 'int';
}

function toFloat(value: number | bigint): number {
  if (typeof value === 'number' || (value <= EXACT_MAX && value >= -EXACT_MAX))
    return Math.fround(Number(value));
  // Rounding to a double first could make a tie of what is none, so the lost bits leave a trace.
  const lost = value & 0x7ffn;
  return Math.fround(Number(lost === 0n ? value : (value - lost) | 0x800n));
}

/** Negative, zero or positive; NaN if either is. */
export function compareNumbers(left: Numeric, right: Numeric): number {
  const type = promote(left, right);
  let a = left.value;
  let b = right.value;
  if (type === 'float') {
    a = toFloat(a);
    b = toFloat(b);
  } else if (type === 'double') {
    a = Number(a);
    b = Number(b);
  }
  // These operators compare a bigint with a number exactly.
  if (a < b) return -1;
  if (a > b) return 1;
  return a >= b ? 0 : Number.NaN;
}

export function negate(operand: Numeric): Numeric {
  if (operand.type === 'long') return { type: 'long', value: BigInt.asIntN(64, -operand.value) };
  if (operand.type === 'float' || operand.type === 'double')
    return { type: operand.type, value: -operand.value };
  return { type: 'int', value: -operand.value | 0 };
}

/** Null for a division by zero. */
export function calculate(operator: ArithmeticOperator, left: Numeric, right: Numeric): Numeric | null {
  if ((operator === '/' || operator === '%') && Number(right.value) === 0) return null;
  const type = promote(left, right);
  if (type === 'long') {
    return { type, value: BigInt.asIntN(64, apply(operator, BigInt(left.value), BigInt(right.value))) };
  }
  if (type === 'float')
    return { type, value: Math.fround(apply(operator, toFloat(left.value), toFloat(right.value))) };
  const a = Number(left.value);
  const b = Number(right.value);
  if (type === 'double') return { type, value: apply(operator, a, b) };
  return { type, value: operator === '*' ? Math.imul(a, b) : apply(operator, a, b) | 0 };
}

function apply(operator: ArithmeticOperator, a: bigint, b: bigint): bigint;
function apply(operator: ArithmeticOperator, a: number, b: number): number;
function apply(operator: ArithmeticOperator, left: number | bigint, right: number | bigint): number | bigint {
  // The operators are the same for two bigints, which the type system cannot say.
  const a = left as number;
  const b = right as number;
  switch (operator) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      return a / b;
    case '%':
      return a % b;
  }
}
