/** Background work that runs for as long as it is due, one round at a time. */
export class Chore {
  readonly #isDue: () => boolean;
  readonly #work: () => Promise<void>;
  readonly #ended: (error?: Error) => void;
  #round: Promise<void> | undefined;

  constructor(isDue: () => boolean, work: () => Promise<void>, ended: (error?: Error) => void) {
    this.#isDue = isDue;
    this.#work = work;
    this.#ended = ended;
  }

  /** The round in progress, if any. It never rejects. */
  get round(): Promise<void> | undefined {
    return this.#round;
  }

  startIfDue(): void {
    if (this.#round !== undefined || !this.#isDue()) return;
    this.#round = this.#work().then(
      () => this.#end(undefined),
      (error: Error) => this.#end(error),
    );
  }

  #end(error: Error | undefined): void {
    this.#round = undefined;
    this.#ended(error);
  }
}
