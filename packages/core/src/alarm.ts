import type { Clock, Timer } from './clock.ts';

/** One timer for many deadlines. It rings at the earliest, and its task sets it for the next. */
export class Alarm {
  readonly #clock: Clock;
  readonly #task: () => void;
  #timer: Timer | undefined;
  #time = Number.POSITIVE_INFINITY;

  constructor(clock: Clock, task: () => void) {
    this.#clock = clock;
    this.#task = task;
  }

  ringBy(time: number): void {
    if (time >= this.#time) return;
    this.#timer?.cancel();
    this.#time = time;
    this.#timer = this.#clock.setTimer(time - this.#clock.now(), () => {
      this.cancel();
      this.#task();
    });
  }

  cancel(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
    this.#time = Number.POSITIVE_INFINITY;
  }
}
