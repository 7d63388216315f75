import { Alarm } from '../alarm.ts';
import type { Clock } from '../clock.ts';
import type { Lease } from './lease.ts';

/** Reports the deliveries of one queue that stay unacknowledged for too long. */
export class AckTimer {
  readonly #clock: Clock;
  readonly #timeoutMs: number;
  readonly #alarm: Alarm;
  /** The timeout is the same for all, so the earliest deadline is always first. */
  readonly #deadlines = new Map<Lease, number>();

  constructor(clock: Clock, timeoutMs: number, timedOut: (lease: Lease) => void) {
    this.#clock = clock;
    this.#timeoutMs = timeoutMs;
    this.#alarm = new Alarm(clock, () => {
      const now = clock.now();
      for (const [lease, deadline] of this.#deadlines) {
        if (deadline > now) return this.#alarm.ringBy(deadline);
        this.#deadlines.delete(lease);
        timedOut(lease);
      }
    });
  }

  start(lease: Lease): void {
    const deadline = this.#clock.now() + this.#timeoutMs;
    this.#deadlines.set(lease, deadline);
    this.#alarm.ringBy(deadline);
  }

  cancel(lease: Lease): void {
    this.#deadlines.delete(lease);
  }

  stop(): void {
    this.#deadlines.clear();
    this.#alarm.cancel();
  }
}
