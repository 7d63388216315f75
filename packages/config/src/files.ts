import { readFileSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { ValueError } from './errors.ts';
import { formatSize } from './quantities.ts';

export const FILE_BYTES_MAX = 2 ** 20;
export const TOO_LARGE = `is larger than ${formatSize(FILE_BYTES_MAX)}`;

const READ_FAILURES: Readonly<Record<string, string>> = {
  ENOENT: 'no such file',
  EISDIR: 'is a directory, not a file',
  EACCES: 'permission denied',
};

export function readFailure({ code = '' }: NodeJS.ErrnoException): string {
  return READ_FAILURES[code] ?? `cannot be read (${code})`;
}

/** Reads a file that a value names. An error leaves the name out, since a secret may stand in its place. */
export function readNamedFile(path: string): Buffer {
  try {
    const stats = statSync(path);
    // A pipe or a device could hold up the broker in a reload.
    if (!stats.isFile() && !stats.isDirectory()) throw new ValueError('is not a regular file');
    if (stats.size > FILE_BYTES_MAX) throw new ValueError(TOO_LARGE);
    return readFileSync(path);
  } catch (cause) {
    if (cause instanceof ValueError) throw cause;
    const hint = isAbsolute(path) ? '' : `; a relative path starts at ${process.cwd()}`;
    throw new ValueError(readFailure(cause as NodeJS.ErrnoException) + hint);
  }
}

/** By the byte order mark, which it drops, or by the zero half of a first ASCII character (YAML 1.2, 5.2). */
export function decodeText(bytes: Buffer): string {
  const [first, second] = bytes;
  let encoding = 'utf-8';
  if ((first === 0xff && second === 0xfe) || second === 0) encoding = 'utf-16le';
  else if ((first === 0xfe && second === 0xff) || first === 0) encoding = 'utf-16be';
  return new TextDecoder(encoding).decode(bytes);
}
