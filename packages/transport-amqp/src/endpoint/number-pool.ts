/** Hands out channel numbers or link handles, from 0 to the peer's maximum. */
export class NumberPool {
  readonly #max: number;
  readonly #returned: number[] = [];
  #next = 0;

  constructor(max: number) {
    this.#max = max;
  }

  take(): number | undefined {
    return this.#returned.pop() ?? (this.#next <= this.#max ? this.#next++ : undefined);
  }

  giveBack(number: number): void {
    this.#returned.push(number);
  }
}
