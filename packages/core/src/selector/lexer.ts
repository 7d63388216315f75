import { BrokerError, quote } from '../errors.ts';

export interface Token {
  /** A `word` is a keyword, in capitals, or an operator. */
  readonly kind: 'word' | 'identifier' | 'string' | 'number' | 'end';
  /** Without its quotes. */
  readonly text: string;
  readonly offset: number;
}

const SPACE = /[ \t\f\r\n]*/y;
const KEYWORD = /^(AND|OR|NOT|BETWEEN|LIKE|ESCAPE|IN|IS|NULL|TRUE|FALSE)$/i;
const IDENTIFIER = /[\p{L}\p{Nl}\p{Sc}\p{Pc}][\p{L}\p{Nl}\p{Sc}\p{Pc}\p{Nd}\p{Mn}\p{Mc}\p{Cf}]*/uy;
/** Takes all that clings to the digits, so that `12abc` is one bad number. */
const NUMBER = /0x\w*|\.?\d(?:e[+-]\d|[\w.])*/iy;
const OPERATOR = /<>|<=|>=|[=<>+\-*/%(),]/y;

/** Positions count characters, from 1. */
export function selectorError(source: string, offset: number, cause: string): BrokerError {
  const position = Array.from(source.slice(0, offset)).length + 1;
  return new BrokerError(
    'INVALID_SELECTOR',
    `Invalid selector ${quote(source)} at position ${position}: ${cause}`,
  );
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let offset = 0;
  function take(pattern: RegExp): string | undefined {
    pattern.lastIndex = offset;
    const text = pattern.exec(source)?.[0];
    offset += text?.length ?? 0;
    return text;
  }
  function takeQuoted(mark: string): string {
    const start = offset;
    do {
      offset = source.indexOf(mark, offset + 1) + 1;
      if (offset === 0) throw selectorError(source, start, `the ${mark} is never closed`);
    } while (source[offset] === mark);
    return source.slice(start + 1, offset - 1).replaceAll(mark + mark, mark);
  }
  function takeToken(): Omit<Token, 'offset'> {
    if (source[offset] === "'") return { kind: 'string', text: takeQuoted("'") };
    if (source[offset] === '"') return { kind: 'identifier', text: takeQuoted('"') };
    const name = take(IDENTIFIER);
    if (name !== undefined) {
      return KEYWORD.test(name)
        ? { kind: 'word', text: name.toUpperCase() }
        : { kind: 'identifier', text: name };
    }
    const number = take(NUMBER);
    if (number !== undefined) return { kind: 'number', text: number };
    const operator = take(OPERATOR);
    if (operator !== undefined) return { kind: 'word', text: operator };
    if (source.startsWith('!=', offset)) throw selectorError(source, offset, 'write <> for "not equal"');
    const character = String.fromCodePoint(source.codePointAt(offset) as number);
    throw selectorError(source, offset, `unexpected character ${quote(character)}`);
  }

  for (take(SPACE); offset < source.length; take(SPACE)) tokens.push({ offset, ...takeToken() });
  tokens.push({ kind: 'end', text: '', offset });
  return tokens;
}
