import { Cron } from 'croner';
import { BrokerError, quote } from '../errors.ts';

const REPEAT_MAX = 1_000_000;
const ENDLESS_PERIOD_MS_MIN = 100;
const CRON_FIELDS = /^\s*(?:[\w*,/?#-]{1,180}(?:\s+|$)){5}$/;

/** A series of deliveries: one after the delay, and `repeat` more, a period apart. Cron starts each series. */
export interface Schedule {
  readonly delayMs: number;
  readonly periodMs: number;
  /** -1 for ever. */
  readonly repeat: number;
  readonly cron?: string | undefined;
}

/** A schedule that is under way. */
export interface Job extends Schedule {
  /** The repeats that follow the coming delivery. */
  readonly left: number;
}

export interface Due {
  readonly job: Job;
  readonly at: number;
}

function invalid(reason: string): BrokerError {
  return new BrokerError('INVALID_MESSAGE', `The message's schedule ${reason}`);
}

export function checkSchedule(schedule: Schedule, now: number): void {
  const { cron, periodMs, repeat } = schedule;
  if (repeat > REPEAT_MAX) throw invalid(`repeats more than ${REPEAT_MAX} times`);
  if (repeat === -1 && periodMs < ENDLESS_PERIOD_MS_MIN) {
    throw invalid(`repeats for ever, so its period must be at least ${ENDLESS_PERIOD_MS_MIN} ms`);
  }
  if (cron === undefined) return;
  if (!CRON_FIELDS.test(cron)) throw invalid(`has ${quote(cron)}, but a cron entry has five fields`);
  let first: Due | undefined;
  try {
    first = firstDue(schedule, now);
  } catch (error) {
    throw invalid(`has the bad cron entry ${quote(cron)}: ${(error as Error).message}`);
  }
  if (first === undefined) throw invalid(`has the cron entry ${quote(cron)}, whose time never comes`);
}

export function repeats({ repeat, cron }: Schedule): boolean {
  return repeat !== 0 || cron !== undefined;
}

export function firstDue(schedule: Schedule, now: number): Due | undefined {
  const start =
    schedule.cron === undefined ? now : new Cron(schedule.cron.trim()).nextRun(new Date(now))?.getTime();
  return start === undefined
    ? undefined
    : { job: { ...schedule, left: schedule.repeat }, at: start + schedule.delayMs };
}

/** Counted from now, so that what was missed while the broker was down does not come in a burst. */
export function nextDue(job: Job, now: number): Due | undefined {
  if (job.left !== 0) return { job: { ...job, left: Math.max(job.left - 1, -1) }, at: now + job.periodMs };
  return job.cron === undefined ? undefined : firstDue(job, now);
}
