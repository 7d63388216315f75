import type { Clock } from '../clock.ts';

const FIRST_DELAY_MS = 100;
const DELAY_MS_MAX = 2000;
const FORGET_AFTER_MS = 60_000;
const KEYS_MAX = 10_000;

interface Failures {
  count: number;
  lastAt: number;
  /** When the latest attempt that was let through may run. */
  lastTurnAt: number;
}

/** Spaces out the attempts of one source once it has failed a few times, however many it makes at once. */
export class LoginThrottle {
  readonly #clock: Clock;
  readonly #freeFailures: number;
  /** Least recent first. */
  readonly #byKey = new Map<string, Failures>();

  constructor(clock: Clock, freeFailures: number) {
    this.#clock = clock;
    this.#freeFailures = freeFailures;
  }

  /** Takes the next turn and says how long it is until then, or gives nothing if that is over `waitMsMax`. */
  takeTurn(key: string, waitMsMax: number): number | undefined {
    const failures = this.#recent(key);
    if (failures === undefined || failures.count < this.#freeFailures) return 0;
    const now = this.#clock.now();
    const delayMs = Math.min(FIRST_DELAY_MS * 2 ** (failures.count - this.#freeFailures), DELAY_MS_MAX);
    const turnAt = Math.max(now, Math.max(failures.lastAt, failures.lastTurnAt) + delayMs);
    if (turnAt - now > waitMsMax) return undefined;
    failures.lastTurnAt = turnAt;
    return turnAt - now;
  }

  failed(key: string): void {
    const failures = this.#recent(key) ?? { count: 0, lastAt: 0, lastTurnAt: 0 };
    failures.count++;
    failures.lastAt = this.#clock.now();
    this.#byKey.delete(key);
    this.#byKey.set(key, failures);
    if (this.#byKey.size > KEYS_MAX) this.#byKey.delete(this.#byKey.keys().next().value as string);
  }

  forgive(key: string): void {
    this.#byKey.delete(key);
  }

  #recent(key: string): Failures | undefined {
    const failures = this.#byKey.get(key);
    return failures !== undefined && this.#clock.now() - failures.lastAt < FORGET_AFTER_MS
      ? failures
      : undefined;
  }
}
