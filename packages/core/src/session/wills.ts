import { Alarm } from '../alarm.ts';
import type { Completion, SendRequest } from '../commands.ts';
import type { Receipt } from '../flow/outbox.ts';
import { coreFormat } from '../message/core-format.ts';
import { DEFAULT_PRIORITY } from '../message/envelope.ts';
import { Destination } from '../routing/destination.ts';
import type { Runtime } from '../runtime.ts';
import { Rights } from '../security/rights.ts';
import type { Will } from '../session-commands.ts';

export const WILL_RECORD_PREFIX = 'will/';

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
    runtime.writer.putRecord(key, record);
    return new PendingWill(runtime, sendAs, key, record);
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
    this.stop();
    return true;
  }
}
