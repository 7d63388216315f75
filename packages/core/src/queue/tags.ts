import type { DeadLetter } from '../commands.ts';
import type { Job } from '../schedule/schedule.ts';
import type { Level } from '../session-commands.ts';

/** The optional fields of a reference. They are stored as JSON, and equal ones are kept once. */
export interface Tags {
  readonly deadLetter?: DeadLetter;
  /** The topic that a composite forwarded it to. */
  readonly topic?: string;
  readonly job?: Job;
  /** Of the sender of a job that repeats, whose rights may depend on it. */
  readonly clientId?: string | undefined;
  /** The rest are for sessions. Levels 0 and 1 need no tag, as they follow persistence. */
  readonly exactlyOnce?: true | undefined;
  readonly retained?: true | undefined;
  readonly identifiers?: readonly number[] | undefined;
  readonly received?: true;
}

const NO_TAGS: Tags = {};

export function encodeTags(tags: Tags): string {
  return JSON.stringify(tags);
}

export function decodeTags(text: string): Tags {
  return text === '' ? NO_TAGS : (JSON.parse(text) as Tags);
}

export function sessionTags(level: Level, isRetained: boolean, identifiers: readonly number[]): string {
  if (level < 2 && !isRetained && identifiers.length === 0) return '';
  return encodeTags({
    exactlyOnce: level === 2 || undefined,
    retained: isRetained || undefined,
    identifiers: identifiers.length > 0 ? identifiers : undefined,
  });
}
