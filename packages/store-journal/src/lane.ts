function ignore(): void {}

/** Runs tasks one at a time, in order of arrival. */
export class Lane {
  #last: Promise<void> = Promise.resolve();

  run<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    const result = this.#last.then(task);
    this.#last = result.then(ignore, ignore);
    return result;
  }
}
