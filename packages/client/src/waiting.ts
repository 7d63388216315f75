import { systemClock } from '@karere/core';

export function ignore(): void {}

export interface Deferred<Value> {
  readonly promise: Promise<Value>;
  resolve(value: Value): void;
}

export function deferred<Value = void>(): Deferred<Value> {
  let resolve: (value: Value) => void = ignore;
  const promise = new Promise<Value>((fulfil) => {
    resolve = fulfil;
  });
  return { promise, resolve };
}

/** Gives the function that stops the watching. */
export function onAbort(signal: AbortSignal | undefined, task: (reason: unknown) => void): () => void {
  if (signal === undefined) return ignore;
  const listener = (): void => task(signal.reason);
  signal.addEventListener('abort', listener, { once: true });
  return () => signal.removeEventListener('abort', listener);
}

/** Waits for the work, but no longer than the time. Says whether it has ended. */
export function within(timeoutMs: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = systemClock.setTimer(timeoutMs, () => resolve(false));
    const finish = (): void => {
      timer.cancel();
      resolve(true);
    };
    work.then(finish, finish);
  });
}

/** Calls the application from a clean stack, so that what it throws cannot break our state. */
export function notify<Value>(callback: ((value: Value) => void) | undefined, value: Value): void {
  if (callback !== undefined) queueMicrotask(() => callback(value));
}

/** Counts running work, without a promise for each piece. */
export class Running {
  count = 0;
  #idle: Deferred<void> | undefined;

  started(): void {
    this.count++;
  }

  ended(): void {
    if (--this.count > 0) return;
    this.#idle?.resolve();
    this.#idle = undefined;
  }

  async idle(): Promise<void> {
    if (this.count === 0) return;
    this.#idle ??= deferred();
    await this.#idle.promise;
  }
}

/** Runs tasks one after another. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  take<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(task);
    this.#last = result.catch(ignore);
    return result;
  }
}
