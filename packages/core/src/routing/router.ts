import { BrokerError, quote } from '../errors.ts';
import type { Admission, Send } from '../flow/outbox.ts';
import type { Message } from '../message/message.ts';
import { headBytes } from '../message/stored-message.ts';
import type { NewReference } from '../queue/backlog.ts';
import type { Queue } from '../queue/queue.ts';
import type { Runtime } from '../runtime.ts';
import { OPERATION_BYTES } from '../store/store-writer.ts';
import type { Destination } from './destination.ts';
import { Queues } from './queues.ts';
import { type Client, Subscriptions } from './subscriptions.ts';
import { Temporaries } from './temporaries.ts';

/** Takes a message to the queues that its destination stands for. */
export class Router {
  readonly queues: Queues;
  readonly subscriptions: Subscriptions;
  readonly temporaries: Temporaries;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime, brokerName: string) {
    this.#runtime = runtime;
    this.queues = new Queues(runtime);
    this.subscriptions = new Subscriptions(runtime, this.queues);
    this.temporaries = new Temporaries(runtime, this.queues, brokerName);
  }

  /** The named queues and the subscriptions. */
  *allQueues(): Iterable<Queue> {
    yield* this.queues.all;
    for (const { queue } of this.subscriptions.all) yield queue;
  }

  /** Checks that a destination can be sent to. Gives its queue, unless it is a topic. */
  resolve(destination: Destination): Queue | undefined {
    if (destination.isPattern) {
      throw new BrokerError(
        'INVALID_DESTINATION',
        `Cannot send to ${quote(destination.uri)}, which has a wildcard`,
      );
    }
    if (destination.isTemporary) return this.temporaries.get(destination).queue;
    return destination.isTopic ? undefined : this.queues.open(destination);
  }

  /** Takes the send into all its queues, or into none. */
  admit({ message, transaction }: Send, publisher: Client): Admission {
    const { payloads, storeVacancy, writer } = this.#runtime;
    let targets: readonly Queue[];
    try {
      transaction?.checkAdmits();
      const queue = this.resolve(message.envelope.destination);
      targets = queue === undefined ? this.subscriptions.match(message, publisher) : [queue];
    } catch (error) {
      if (error instanceof BrokerError) return error;
      throw error;
    }
    if (targets.length === 0) return 'taken';
    let storedCount = 0;
    for (const queue of targets) {
      if (queue.isFull) return queue.vacancy;
      if (message.envelope.durable && queue.backlog.durable) storedCount++;
    }
    const isStored = storedCount > 0;
    const reference = this.#referenceTo(message);
    const storeBytes = reference.bytes + (storedCount + 1) * OPERATION_BYTES;
    if (!(isStored ? writer.hasRoom(storeBytes) : payloads.hasRoom(reference.bytes))) return storeVacancy;
    if (isStored) payloads.store(message);
    payloads.add(message, targets.length, targets.length - storedCount);
    for (const queue of targets) {
      if (transaction === undefined) queue.enqueue(reference, isStored);
      else transaction.stage(queue, reference, isStored);
    }
    return isStored && transaction === undefined ? 'stored' : 'taken';
  }

  #referenceTo({ envelope, payload }: Message): NewReference {
    const isDelayed = envelope.deliverAt !== 0 && envelope.deliverAt > this.#runtime.clock.now();
    return {
      messageId: envelope.id,
      bytes: headBytes(envelope) + payload.length,
      priority: envelope.priority,
      persistent: envelope.durable,
      expiresAt: envelope.expiresAt,
      notBefore: isDelayed ? envelope.deliverAt : 0,
      tags: '',
    };
  }
}
