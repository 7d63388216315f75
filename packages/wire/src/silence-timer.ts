import type { Clock, Timer } from '@karere/core';

/** Runs a task each time that `touch` has not been called for a while. A touch sets no timer. */
export class SilenceTimer {
  readonly #clock: Clock;
  readonly #silenceMs: number;
  readonly #task: () => void;
  #touchedAt: number | undefined;
  #timer: Timer | undefined;

  constructor(clock: Clock, silenceMs: number, task: () => void) {
    this.#clock = clock;
    this.#silenceMs = silenceMs;
    this.#task = task;
    this.#arm(silenceMs);
  }

  touch(): void {
    this.#touchedAt = this.#clock.now();
  }

  cancel(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #arm(delayMs: number): void {
    this.#touchedAt = undefined;
    // Deferred, so that input which waited during a stall of our own is seen first.
    this.#timer = this.#clock.setTimer(delayMs, () => this.#clock.defer(() => this.#check()));
  }

  #check(): void {
    if (this.#timer === undefined) return;
    if (this.#touchedAt === undefined) {
      this.#arm(this.#silenceMs);
      this.#task();
    } else {
      // The wall clock may have been set back since the touch.
      this.#arm(this.#silenceMs - Math.max(this.#clock.now() - this.#touchedAt, 0));
    }
  }
}
