// A program in plain JavaScript has no compiler to catch a misspelt option, so each one is checked.

import { quote } from '@karere/core';
import { KarereError } from './api/index.ts';

/** Node fires a timer with a longer delay at once. */
const TIMER_MS_MAX = 2 ** 31 - 1;

export interface Check {
  readonly expected: string;
  accepts(value: unknown): boolean;
}

export type Checks<Options> = { readonly [Key in keyof Options]-?: Check };

export function invalid(message: string): KarereError {
  return new KarereError('INVALID_ARGUMENT', message);
}

export function illegalState(message: string): KarereError {
  return new KarereError('ILLEGAL_STATE', message);
}

export function closed(what: string): KarereError {
  return new KarereError('CLOSED', `The ${what} is closed`);
}

/** Only the broker's own word makes a failed commit a rollback. */
export function failCommit(cause: KarereError): never {
  if (cause.code === 'TRANSACTION_ROLLED_BACK') throw cause;
  throw new KarereError('COMMIT_IN_DOUBT', `The commit may or may not have happened: ${cause.message}`, {
    cause,
  });
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  // By shape, since a test runner's sandbox has an Object of its own.
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export const anything: Check = { expected: 'anything', accepts: () => true };
export const text: Check = { expected: 'a string', accepts: (value) => typeof value === 'string' };
export const name: Check = {
  expected: 'a string that is not empty',
  accepts: (value) => typeof value === 'string' && value !== '',
};
export const flag: Check = { expected: 'true or false', accepts: (value) => typeof value === 'boolean' };
export const callback: Check = { expected: 'a function', accepts: (value) => typeof value === 'function' };
export const record: Check = { expected: 'a plain object', accepts: isPlainObject };
export const signal: Check = {
  expected: 'an AbortSignal',
  accepts: (value) => typeof (value as AbortSignal | null)?.throwIfAborted === 'function',
};

export function whole(min: number, max: number): Check {
  return {
    expected: `a whole number from ${min} to ${max}`,
    accepts: (value) => Number.isInteger(value) && (value as number) >= min && (value as number) <= max,
  };
}

export function milliseconds(min: number, max = TIMER_MS_MAX): Check {
  return {
    expected: `a number of milliseconds from ${min} to ${max}`,
    accepts: (value) => typeof value === 'number' && value >= min && value <= max,
  };
}

export function oneOf(words: readonly string[]): Check {
  return { expected: `one of ${words.join(', ')}`, accepts: (value) => words.includes(value as string) };
}

export function checkArgument(what: string, value: unknown, check: Check): void {
  if (!check.accepts(value)) throw invalid(`${what} must be ${check.expected}`);
}

/** An option that is undefined counts as absent. No message shows a value, which may be a secret. */
export function checkOptions<Options extends object>(options: Options, checks: Checks<Options>): void {
  if (typeof options !== 'object' || options === null) throw invalid('The options must be an object');
  for (const key in options) {
    if (!Object.hasOwn(checks, key))
      throw invalid(`There is no option ${quote(key)}; there are ${Object.keys(checks).join(', ')}`);
    if (options[key] !== undefined) checkArgument(key, options[key], checks[key]);
  }
}
