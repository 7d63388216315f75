import type { Store } from '../store/store.ts';
import type { Format } from './format.ts';
import type { Message } from './message.ts';
import { StoredMessageDecoder } from './stored-message.ts';

// Bounds the memory of read-ahead, however many queues want it at once.
const READS_IN_FLIGHT_MAX = 4;

interface Read {
  readonly messageIds: readonly number[];
  readonly done: (messages: (Message | undefined)[]) => void;
}

/** Reads stored messages, a few batches at a time, in the order of asking. */
export class PayloadReader {
  readonly #store: Store;
  readonly #decoder: StoredMessageDecoder;
  readonly #fail: (error: Error) => void;
  readonly #waiting = new Set<Read>();
  readonly #inFlight = new Set<Promise<void>>();
  #stopped = false;

  constructor(store: Store, formats: readonly Format[], fail: (error: Error) => void) {
    this.#store = store;
    this.#decoder = new StoredMessageDecoder(formats);
    this.#fail = fail;
  }

  read(messageIds: readonly number[], done: Read['done']): void {
    this.#waiting.add({ messageIds, done });
    this.#startReads();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all(this.#inFlight);
  }

  #startReads(): void {
    for (const read of this.#waiting) {
      if (this.#stopped || this.#inFlight.size === READS_IN_FLIGHT_MAX) return;
      this.#waiting.delete(read);
      const running: Promise<void> = this.#run(read)
        .catch(this.#fail)
        .then(() => {
          this.#inFlight.delete(running);
          this.#startReads();
        });
      this.#inFlight.add(running);
    }
  }

  async #run({ messageIds, done }: Read): Promise<void> {
    const payloads = await this.#store.read(messageIds);
    done(
      payloads.map((stored, index) => stored && this.#decoder.decode(messageIds[index] as number, stored)),
    );
  }
}
