// LIKE without backtracking. The pattern is cut at each %: the first run must start the value, the
// last must end it, and each of the others takes its leftmost place, which is never a worse one.

import type { Evaluation, Truth } from './evaluation.ts';

/** Code points, with ANY for `_`. */
type Run = readonly number[];
/** Gives the end of a run's first match within the range, NOT_FOUND or OUT_OF_STEPS. */
type Search = (value: string, from: number, to: number, evaluation: Evaluation) => number;

const ANY = -1;
const NOT_FOUND = -1;
const OUT_OF_STEPS = -2;
const WORD_BITS = 32;
const BMP_MAX = 0xffff;
/** At its worst, the engine's own search is about this much faster than ours. */
const NATIVE_CHARACTERS_PER_STEP = 2;

export function compileLike(
  pattern: string,
  escapeCharacter: string | undefined,
): (value: string, evaluation: Evaluation) => Truth {
  const runs = splitRuns(pattern, escapeCharacter);
  const first = runs[0] as Run;
  if (runs.length === 1) return (value) => matchStart(first, value) === value.length;
  const last = runs.at(-1) as Run;
  const searches = runs
    .slice(1, -1)
    .filter((run) => run.length > 0)
    .map(compileSearch);
  return (value, evaluation) => {
    let from = matchStart(first, value);
    const to = matchEnd(last, value);
    if (from === NOT_FOUND || to < from) return false;
    for (const search of searches) {
      from = search(value, from, to, evaluation);
      if (from < 0) return from === NOT_FOUND ? false : null;
    }
    return true;
  };
}

function splitRuns(pattern: string, escapeCharacter: string | undefined): Run[] {
  const characters = Array.from(pattern);
  let run: number[] = [];
  const runs = [run];
  for (let index = 0; index < characters.length; index++) {
    const character = characters[index] as string;
    const next = characters[index + 1];
    // As in ActiveMQ, an escape with nothing to escape is read as if it were none.
    if (character === escapeCharacter && (next === '%' || next === '_' || next === character)) {
      run.push(next.codePointAt(0) as number);
      index++;
    } else if (character === '%') {
      run = [];
      runs.push(run);
    } else {
      run.push(character === '_' ? ANY : (character.codePointAt(0) as number));
    }
  }
  return runs;
}

/** Gives the offset after the run. */
function matchStart(run: Run, value: string): number {
  let offset = 0;
  for (const expected of run) {
    const point = value.codePointAt(offset);
    if (point === undefined || (expected !== ANY && expected !== point)) return NOT_FOUND;
    offset += point > BMP_MAX ? 2 : 1;
  }
  return offset;
}

/** Gives the offset of the run. */
function matchEnd(run: Run, value: string): number {
  let offset = value.length;
  for (let index = run.length - 1; index >= 0; index--) {
    offset -= (value.codePointAt(offset - 2) ?? 0) > BMP_MAX ? 2 : 1;
    if (offset < 0 || (run[index] !== ANY && run[index] !== value.codePointAt(offset))) return NOT_FOUND;
  }
  return offset;
}

function compileSearch(run: Run): Search {
  // indexOf can be quadratic with a long needle, and would find half of a surrogate pair.
  const isPlain =
    run.length <= WORD_BITS && run.every((point) => point !== ANY && (point < 0xd800 || point > 0xdfff));
  return isPlain ? plainSearch(String.fromCodePoint(...run)) : bitParallelSearch(run);
}

function plainSearch(needle: string): Search {
  return (value, from, to, evaluation) => {
    const reach = Math.min(to, from + Math.max(0, evaluation.stepsLeft) * NATIVE_CHARACTERS_PER_STEP);
    const found = value.slice(0, reach).indexOf(needle, from);
    const end = found === -1 ? reach : found + needle.length;
    evaluation.stepsLeft -= Math.ceil((end - from) / NATIVE_CHARACTERS_PER_STEP);
    if (found !== -1) return end;
    return reach === to ? NOT_FOUND : OUT_OF_STEPS;
  };
}

/** Shift-and: bit `n` of the state says that the run's first `n + 1` characters end here. */
function bitParallelSearch(run: Run): Search {
  const words: { readonly any: number; readonly masks: Map<number, number> }[] = [];
  for (let start = 0; start < run.length; start += WORD_BITS) {
    const masks = new Map<number, number>();
    run.slice(start, start + WORD_BITS).forEach((point, bit) => {
      masks.set(point, (masks.get(point) ?? 0) | (1 << bit));
    });
    words.push({ any: masks.get(ANY) ?? 0, masks });
  }
  const state = new Int32Array(words.length);
  const lastBit = 1 << ((run.length - 1) % WORD_BITS);
  return (value, from, to, evaluation) => {
    state.fill(0);
    let wordsInUse = 0;
    for (let offset = from; offset < to; ) {
      const point = value.codePointAt(offset) as number;
      offset += point > BMP_MAX ? 2 : 1;
      const count = Math.min(wordsInUse + 1, words.length);
      evaluation.stepsLeft -= count;
      if (evaluation.stepsLeft < 0) return OUT_OF_STEPS;
      wordsInUse = 0;
      for (let index = 0, carry = 1; index < count; index++) {
        const { any, masks } = words[index] as (typeof words)[number];
        const before = state[index] as number;
        state[index] = ((before << 1) | carry) & (any | (masks.get(point) ?? 0));
        if (state[index] !== 0) wordsInUse = index + 1;
        carry = before >>> (WORD_BITS - 1);
      }
      if (((state[words.length - 1] as number) & lastBit) !== 0) return offset;
    }
    return NOT_FOUND;
  };
}
