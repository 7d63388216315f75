import type { Branch, Completion, Outcome } from '../commands.ts';
import type { BrokerError } from '../errors.ts';
import type { Memo } from '../flow/memos.ts';
import { STATE } from '../queue/lane.ts';
import type { Queue } from '../queue/queue.ts';
import { Destination } from '../routing/destination.ts';
import type { Runtime } from '../runtime.ts';
import type { Rights } from '../security/rights.ts';
import { ended, giveBack, LocalTransaction } from './transaction.ts';

export const BRANCH_RECORD_PREFIX = 'branch/';

/** A run of acknowledged references: queue, priority, first and last position, outcome. */
type AckRun = [number, number, number, number, Outcome];

export interface BranchRecord {
  readonly xid: string;
  readonly user?: string | undefined;
  /** The backlog of its sends to each target, and that target. */
  readonly staged: readonly (readonly [number, number])[];
  readonly acks: readonly AckRun[];
  /** URIs, by which another user may be found fit to complete it. */
  readonly written: readonly string[];
  readonly read: readonly string[];
  readonly memos: readonly Memo[];
}

export interface BranchHooks {
  /** It no longer depends on the connection that began it. */
  detached(branch: LocalTransaction): void;
  completed(): void;
}

/** One branch of a distributed transaction. Once prepared it is stored, and waits for any connection. */
export class XaBranch extends LocalTransaction implements Branch {
  readonly xid: string;
  readonly user: string | undefined;
  /** A connection other than the one that began it has taken part. */
  isJoined = false;
  readonly #completed: () => void;
  #prepared: Pick<BranchRecord, 'written' | 'read'> | undefined;
  #recordKey = '';
  #hasRepeat = false;
  /** One of its own sends has the number that is stored, so it has been prepared or committed before. */
  #isReplay = false;

  constructor(runtime: Runtime, rights: Rights, xid: string, hooks: BranchHooks) {
    super(runtime, rights, (branch) => {
      hooks.detached(branch);
      if (!this.isPrepared) hooks.completed();
    });
    this.xid = xid;
    this.user = rights.user;
    this.#completed = hooks.completed;
  }

  get isPrepared(): boolean {
    return this.#prepared !== undefined;
  }

  /** Its own user may, and once it is prepared, anyone who could have done the same work. */
  isOpenTo(rights: Rights): boolean {
    if (rights.user === this.user) return true;
    const used = (uris: readonly string[] = []): Destination[] =>
      uris.map((uri) => Destination.parse(uri)).filter(({ isTemporary }) => !isTemporary);
    // No rule speaks of temporary destinations, so they show nobody to be fit.
    const [written, read] = [used(this.#prepared?.written), used(this.#prepared?.read)];
    return (
      written.length + read.length > 0 &&
      written.every((each) => rights.allows('write', each)) &&
      read.every((each) => rights.allows('read', each))
    );
  }

  prepare(done: (error: BrokerError | undefined, isReadOnly: boolean) => void): void {
    const { writer } = this.runtime;
    if (this.isPrepared) {
      writer.afterSync(() => done(undefined, false));
      return;
    }
    this.endWith(
      (error) => done(error, false),
      () => {
        const isReadOnly = this.work.isEmpty;
        if (isReadOnly) this.applyAll();
        else this.#store();
        writer.afterSync(() => done(undefined, isReadOnly));
      },
    );
  }

  override commit(done: Completion): void {
    if (!this.isPrepared) {
      super.commit(done);
    } else if (this.runtime.stopping) {
      this.runtime.writer.afterSync(() => done(ended()));
    } else {
      this.#markAcks(false);
      this.applyAll();
      this.#complete();
      this.runtime.writer.afterSync(done);
    }
  }

  override rollback(): void {
    if (!this.isPrepared) {
      super.rollback();
      return;
    }
    this.#markAcks(false);
    giveBack(this.work.discard());
    this.#complete();
  }

  /** Takes up a stored branch, once the references of all queues are recovered. */
  recover(key: string, record: BranchRecord, queues: ReadonlyMap<number, Queue>): void {
    this.hasEnded = true;
    this.#prepared = { written: record.written, read: record.read };
    this.#recordKey = key;
    for (const memo of record.memos) this.memos.set(memo.key, memo);
    for (const [queueId, priority, first, last, outcome] of record.acks) {
      for (const lease of queues.get(queueId)?.lock(priority, first, last) ?? []) {
        this.work.settlements.push({ lease, outcome, cause: undefined });
      }
    }
    this.#markAcks(true);
  }

  override noteRepeat(memo: Memo): void {
    this.#hasRepeat = true;
    this.#isReplay ||= !this.runtime.memos.covers({ ...memo, sequence: (memo.sequence ?? 0) + 1 });
  }

  /** A producer's branches end in any order, so a later one's number may have covered a send that was never stored. */
  protected override lateFailure(): string | undefined {
    const isInDoubt = this.#hasRepeat && !this.#isReplay;
    return isInDoubt ? 'it was replayed after a later transaction of its producer' : super.lateFailure();
  }

  /** For the same reason, a producer's number must not go back. */
  protected override keepMemo(memo: Memo): void {
    if (memo.sequence === undefined || !this.runtime.memos.covers(memo)) super.keepMemo(memo);
  }

  #store(): void {
    const { numbers, writer } = this.runtime;
    // A client that fails over now must not have these sends stored again.
    for (const [key, memo] of this.memos) {
      if (memo.sequence !== undefined && this.memos.delete(key)) this.keepMemo(memo);
    }
    this.#markAcks(true);
    const read = new Set(this.work.settlements.map(({ lease }) => lease.reader.queue.destination.uri));
    this.#prepared = { written: [...this.destinations.keys()], read: [...read] };
    this.#recordKey = BRANCH_RECORD_PREFIX + numbers.take();
    const staged = [...this.work.staged].filter(([queue]) => queue.backlog.durable);
    writer.putRecord(this.#recordKey, {
      xid: this.xid,
      user: this.user,
      staged: staged.map(([queue, backlog]) => [backlog.id, queue.backlog.id] as const),
      acks: this.#ackRuns(),
      memos: [...this.memos.values()].filter((memo) => memo.isDurable),
      ...this.#prepared,
    } satisfies BranchRecord);
  }

  #markAcks(isPrepared: boolean): void {
    for (const { lease } of this.work.settlements) {
      if (lease.lane.seek(lease.position)) lease.lane.mark(STATE.prepared, isPrepared);
    }
  }

  #ackRuns(): AckRun[] {
    const runs: AckRun[] = [];
    for (const { lease, outcome } of this.work.settlements) {
      const { backlog } = lease.reader.queue;
      if (!backlog.durable || !lease.isPersistent) continue;
      const run = runs.at(-1);
      const isAlike = run?.[0] === backlog.id && run[1] === lease.lane.priority && run[4] === outcome;
      if (isAlike && run[3] === lease.position - 1) run[3]++;
      else runs.push([backlog.id, lease.lane.priority, lease.position, lease.position, outcome]);
    }
    return runs;
  }

  #complete(): void {
    this.#prepared = undefined;
    this.runtime.writer.deleteRecord(this.#recordKey);
    this.#completed();
  }
}
