/** Runs one reload at a time. Requests that come before it can, or during one, lead to one more. */
export class Reloader {
  #reload: (() => Promise<void>) | undefined;
  #isWanted = false;
  #isRunning = false;

  request(): void {
    this.#isWanted = true;
    void this.#run();
  }

  /** `reload` must not reject. Without one, requests wait. */
  serve(reload: (() => Promise<void>) | undefined): void {
    this.#reload = reload;
    void this.#run();
  }

  async #run(): Promise<void> {
    if (this.#isRunning) return;
    this.#isRunning = true;
    while (this.#isWanted && this.#reload) {
      this.#isWanted = false;
      await this.#reload();
    }
    this.#isRunning = false;
  }
}
