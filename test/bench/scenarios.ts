import type { Scenario } from './driver.ts';
import { amqp } from './drivers/amqp.ts';

const AMQP = { driver: amqp, bodyBytes: 1024, producers: 1, inFlight: 1000 };

export const SCENARIOS: readonly Scenario[] = [
  { ...AMQP, name: 'amqp-durable', durable: true, target: 25_000 },
  { ...AMQP, name: 'amqp-durable-16', durable: true, producers: 16, target: 25_000 },
  { ...AMQP, name: 'amqp-durable-serial', durable: true, inFlight: 1 },
  { ...AMQP, name: 'amqp-transient', durable: false },
  { ...AMQP, name: 'amqp-transient-16', durable: false, producers: 16 },
];

/** Fills a queue that has no consumer. */
export const BACKLOG: Scenario = { ...AMQP, name: 'backlog', durable: true, bodyBytes: 256 };
