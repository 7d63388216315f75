import { quote } from '@karere/core';
import { StompError, type Version } from './frame.ts';

const UNESCAPED: Readonly<Record<string, string>> = { '\\n': '\n', '\\r': '\r', '\\c': ':', '\\\\': '\\' };
const ESCAPE = /\\.?/gs;

/** An escape that the version lacks is a fatal error (1.1 and 1.2, "Value Encoding"). */
export function unescapeStrictly(text: string, version: Version): string {
  return text.replace(ESCAPE, (sequence) => {
    const character = sequence === '\\r' && version !== '1.2' ? undefined : UNESCAPED[sequence];
    if (character !== undefined) return character;
    throw new StompError(
      `A header has the escape ${quote(sequence)}, which STOMP ${version} does not define`,
    );
  });
}

export function unescapeKnown(text: string): string {
  return text.replace(ESCAPE, (sequence) => UNESCAPED[sequence] ?? sequence);
}

/** Clients end a frame at a NUL, and no version can escape one. */
export const NUL_REPLACEMENT = '\uFFFD';

const ASCII_CODES = 128;
const ESCAPED: Readonly<Record<string, string>> = {
  '\n': '\\n',
  '\r': '\\r',
  ':': '\\c',
  '\\': '\\\\',
  '\0': NUL_REPLACEMENT,
};

/** Every message id has colons, and for one this loop takes a third of the time of `replace`. */
function escaper(special: string, escapes = ESCAPED): (text: string) => string {
  const byCode = Array.from({ length: ASCII_CODES }, (_, code) => {
    const character = String.fromCharCode(code);
    return special.includes(character) ? escapes[character] : undefined;
  });
  return (text) => {
    let escaped = '';
    let start = 0;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      const replacement = code < ASCII_CODES ? byCode[code] : undefined;
      if (replacement === undefined) continue;
      escaped += text.slice(start, index) + replacement;
      start = index + 1;
    }
    return escaped + text.slice(start);
  };
}

/** Makes any text safe as one side of a header line. */
export interface Escaping {
  name(text: string): string;
  value(text: string): string;
}

/**
 * What a version cannot carry arrives as the visible text of its 1.2 escape. On 1.1 that includes a CR
 * in a name, which some clients drop, so that the name could pass for another.
 */
export const ESCAPINGS: Readonly<Record<Version, Escaping>> = {
  '1.0': { name: escaper('\0\n\r:'), value: escaper('\0\n\r') },
  '1.1': { name: escaper('\0\n\r:\\', { ...ESCAPED, '\r': '\\\\r' }), value: escaper('\0\n:\\') },
  '1.2': { name: escaper('\0\n\r:\\'), value: escaper('\0\n\r:\\') },
};
