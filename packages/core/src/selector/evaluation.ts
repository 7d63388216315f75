import type { Delivery } from '../commands.ts';
import type { Value } from '../message/content.ts';
import type { Message } from '../message/message.ts';

/** The work on strings that one selector may do for one message. A step takes some nanoseconds. */
export const STEPS_MAX = 4_000_000;

/** One selector's look at one message. */
export interface Evaluation {
  readonly message: Message;
  readonly delivery: Delivery | undefined;
  /** Once this is negative, searches and comparisons of strings are unknown. */
  stepsLeft: number;
}

/** Null is both a missing value and the unknown of three-valued logic. */
export type Evaluate = (evaluation: Evaluation) => Value;

export type Truth = boolean | null;
