import type { ListenOptions, Message } from './api/index.ts';
import type { Held, Taker } from './inbox.ts';
import { messageOf } from './message.ts';
import type { Arrival } from './providers/provider.ts';
import { type SessionContext, settlesTogether } from './session-context.ts';
import { deferred, Running } from './waiting.ts';

function warn(error: unknown, { id, destination }: Message): void {
  const detail = error instanceof Error ? error.stack : undefined;
  process.emitWarning(
    `A listener failed on the message ${JSON.stringify(id)} from ${JSON.stringify(destination)}`,
    { type: 'KarereWarning', detail: detail ?? String(error) },
  );
}

/** A bounded pool of calls to one listener. */
export class Listener implements Taker {
  readonly #session: SessionContext;
  readonly #handler: (message: Message) => unknown;
  readonly #onError: (error: unknown, message: Message) => void;
  readonly #concurrency: number;
  readonly #running = new Running();
  readonly #stopped = deferred<{ error: unknown } | undefined>();
  #isStopped = false;

  constructor(session: SessionContext, handler: (message: Message) => unknown, options: ListenOptions) {
    this.#session = session;
    this.#handler = handler;
    this.#onError = options.onError ?? warn;
    this.#concurrency = options.concurrency ?? 1;
  }

  get demand(): number {
    if (this.#isStopped) return 0;
    // Otherwise one listener's commit would cover another's unfinished message (JMS 2.0, 6.2.13).
    const { count } = settlesTogether(this.#session.mode) ? this.#session.listening : this.#running;
    return this.#concurrency - count;
  }

  take(held: Held, arrival: Arrival): void {
    this.#running.started();
    this.#session.listening.started();
    this.#session.ledger.saw(held);
    const message = messageOf(this.#session, arrival, held, this.#concurrency === 1);
    // Not from here, where the listener could call back into an inbox that is handing over.
    queueMicrotask(() => this.#call(held, message));
  }

  stop(): void {
    this.#isStopped = true;
    this.#stopped.resolve(undefined);
  }

  fail(error: unknown): void {
    this.#isStopped = true;
    this.#stopped.resolve({ error });
  }

  /** Settles once it has stopped and its calls have ended. */
  async finished(): Promise<void> {
    const failure = await this.#stopped.promise;
    await this.#running.idle();
    if (failure !== undefined) throw failure.error;
  }

  async #call(held: Held, message: Message): Promise<void> {
    const { ledger, listening, mode } = this.#session;
    try {
      await this.#handler(message);
      if (mode === 'auto' || mode === 'dups-ok') ledger.settle(held, 'accepted');
    } catch (error) {
      await this.#report(error, message);
      await (settlesTogether(mode)
        ? ledger.rollback('its listener failed')
        : ledger.redeliver(held, this.#concurrency === 1));
    }
    this.#running.ended();
    listening.ended();
    if (settlesTogether(mode)) this.#session.wake();
    else held.inbox.pump();
  }

  /** An `onError` that throws ends the listening with its error. */
  async #report(error: unknown, message: Message): Promise<void> {
    try {
      await this.#onError(error, message);
    } catch (fatal) {
      this.fail(fatal);
    }
  }
}
