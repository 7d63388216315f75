import type { DeadLetter } from '../commands.ts';

/** The optional fields of a reference. They are stored as JSON, and equal ones are kept once. */
export interface Tags {
  readonly deadLetter?: DeadLetter;
}

const NO_TAGS: Tags = {};

export function encodeTags(tags: Tags): string {
  return JSON.stringify(tags);
}

export function decodeTags(text: string): Tags {
  return text === '' ? NO_TAGS : (JSON.parse(text) as Tags);
}
