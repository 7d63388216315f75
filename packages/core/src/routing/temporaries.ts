import type { Advisories } from '../advisory/advisories.ts';
import { BrokerError, quote } from '../errors.ts';
import type { Queue } from '../queue/queue.ts';
import type { Runtime } from '../runtime.ts';
import { Destination } from './destination.ts';
import type { Queues } from './queues.ts';

export interface Temporary {
  readonly destination: Destination;
  /** Absent for a topic. */
  readonly queue: Queue | undefined;
  readonly withdraw: () => void;
}

/** The temporary destinations of all connections. Anyone may send to one that exists. */
export class Temporaries {
  readonly #runtime: Runtime;
  readonly #queues: Queues;
  readonly #advisories: Advisories;
  readonly #namePrefix: string;
  readonly #byUri = new Map<string, Temporary>();

  constructor(runtime: Runtime, queues: Queues, advisories: Advisories, brokerName: string) {
    this.#advisories = advisories;
    this.#runtime = runtime;
    this.#queues = queues;
    this.#namePrefix = `ID:${brokerName.replaceAll(/[^\w-]/g, '_').slice(0, 64)}:`;
  }

  create(kind: 'temp-queue' | 'temp-topic', name: string | undefined): Temporary {
    const id = this.#runtime.numbers.take();
    const destination = new Destination(kind, name ?? this.#namePrefix + id);
    // The broker's own names are kept for it, or a client could catch the replies to another.
    if (name?.startsWith(this.#namePrefix) || this.#byUri.has(destination.uri)) {
      throw new BrokerError('NOT_ALLOWED', `The name ${quote(destination.uri)} is taken`);
    }
    this.#queues.checkRoomFor(destination);
    const queue = destination.isTopic ? undefined : this.#queues.build({ id, destination, durable: false });
    const temporary = {
      destination,
      queue,
      withdraw: this.#advisories.announce({ subject: 'destination', destination }),
    };
    this.#byUri.set(destination.uri, temporary);
    this.#queues.temporaryCount++;
    return temporary;
  }

  get({ uri }: Destination): Temporary {
    const temporary = this.#byUri.get(uri);
    if (temporary !== undefined) return temporary;
    throw new BrokerError(
      'DESTINATION_NOT_FOUND',
      `The temporary destination ${quote(uri)} does not exist, or no longer`,
    );
  }

  delete({ destination, queue, withdraw }: Temporary): void {
    withdraw();
    this.#byUri.delete(destination.uri);
    this.#queues.temporaryCount--;
    if (queue === undefined) return;
    if (queue.backlog.size > 0) this.#runtime.losses.count('dropped', destination.uri, queue.backlog.size);
    this.#queues.destroy(queue);
  }
}
