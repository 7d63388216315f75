import { Alarm } from '../alarm.ts';
import type { Clock } from '../clock.ts';
import type { Lease } from './lease.ts';

/** Reports the deliveries of one queue that stay unacknowledged for too long. */
export class AckTimer {
  readonly #clock: Clock;
  readonly #alarm: Alarm;
  /** Earliest first, as the timeout is the same for all. After a reload shortens it, some ring late. */
  readonly #deadlines = new Map<Lease, number>();

  constructor(clock: Clock, timedOut: (lease: Lease) => void) {
    this.#clock = clock;
    this.#alarm = new Alarm(clock, () => {
      const now = clock.now();
      for (const [lease, deadline] of this.#deadlines) {
        if (deadline > now) return this.#alarm.ringBy(deadline);
        this.#deadlines.delete(lease);
        timedOut(lease);
      }
    });
  }

  start(lease: Lease, timeoutMs: number): void {
    const deadline = this.#clock.now() + timeoutMs;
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
