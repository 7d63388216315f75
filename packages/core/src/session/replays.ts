import { DeferredTask } from '../deferred-task.ts';
import type { Queue } from '../queue/queue.ts';
import { sessionTags } from '../queue/tags.ts';
import { Destination } from '../routing/destination.ts';
import type { Retained, RetainedMessage } from '../routing/retained.ts';
import type { Terms } from '../routing/routes.ts';
import type { Runtime } from '../runtime.ts';
import type { Rights } from '../security/rights.ts';
import type { Level } from '../session-commands.ts';

const PAGE_MESSAGES = 512;
const SEARCH_STEPS_MAX = 8192;

interface Replay {
  readonly found: Iterator<RetainedMessage | undefined>;
  readonly terms: Terms;
  /** Messages from this number on reach the session live. */
  readonly liveFrom: number;
}

/** Feeds retained messages to a session a page at a time, as it takes them, so that it cannot overflow. */
export class Replays {
  readonly #runtime: Runtime;
  readonly #retained: Retained;
  readonly #queue: Queue;
  readonly #rights: Rights;
  readonly #byBinding = new Map<string, Replay>();
  readonly #task: DeferredTask;
  /** The position behind the page that the session has yet to take, or 0. */
  #pageEnd = 0;
  // What that page has cost. All bindings share it, or one packet of them could ask for any amount of work.
  #steps = 0;
  #messages = 0;
  #bytes = 0;

  constructor(runtime: Runtime, retained: Retained, queue: Queue, rights: Rights) {
    this.#rights = rights;
    this.#runtime = runtime;
    this.#retained = retained;
    this.#queue = queue;
    this.#task = new DeferredTask(runtime.clock, () => {
      this.#steps = 0;
      this.#feed();
    });
  }

  start(bindingKey: string, pattern: Destination, terms: Terms): void {
    const liveFrom = this.#runtime.numbers.take();
    this.#byBinding.set(bindingKey, { found: this.#retained.search(pattern), terms, liveFrom });
    // At once, so that retained messages come before live ones wherever they fit in a page.
    this.#feed();
  }

  cancel(bindingKey: string): void {
    this.#byBinding.delete(bindingKey);
  }

  /** The session has taken all that comes before the position. */
  reached(position: number): void {
    if (position < this.#pageEnd) return;
    this.#messages = 0;
    this.#bytes = 0;
    if (this.#byBinding.size > 0) this.#task.schedule();
  }

  #feed(): void {
    if (this.#queue.isDeleted || this.#runtime.stopping) return;
    const bytesMax = this.#runtime.limits.subscriptionBytes / 8;
    for (const [key, replay] of this.#byBinding) {
      for (;;) {
        if (this.#messages === PAGE_MESSAGES || this.#bytes >= bytesMax) return;
        if (++this.#steps > SEARCH_STEPS_MAX) {
          if (this.#messages === 0) this.#task.schedule();
          return;
        }
        const { done, value: message } = replay.found.next() as IteratorResult<
          RetainedMessage | undefined,
          undefined
        >;
        if (done) break;
        if (message === undefined || message.messageId >= replay.liveFrom) continue;
        if (!this.#rights.allows('read', new Destination('topic', message.topic))) continue;
        this.#enqueue(message, replay.terms);
        this.#messages++;
        this.#bytes += message.bytes;
      }
      this.#byBinding.delete(key);
    }
  }

  #enqueue(message: RetainedMessage, terms: Terms): void {
    const queue = this.#queue;
    const level = Math.min(message.level, terms.level) as Level;
    const tags = sessionTags(level, true, terms.identifiers);
    this.#runtime.payloads.retain(message.messageId, true, level > 0 && queue.backlog.durable);
    // The retained message itself may not be synced yet.
    queue.enqueue({ ...message, priority: 0, persistent: level > 0, tags }, true);
    this.#pageEnd = queue.backlog.nextPosition;
  }
}
