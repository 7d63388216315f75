import { BrokerError, quote } from '../errors.ts';
import type { Admission, Send } from '../flow/outbox.ts';
import { Shedder } from '../flow/shedder.ts';
import type { Message } from '../message/message.ts';
import { headBytes } from '../message/stored-message.ts';
import type { NewReference } from '../queue/backlog.ts';
import type { Queue } from '../queue/queue.ts';
import type { Runtime } from '../runtime.ts';
import { OPERATION_BYTES } from '../store/store-writer.ts';
import type { Destination } from './destination.ts';
import { Queues } from './queues.ts';
import { Retained } from './retained.ts';
import { type Client, Routes, type Target } from './routes.ts';
import { Subscriptions } from './subscriptions.ts';
import { Temporaries } from './temporaries.ts';

type Writable<T> = { -readonly [Key in keyof T]: T[Key] };

/** Takes a message to the queues that its destination stands for. */
export class Router {
  readonly queues: Queues;
  readonly routes: Routes;
  readonly subscriptions: Subscriptions;
  readonly temporaries: Temporaries;
  readonly retained: Retained;
  readonly #runtime: Runtime;
  readonly #shedder: Shedder;

  constructor(runtime: Runtime, brokerName: string) {
    this.#runtime = runtime;
    this.queues = new Queues(runtime);
    this.routes = new Routes(runtime.limits);
    this.subscriptions = new Subscriptions(runtime, this.queues, this.routes);
    this.temporaries = new Temporaries(runtime, this.queues, brokerName);
    this.retained = new Retained(runtime);
    this.#shedder = new Shedder(runtime, this.queues.all);
  }

  stop(): void {
    for (const queue of this.queues.all) queue.stop();
    this.retained.stop();
    this.#shedder.stop();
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
  admit(send: Send, publisher: Client): Admission {
    const { message, receipt, retain, transaction } = send;
    const { payloads, storeVacancy, writer } = this.#runtime;
    let targets: readonly Target[];
    try {
      if (receipt?.isKept()) return 'stored';
      transaction?.checkAdmits();
      targets = this.#targetsOf(send, publisher);
    } catch (error) {
      if (error instanceof BrokerError) return error;
      throw error;
    }
    let volatileCount = 0;
    for (const { queue, persistent } of targets) {
      if (queue.isFull) return queue.vacancy;
      if (!persistent || !queue.backlog.durable) volatileCount++;
    }
    const storedCount = targets.length - volatileCount + (retain === 'set' ? 1 : 0);
    const isStored = storedCount > 0;
    if (isStored || volatileCount > 0) {
      const reference = this.#referenceTo(message);
      const storeBytes = reference.bytes + (storedCount + 1) * OPERATION_BYTES;
      if (!(isStored ? writer.hasRoom(storeBytes) : payloads.hasRoom(reference.bytes))) {
        if (!writer.isBehind) this.#shedder.shedSoon();
        return storeVacancy;
      }
      if (isStored) payloads.store(message);
      payloads.add(message, storedCount, volatileCount);
      if (retain === 'set') this.retained.set(message.envelope.destination, reference, send.level);
      // A message that is delivered before its receipt is synced could be delivered again after a crash.
      this.#distribute(reference, targets, send, isStored || receipt?.isDurable === true);
    }
    if (retain === 'clear') this.retained.clear(message.envelope.destination.segments);
    receipt?.keep();
    const wrote = isStored || retain === 'clear' || receipt?.isDurable === true;
    return wrote && transaction === undefined ? 'stored' : 'taken';
  }

  #targetsOf(send: Send, publisher: Client): Target[] {
    const { destination, durable } = send.message.envelope;
    publisher.rights.check('write', destination);
    const queue = this.resolve(destination);
    if (send.retain === 'set') this.retained.checkRoomFor(destination);
    return queue === undefined
      ? this.routes.match(send, publisher)
      : [{ queue, persistent: durable, tags: '' }];
  }

  #distribute(
    reference: Writable<NewReference>,
    targets: readonly Target[],
    send: Send,
    awaitsSync: boolean,
  ): void {
    for (const { queue, persistent, tags } of targets) {
      reference.priority = queue.isSession ? 0 : send.message.envelope.priority;
      reference.persistent = persistent;
      reference.tags = tags;
      if (send.transaction === undefined) queue.enqueue(reference, awaitsSync);
      else send.transaction.stage(queue, reference, awaitsSync);
    }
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
