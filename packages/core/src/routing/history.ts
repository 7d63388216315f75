import type { NewReference } from '../queue/backlog.ts';
import { COLUMN } from '../queue/lane.ts';
import type { Queue } from '../queue/queue.ts';
import type { Runtime } from '../runtime.ts';
import type { Rights } from '../security/rights.ts';
import { NO_KEY } from '../table/paged-table.ts';
import { Destination } from './destination.ts';
import { NameTree } from './name-tree.ts';
import type { Queues } from './queues.ts';
import type { Retained } from './retained.ts';

/** The last messages of each topic whose policy asks for it, for retroactive consumers. They end with the broker. */
export class History {
  readonly #runtime: Runtime;
  readonly #queues: Queues;
  readonly #retained: Retained;
  readonly #byTopic = new NameTree<Queue>();
  #topicCount = 0;

  constructor(runtime: Runtime, queues: Queues, retained: Retained) {
    this.#runtime = runtime;
    this.#queues = queues;
    this.#retained = retained;
  }

  /** The queue that keeps a topic's history, if it has one. */
  of(topic: Destination): Queue | undefined {
    const { limits, numbers, policies } = this.#runtime;
    if (!policies.keepsHistory || topic.isAdvisory || policies.of(topic).historyMessages === 0)
      return undefined;
    let queue = this.#byTopic.get(topic.segments);
    if (queue === undefined && this.#topicCount < limits.destinations) {
      queue = this.#queues.build({ id: numbers.take(), destination: topic, durable: false, isHistory: true });
      this.#byTopic.set(topic.segments, queue);
      this.#topicCount++;
    }
    return queue;
  }

  /** Gives a new, non-durable subscription the history and the retained messages of its topics, oldest first. */
  replayTo(subscription: Queue, rights: Rights): void {
    const found = new Map<number, NewReference & { readonly wasStored: boolean }>();
    const plain = { priority: 0, persistent: false, tags: '' };
    for (const message of this.#retained.search(subscription.destination)) {
      if (message === undefined || !rights.allows('read', new Destination('topic', message.topic))) continue;
      found.set(message.messageId, { ...message, ...plain, wasStored: true });
    }
    for (const queue of this.#byTopic.search(subscription.destination.segments)) {
      if (queue === undefined || !rights.allows('read', queue.destination)) continue;
      for (const lane of queue.backlog.lanes) {
        for (
          let position = lane.seekAtLeast(0);
          position !== NO_KEY;
          position = lane.seekAtLeast(position + 1)
        ) {
          const { messageId, bytes } = lane;
          const times = { expiresAt: lane.get(COLUMN.expiresAt), notBefore: lane.get(COLUMN.notBefore) };
          found.set(messageId, {
            messageId,
            bytes,
            ...times,
            ...plain,
            tags: queue.backlog.tagsOf(lane),
            wasStored: false,
          });
        }
      }
    }
    for (const reference of [...found.values()].sort((a, b) => a.messageId - b.messageId)) {
      this.#runtime.payloads.retain(reference.messageId, reference.wasStored, false);
      // The highest priority, so that no live message passes it.
      subscription.enqueue({ ...reference, priority: 9 }, true);
    }
  }
}
