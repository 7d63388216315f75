import type { Clock } from './clock.ts';

/** Work that many events ask for and one later run serves. */
export class DeferredTask {
  readonly #clock: Clock;
  readonly #run: () => void;
  #scheduled = false;

  constructor(clock: Clock, task: () => void) {
    this.#clock = clock;
    this.#run = (): void => {
      this.#scheduled = false;
      task();
    };
  }

  schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    this.#clock.defer(this.#run);
  }
}
