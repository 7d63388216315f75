// What the operators mean: Jakarta Messaging 3.1, section 3.8.1. Chains are loops, not nested calls.

import type { Value } from '../message/content.ts';
import type { Evaluate, Evaluation, Truth } from './evaluation.ts';
import { type ArithmeticOperator, asNumeric, calculate, compareNumbers, negate } from './numbers.ts';

const ORDER_TESTS = {
  '=': (order: number) => order === 0,
  '<>': (order: number) => order !== 0,
  '<': (order: number) => order < 0,
  '<=': (order: number) => order <= 0,
  '>': (order: number) => order > 0,
  '>=': (order: number) => order >= 0,
} as const;

export type ComparisonOperator = keyof typeof ORDER_TESTS;
export const COMPARISON_OPERATORS = Object.keys(ORDER_TESTS) as ComparisonOperator[];

export interface ArithmeticStep {
  readonly operator: ArithmeticOperator;
  readonly operand: Evaluate;
}

/** Shorter strings are compared free of charge. */
const COMPARED_CHARACTERS_PER_STEP = 64;

export function asTruth(value: Value, convertStrings: boolean): Truth {
  if (typeof value === 'boolean') return value;
  if (!convertStrings || typeof value !== 'string' || value.length > 'false'.length) return null;
  const lower = value.toLowerCase();
  return lower === 'true' || lower === 'false' ? lower === 'true' : null;
}

export function junction(
  operator: 'AND' | 'OR',
  operands: readonly Evaluate[],
  convertStrings: boolean,
): Evaluate {
  const decisive = operator === 'OR';
  return (evaluation) => {
    let result: Truth = !decisive;
    for (const operand of operands) {
      const truth = asTruth(operand(evaluation), convertStrings);
      if (truth === decisive) return decisive;
      if (truth === null) result = null;
    }
    return result;
  };
}

export function not(operand: Evaluate, convertStrings: boolean): Evaluate {
  return (evaluation) => {
    const truth = asTruth(operand(evaluation), convertStrings);
    return truth === null ? null : !truth;
  };
}

/** Unknown if either side is null, and false if their types are unlike, even for `<>`. */
export function comparison(
  operator: ComparisonOperator,
  left: Evaluate,
  right: Evaluate,
  convertStrings: boolean,
): Evaluate {
  const test = ORDER_TESTS[operator];
  const isEquality = operator === '=' || operator === '<>';
  return (evaluation) => {
    const a = left(evaluation);
    const b = right(evaluation);
    if (a === null || b === null) return null;
    if (isEquality && typeof a === 'string' && typeof b === 'string') {
      return canCompare(a, b, evaluation) ? test(a === b ? 0 : 1) : null;
    }
    if (isEquality && (typeof a === 'boolean' || typeof b === 'boolean')) {
      const p = asTruth(a, convertStrings);
      const q = asTruth(b, convertStrings);
      return p !== null && q !== null && test(p === q ? 0 : 1);
    }
    const x = asNumeric(a, convertStrings);
    const y = asNumeric(b, convertStrings);
    return x !== null && y !== null && test(compareNumbers(x, y));
  };
}

function canCompare(a: string, b: string, evaluation: Evaluation): boolean {
  if (a.length !== b.length || a.length < COMPARED_CHARACTERS_PER_STEP) return true;
  evaluation.stepsLeft -= Math.floor(a.length / COMPARED_CHARACTERS_PER_STEP);
  return evaluation.stepsLeft >= 0;
}

/** LIKE and IN: unknown for null, and false for what is not a string. */
export function stringTest(
  operand: Evaluate,
  test: (value: string, evaluation: Evaluation) => Truth,
): Evaluate {
  return (evaluation) => {
    const value = operand(evaluation);
    return value === null ? null : typeof value === 'string' && test(value, evaluation);
  };
}

/** From left to right; unknown if any operand is not a number. */
export function arithmetic(
  first: Evaluate,
  steps: readonly ArithmeticStep[],
  convertStrings: boolean,
): Evaluate {
  return (evaluation) => {
    let result = asNumeric(first(evaluation), convertStrings);
    for (const { operator, operand } of steps) {
      if (result === null) break;
      const right = asNumeric(operand(evaluation), convertStrings);
      result = right === null ? null : calculate(operator, result, right);
    }
    return result;
  };
}

export function signed(sign: '+' | '-', operand: Evaluate, convertStrings: boolean): Evaluate {
  return (evaluation) => {
    const value = asNumeric(operand(evaluation), convertStrings);
    return value === null || sign === '+' ? value : negate(value);
  };
}
