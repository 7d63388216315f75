import type { Completion, Outcome, Transaction } from '../commands.ts';
import { BrokerError } from '../errors.ts';
import { Backlog, type NewReference } from '../queue/backlog.ts';
import type { Lease } from '../queue/lease.ts';
import type { Queue } from '../queue/queue.ts';
import type { Destination } from '../routing/destination.ts';
import type { Runtime } from '../runtime.ts';
import type { Rights } from '../security/rights.ts';

// Each is an object until the transaction ends. Sends need no such limit: they are on disk.
const SETTLEMENTS_MAX = 1_000_000;
const DESTINATIONS_MAX = 100_000;

interface PendingSettlement {
  readonly lease: Lease;
  readonly outcome: Outcome;
  readonly cause: string | undefined;
}

/**
 * Sends are stored as they arrive, in one backlog for each target. Those have no record, so a crash
 * rolls them back, and a commit moves their references and removes the acknowledged ones in one batch.
 */
export class LocalTransaction implements Transaction {
  hasEnded = false;
  readonly #runtime: Runtime;
  readonly #rights: Rights;
  /** Where it has sent, by URI, since a right may be lost before the commit. */
  readonly #destinations = new Map<string, Destination>();
  readonly #onEnd: (transaction: LocalTransaction) => void;
  readonly #staged = new Map<Queue, Backlog>();
  #settlements: PendingSettlement[] = [];
  #hasStored = false;
  #unfinishedSends = 0;
  #committing: Completion | undefined;
  /** Why it can only roll back. */
  #failure: string | undefined;

  constructor(runtime: Runtime, rights: Rights, onEnd: (transaction: LocalTransaction) => void) {
    this.#runtime = runtime;
    this.#rights = rights;
    this.#onEnd = onEnd;
  }

  get isOpen(): boolean {
    return !this.hasEnded && this.#committing === undefined;
  }

  checkAdmits(): void {
    if (this.hasEnded) throw ended();
  }

  /** Wraps the completion of a send, which the commit must wait for and depends on. */
  trackSend(destination: Destination, done: Completion): Completion {
    if (!destination.isList && this.#destinations.size < DESTINATIONS_MAX)
      this.#destinations.set(destination.uri, destination);
    else if (!destination.isList && !this.#destinations.has(destination.uri))
      this.fail(`it sends to more than ${DESTINATIONS_MAX} destinations`);
    this.#unfinishedSends++;
    return (error) => {
      this.#unfinishedSends--;
      if (error !== undefined) this.fail(`a send was refused: ${error.message}`);
      done(error);
      this.#commitIfReady();
    };
  }

  stage(queue: Queue, reference: NewReference, isStored: boolean): void {
    let staged = this.#staged.get(queue);
    if (staged === undefined) {
      staged = new Backlog(this.#runtime, this.#runtime.numbers.take(), queue.backlog.durable);
      this.#staged.set(queue, staged);
    }
    staged.append(reference);
    this.#hasStored ||= isStored;
  }

  addSettlement(lease: Lease, outcome: Outcome, cause: string | undefined): void {
    if (this.#settlements.length === SETTLEMENTS_MAX) {
      this.fail(`it acknowledges more than ${SETTLEMENTS_MAX} messages`);
      lease.reader.queue.settle(lease, 'interrupted');
      return;
    }
    lease.reader.queue.hold(lease);
    this.#settlements.push({ lease, outcome, cause });
  }

  fail(reason: string): void {
    this.#failure ??= reason;
  }

  commit(done: Completion): void {
    if (!this.isOpen) {
      done(ended());
      return;
    }
    this.#committing = done;
    for (const destination of this.#destinations.values()) {
      if (this.#failure === undefined && !this.#rights.allows('write', destination))
        this.fail(this.#rights.refusal('write', destination).message);
    }
    this.#commitIfReady();
  }

  rollback(): void {
    for (const lease of this.abandon()) lease.reader.queue.settle(lease, 'failed');
  }

  /** Rolls back the sends, and leaves the acknowledged deliveries to the caller. */
  abandon(): Lease[] {
    if (this.hasEnded) return [];
    for (const staged of this.#staged.values()) staged.drop();
    const leases = this.#settlements.map(({ lease }) => lease);
    this.#end();
    const reason = this.#failure ?? 'it was ended before its sends found room';
    this.#committing?.(
      new BrokerError('TRANSACTION_ROLLED_BACK', `The transaction was rolled back: ${reason}`),
    );
    return leases;
  }

  #commitIfReady(): void {
    const done = this.#committing;
    // A stopping broker closes the connection, which rolls back.
    if (done === undefined || this.hasEnded || this.#runtime.stopping) return;
    if (this.#failure !== undefined) {
      this.rollback();
    } else if (this.#unfinishedSends === 0) {
      this.#apply();
      this.#end();
      this.#runtime.writer.afterSync(done);
    }
  }

  #apply(): void {
    for (const { lease, outcome, cause } of this.#settlements)
      lease.reader.queue.settle(lease, outcome, cause);
    for (const [queue, staged] of this.#staged) {
      if (!queue.isDeleted) {
        queue.enqueueAll(staged, this.#hasStored);
        continue;
      }
      if (!queue.destination.isTopic)
        this.#runtime.losses.count('dropped', queue.destination.uri, staged.size);
      staged.drop();
    }
  }

  #end(): void {
    this.hasEnded = true;
    this.#staged.clear();
    this.#settlements = [];
    this.#onEnd(this);
  }
}

export function ended(): BrokerError {
  return new BrokerError('TRANSACTION_ENDED', 'The transaction has ended');
}
