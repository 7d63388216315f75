import { Alarm } from '../alarm.ts';
import type { Completion, SendRequest } from '../commands.ts';
import { BrokerError } from '../errors.ts';
import type { Receipt } from '../flow/outbox.ts';
import { coreFormat } from '../message/core-format.ts';
import { DEFAULT_PRIORITY } from '../message/envelope.ts';
import { Destination } from '../routing/destination.ts';
import type { Runtime } from '../runtime.ts';
import { Rights } from '../security/rights.ts';
import type { Will } from '../session-commands.ts';

export const WILL_RECORD_PREFIX = 'will/';

// Here, and in the store's index.
const HELD_COPIES = 2;

export interface WillRecord extends Omit<Will, 'destination' | 'payload'> {
  readonly sessionId: number;
  readonly user?: string | undefined;
  readonly clientId?: string | undefined;
  readonly destination: string;
  /** Base64. */
  readonly payload: string;
}

/** Sends on behalf of a client that is gone. */
export type SendAs = (rights: Rights, request: SendRequest, done: Completion, receipt: Receipt) => void;

/** A will that is neither sent nor cancelled. It is stored, so that the next start sends what a stop did not. */
export class PendingWill {
  readonly #runtime: Runtime;
  readonly #sendAs: SendAs;
  readonly #key: string;
  readonly #record: WillRecord;
  #alarm: Alarm | undefined;
  #isSettled = false;
  #reservedBytes = 0;

  constructor(runtime: Runtime, sendAs: SendAs, key: string, record: WillRecord) {
    this.#runtime = runtime;
    this.#sendAs = sendAs;
    this.#key = key;
    this.#record = record;
  }

  static create(
    runtime: Runtime,
    sendAs: SendAs,
    will: Will,
    sessionId: number,
    { user, clientId }: Rights,
  ): PendingWill {
    const key = WILL_RECORD_PREFIX + runtime.numbers.take();
    const [destination, payload] = [will.destination.uri, will.payload.toString('base64')];
    const record: WillRecord = { ...will, sessionId, user, clientId, destination, payload };
    const { memory, writer } = runtime;
    const bytes = HELD_COPIES * payload.length;
    if (!memory.reserve(bytes)) {
      throw new BrokerError(
        'LIMIT_EXCEEDED',
        `The will does not fit in the memory limit of ${memory.limitBytes} bytes`,
      );
    }
    // A full store must not keep out the consumers that could empty it, so the will then lives in memory alone.
    if (writer.admitsRecord(payload.length + destination.length)) writer.putRecord(key, record);
    const pending = new PendingWill(runtime, sendAs, key, record);
    pending.#reservedBytes = bytes;
    return pending;
  }

  sendAfterDelay(): void {
    const { clock } = this.#runtime;
    const dueAt = clock.now() + this.#record.delayMs;
    const sendIfDue = (): void => {
      if (clock.now() >= dueAt) {
        this.send();
      } else {
        this.#alarm ??= new Alarm(clock, sendIfDue);
        this.#alarm.ringBy(dueAt);
      }
    };
    sendIfDue();
  }

  send(): void {
    if (this.#runtime.stopping || !this.#settle()) return;
    const { clock, guard, log, writer } = this.#runtime;
    const { user, clientId, destination, level, retain, timeToLiveMs, payload } = this.#record;
    const request: SendRequest = {
      destination: Destination.parse(destination),
      durable: level > 0,
      exactlyOnce: level === 2,
      retain,
      priority: DEFAULT_PRIORITY,
      timestamp: 0,
      expiresAt: timeToLiveMs === 0 ? 0 : clock.now() + timeToLiveMs,
      deliverAt: 0,
      format: coreFormat,
      payload: Buffer.from(payload, 'base64'),
    };
    const rights = new Rights(guard, user, clientId);
    if (!rights.isAdmitted) {
      writer.deleteRecord(this.#key);
      return;
    }
    const forget = (): void => writer.deleteRecord(this.#key);
    const done: Completion = (error) => {
      if (error === undefined || error.code === 'BROKER_STOPPING') return;
      log.warn({ destination, reason: error.message }, 'a will was refused');
      forget();
    };
    // The record goes in the batch that stores the message, or a crash between the two would send it again.
    this.#sendAs(rights, request, done, { isDurable: true, isKept: () => false, keep: forget });
  }

  cancel(): void {
    if (this.#settle()) this.#runtime.writer.deleteRecord(this.#key);
  }

  stop(): void {
    this.#alarm?.cancel();
  }

  #settle(): boolean {
    if (this.#isSettled) return false;
    this.#isSettled = true;
    this.#runtime.memory.release(this.#reservedBytes);
    this.stop();
    return true;
  }
}
