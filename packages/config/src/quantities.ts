import { ValueError } from './errors.ts';

interface Unit {
  readonly symbol: string;
  readonly factor: number;
  readonly spellings: RegExp;
}

/** Largest first. `MB` is binary, like `MiB`, as ActiveMQ reads it. */
const SIZE_UNITS: readonly Unit[] = [
  { symbol: 'TiB', factor: 2 ** 40, spellings: /^(ti?b?|te(ra|bi)bytes?)$/ },
  { symbol: 'GiB', factor: 2 ** 30, spellings: /^(gi?b?|gi(ga|bi)bytes?)$/ },
  { symbol: 'MiB', factor: 2 ** 20, spellings: /^(mi?b?|me(ga|bi)bytes?)$/ },
  { symbol: 'KiB', factor: 2 ** 10, spellings: /^(ki?b?|ki(lo|bi)bytes?)$/ },
  { symbol: 'B', factor: 1, spellings: /^(|b|bytes?)$/ },
];

const DURATION_UNITS: readonly Unit[] = [
  { symbol: 'd', factor: 86_400_000, spellings: /^(d|days?)$/ },
  { symbol: 'h', factor: 3_600_000, spellings: /^(h|hrs?|hours?)$/ },
  { symbol: 'min', factor: 60_000, spellings: /^(m|mins?|minutes?)$/ },
  { symbol: 's', factor: 1000, spellings: /^(s|secs?|seconds?)$/ },
  { symbol: 'ms', factor: 1, spellings: /^(ms|msecs?|millis|milliseconds?)$/ },
];

const NUMBER = /^\d+(_\d{3})*(\.\d+)?$/;
const TERM = /([\d_.]+)\s*([a-z]*)\s*/gy;

/** Reads digits with an optional fraction, or gives NaN. */
export function parseNumber(text: string): number {
  // Both are a thousand in some countries and one in others.
  if (/\d,\d/.test(text) || /^[1-9]\d{0,2}\.\d{3}$/.test(text)) {
    throw new ValueError('is ambiguous; write no thousands separator, and a fraction as in 1.5');
  }
  return NUMBER.test(text) ? Number(text.replaceAll('_', '')) : Number.NaN;
}

/** The value of each number and unit in the text, or nothing unless all of it is such terms. */
function readTerms(text: string, units: readonly Unit[]): number[] {
  if (text.includes(',')) parseNumber(text);
  const terms = [...text.toLowerCase().matchAll(TERM)];
  if (terms.map(([term]) => term).join('').length !== text.length) return [];
  const values = terms.map(([, digits = '', spelling = '']) => {
    const unit = units.find(({ spellings }) => spellings.test(spelling));
    return parseNumber(digits) * (unit?.factor ?? Number.NaN);
  });
  return values.some(Number.isNaN) ? [] : values;
}

export function parseSize(text: string): number {
  const [bytes, ...rest] = readTerms(text, SIZE_UNITS);
  if (bytes === undefined || rest.length > 0 || (NUMBER.test(text) && !Number.isInteger(bytes))) {
    throw new ValueError('expected a size, such as 512 KiB, 64mb or 1.5 GB');
  }
  return Math.round(bytes);
}

/** A number alone is milliseconds, as in ActiveMQ. */
export function parseDuration(text: string): number {
  const terms = readTerms(/^[\d_]+$/.test(text) ? `${text}ms` : text, DURATION_UNITS);
  if (terms.length === 0) throw new ValueError('expected a duration, such as 500ms, 30s, 5 min or 1h30m');
  // Up, so that a tiny duration does not become the 0 that means "never".
  return Math.ceil(Number(terms.reduce((sum, term) => sum + term).toFixed(6)));
}

function format(value: number, units: readonly Unit[]): string {
  const unit = units.find(({ factor }) => value > 0 && value % factor === 0);
  return unit ? `${value / unit.factor} ${unit.symbol}` : String(value);
}

export function formatSize(bytes: number): string {
  return format(bytes, SIZE_UNITS);
}

export function formatDuration(milliseconds: number): string {
  return format(milliseconds, DURATION_UNITS);
}
