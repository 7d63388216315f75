import { Alarm } from '../alarm.ts';
import type { Clock } from '../clock.ts';
import type { Log } from '../log.ts';
import { parseRecord, type StoreWriter } from '../store/store-writer.ts';

const RECORD_PREFIX = 'memo/';
const SWEEP_INTERVAL_MS = 60_000;

/** What a send leaves behind, so that a repeat of it can be known. */
export interface Memo {
  readonly key: string;
  /** With it, the memo stands for all sends up to this number. Without, for one. */
  readonly sequence?: number | undefined;
  readonly windowMs: number;
  readonly isDurable: boolean;
}

interface Kept {
  readonly until: number;
  readonly sequence?: number | undefined;
  /** The lowest and the highest number that was refused. The sequence does not stand for these, or those between. */
  readonly gap?: readonly [number, number] | undefined;
}

function isInGap({ gap }: Kept, sequence: number): boolean {
  return gap !== undefined && sequence >= gap[0] && sequence <= gap[1];
}

/** Senders' duplicate keys and producers' sequence numbers, each stored in the batch of its message. */
export class Memos {
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #writer: StoreWriter;
  readonly #countMax: number;
  readonly #alarm: Alarm;
  /** Least recent first. */
  readonly #byKey = new Map<string, Kept>();

  constructor(clock: Clock, log: Log, writer: StoreWriter, countMax: number) {
    this.#clock = clock;
    this.#log = log;
    this.#writer = writer;
    this.#countMax = countMax;
    this.#alarm = new Alarm(clock, () => this.#sweep());
  }

  recover(records: ReadonlyMap<string, Buffer>): void {
    const stored = [...records].filter(([key]) => key.startsWith(RECORD_PREFIX));
    const kept = stored.map(
      ([key, value]) => [key.slice(RECORD_PREFIX.length), parseRecord<Kept>(value)] as const,
    );
    for (const [key, value] of kept.sort(([, a], [, b]) => a.until - b.until)) this.#byKey.set(key, value);
    this.#sweep();
  }

  covers({ key, sequence = 0 }: Memo): boolean {
    const kept = this.#byKey.get(key);
    if (kept === undefined || kept.until <= this.#clock.now()) return false;
    return sequence <= (kept.sequence ?? 0) && !isInGap(kept, sequence);
  }

  keep(memo: Memo): void {
    const earlier = this.#byKey.get(memo.key);
    const fillsGap = earlier !== undefined && isInGap(earlier, memo.sequence ?? 0);
    const sequence = fillsGap ? Math.max(earlier.sequence ?? 0, memo.sequence ?? 0) : memo.sequence;
    this.#put(memo, sequence, earlier?.gap);
  }

  /** If its client never hears of the refusal, it sends the message again, behind later ones that got in. */
  keepRefusal(memo: Memo): void {
    const earlier = this.#byKey.get(memo.key);
    const numbers = [memo.sequence ?? 0, ...(earlier?.gap ?? [])];
    this.#put(memo, earlier?.sequence ?? 0, [Math.min(...numbers), Math.max(...numbers)]);
  }

  #put({ key, windowMs, isDurable }: Memo, sequence: number | undefined, gap: Kept['gap']): void {
    const now = this.#clock.now();
    const kept: Kept = { until: now + windowMs, sequence, gap };
    this.#byKey.delete(key);
    this.#byKey.set(key, kept);
    if (isDurable) this.#writer.putLatest(RECORD_PREFIX + key, kept);
    this.#alarm.ringBy(now + SWEEP_INTERVAL_MS);
    if (this.#byKey.size > this.#countMax) this.#makeRoom();
  }

  stop(): void {
    this.#alarm.cancel();
  }

  #sweep(): void {
    const now = this.#clock.now();
    for (const [key, { until }] of this.#byKey) if (until <= now) this.#forget(key);
    if (this.#byKey.size > 0) this.#alarm.ringBy(now + SWEEP_INTERVAL_MS);
  }

  /** A hundredth at a time, so that one pass serves many sends. */
  #makeRoom(): void {
    const now = this.#clock.now();
    let early = 0;
    for (const [key, { until }] of this.#byKey) {
      if (this.#byKey.size <= Math.ceil(this.#countMax * 0.99)) break;
      if (until > now) early++;
      this.#forget(key);
    }
    if (early > 0) this.#log.warn({ keys: early, limit: this.#countMax }, 'duplicate keys forgotten early');
  }

  #forget(key: string): void {
    this.#byKey.delete(key);
    this.#writer.deleteRecord(RECORD_PREFIX + key);
  }
}
