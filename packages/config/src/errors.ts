import { closest, distance } from 'fastest-levenshtein';

/** A value that cannot be read. The message leaves the value out, since it may be a secret. */
export class ValueError extends Error {
  override readonly name = 'ValueError';
}

/** Whether `word` is a slip of the fingers away from one of the spellings, and so cannot be a secret. */
export function isMisspelling(word: string, spellings: readonly string[]): boolean {
  const wanted = word.slice(0, 100).toLowerCase();
  return spellings.some(
    (spelling) => distance(wanted, spelling.toLowerCase()) <= Math.min(2, spelling.length / 3),
  );
}

/** Ends an error about `word`: the nearest of the valid spellings, or all of them if none is near. */
export function suggest(word: string, spellings: readonly string[]): string {
  const folded = spellings.map((spelling) => spelling.toLowerCase());
  const wanted = word.slice(0, 100).toLowerCase();
  const nearest = closest(wanted, folded);
  const isNear = distance(wanted, nearest) <= Math.max(2, nearest.length / 3) || wanted.startsWith(nearest);
  if (isNear) return `did you mean "${spellings[folded.indexOf(nearest)]}"?`;
  return `expected ${spellings.length > 1 ? 'one of ' : ''}${spellings.join(', ')}`;
}
