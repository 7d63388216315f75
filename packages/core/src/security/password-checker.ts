import { timingSafeEqual } from 'node:crypto';
import { BrokerError } from '../errors.ts';
import { fingerprint, matchesHash, passwordKind } from './passwords.ts';
import type { Directory } from './settings.ts';

// Any more would wait past their handshake's time limit.
const WAITING_HASHES_MAX = 100;

/** Checks passwords so that the time taken tells nothing of a user, not even that there is one. */
export class PasswordChecker {
  /** For each hash, the fingerprint of the password that matched it, so that it is hashed once. */
  readonly #proven = new Map<string, Buffer>();
  readonly #running = new Map<string, Promise<boolean>>();
  // One at a time, because the store's writes need the same small pool of threads.
  #last: Promise<unknown> = Promise.resolve();
  #directory: Directory | undefined;
  #decoy: string | undefined;

  async matches(directory: Directory, user: string, password: string): Promise<boolean> {
    if (directory !== this.#directory) this.#adopt(directory);
    const stored = directory.find(user)?.password;
    const isHashed = stored !== undefined && passwordKind(stored) !== 'plain';
    const given = fingerprint(password);
    const plain = fingerprint(isHashed ? '' : (stored ?? ''));
    const expected = isHashed ? this.#proven.get(stored) : stored && plain;
    if (timingSafeEqual(given, expected || plain) && expected) return true;
    const hash = isHashed ? stored : this.#decoy;
    if (hash === undefined) return false;
    const matches = await this.#hash(`${given.toString('base64')}${user}\0${hash}`, password, hash);
    if (matches && isHashed) this.#proven.set(hash, given);
    return matches && isHashed;
  }

  #adopt(directory: Directory): void {
    this.#directory = directory;
    const hashes = new Set(
      directory.settings.users.flatMap(({ password }) =>
        password && passwordKind(password) === 'hash' ? password : [],
      ),
    );
    [this.#decoy] = hashes;
    for (const hash of this.#proven.keys()) if (!hashes.has(hash)) this.#proven.delete(hash);
  }

  /** Equal attempts share one run, as when a pool of connections opens. */
  #hash(attempt: string, password: string, hash: string): Promise<boolean> {
    let running = this.#running.get(attempt);
    if (running !== undefined) return running;
    if (this.#running.size >= WAITING_HASHES_MAX) {
      throw new BrokerError('LIMIT_EXCEEDED', 'Too many logins are waiting; try again shortly');
    }
    running = this.#last.then(() => matchesHash(password, hash)).finally(() => this.#running.delete(attempt));
    this.#running.set(attempt, running);
    this.#last = Promise.allSettled([running]);
    return running;
  }
}
