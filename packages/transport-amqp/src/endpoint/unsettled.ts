import { AmqpError, Condition } from '../frames/amqp-error.ts';
import type { DeliveryState, Disposition } from '../frames/performatives.ts';
import { DispositionWriter } from '../frames/write-frame.ts';
import type { Sender } from './sender.ts';
import type { Session } from './session.ts';

/** Numbers a session's outgoing deliveries, and takes the peer's dispositions to their senders. */
export class Unsettled {
  readonly #session: Session;
  readonly #senders = new Map<number, Sender>();
  readonly #replies: DispositionWriter;
  #nextId: number;

  constructor(session: Session) {
    this.#session = session;
    this.#replies = new DispositionWriter(session.connection.channel.writer, session.channel, false);
    this.#nextId = session.connection.settings.firstId;
  }

  takeId(): number {
    const id = this.#nextId;
    this.#nextId = (id + 1) >>> 0;
    return id;
  }

  add(id: number, sender: Sender): void {
    this.#senders.set(id, sender);
  }

  delete(id: number): void {
    this.#senders.delete(id);
  }

  dispose({ first, last, settled, state }: Disposition): void {
    let span = (last - first) >>> 0;
    if (last < first && span >= 2 ** 31) {
      throw new AmqpError(Condition.invalidField, `A disposition runs backwards, from ${first} to ${last}`);
    }
    const outcome = state?.kind === 'transactional' ? state.outcome : state;
    if (outcome === undefined && !settled) return;
    // The work is bounded by what is unsettled, however wide the range.
    if (span < this.#senders.size) {
      for (let step = 0; step <= span; step++) this.#settle((first + step) >>> 0, state);
    } else {
      for (const id of this.#senders.keys()) if ((id - first) >>> 0 <= span) this.#settle(id, state);
    }
    if (settled || state === undefined) return;
    span = Math.min(span, ((this.#nextId - first) >>> 0) - 1);
    if (span >= 0) this.#settleSecond(first, (first + span) >>> 0, state);
  }

  #settle(id: number, state: DeliveryState | undefined): void {
    const sender = this.#senders.get(id);
    if (sender === undefined) return;
    this.#senders.delete(id);
    sender.disposed(id, state);
  }

  /** The peer waits for us to settle, and then takes its outcome for stored (2.6.12). */
  #settleSecond(first: number, last: number, state: DeliveryState): void {
    const { connection } = this.#session;
    connection.container.afterStored(() =>
      connection.channel.guard(() => {
        if (!this.#session.isEnded) this.#replies.settle(first, last, state);
      }),
    );
  }
}
