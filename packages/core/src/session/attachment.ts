import type { Completion, SendRequest } from '../commands.ts';
import { connectionClosed } from '../errors.ts';
import type { Receipt } from '../flow/outbox.ts';
import { encodeTags } from '../queue/tags.ts';
import type { Binding, BindingName, Session, SessionDelivery, SessionSink } from '../session-commands.ts';
import { bindingKey } from './bindings.ts';
import { Replays } from './replays.ts';
import { type LeasedDelivery, SessionConsumer } from './session-consumer.ts';
import type { SessionHost, SessionOwner, SessionState } from './session-state.ts';

export interface SessionConnection extends SessionOwner {
  send(request: SendRequest, done: Completion, receipt?: Receipt): void;
}

/** One connection's hold on a session. */
export class Attachment implements Session {
  readonly wasResumed: boolean;
  readonly consumer: SessionConsumer;
  readonly #host: SessionHost;
  readonly #state: SessionState;
  readonly #connection: SessionConnection;

  constructor(
    host: SessionHost,
    state: SessionState,
    wasResumed: boolean,
    connection: SessionConnection,
    sink: SessionSink,
  ) {
    this.#host = host;
    this.#state = state;
    this.#connection = connection;
    this.wasResumed = wasResumed;
    this.consumer = new SessionConsumer(host.runtime, state.rights, state.queue, sink, {
      reached: (position) => state.replays?.reached(position),
      failed: (error) => connection.end(error),
    });
    state.consumer = this.consumer;
    for (const [, bound] of state.bindings.entries)
      if ('group' in bound) this.consumer.joinGroup(bound.group.queue, bound.terms);
  }

  bind(binding: Binding, replay: 'always' | 'ifNew' | 'never'): void {
    if (!this.#isCurrent) return;
    const state = this.#state;
    const key = bindingKey(binding);
    const isNew = state.bindings.get(key) === undefined;
    const bound = state.bindings.set(binding);
    const { runtime, router } = this.#host;
    if ('group' in bound) {
      this.consumer.joinGroup(bound.group.queue, bound.terms);
    } else if (router.retained.size > 0 && (replay === 'always' || (replay === 'ifNew' && isNew))) {
      state.replays ??= new Replays(runtime, router.retained, state.queue, state.rights);
      state.replays.start(key, binding.destination, bound.terms);
    }
  }

  unbind(name: BindingName): boolean {
    return this.#isCurrent && this.#state.unbind(bindingKey(name));
  }

  sendOnce(request: SendRequest, receipt: number, done: Completion): void {
    const state = this.#state;
    this.#connection.send(request, done, {
      isDurable: state.isDurable,
      isKept: () => {
        // A client that resumes sends it again, and by then this copy could no longer be told apart.
        if (!this.#isCurrent) throw connectionClosed();
        return state.receipts.has(receipt);
      },
      keep: () => state.keepReceipt(receipt),
    });
  }

  forgetReceipt(receipt: number): boolean {
    return this.#isCurrent && this.#state.forgetReceipt(receipt);
  }

  markReceived(delivery: SessionDelivery): void {
    if (!this.#isCurrent) return;
    const { lane, position, tags } = (delivery as LeasedDelivery).lease;
    if (lane.seek(position))
      this.#state.queue.backlog.retag(lane, position, encodeTags({ ...tags, received: true }));
  }

  setExpiry(expiryMs: number): void {
    if (this.#isCurrent) this.#state.setExpiry(expiryMs);
  }

  cancelWill(): void {
    if (this.#isCurrent) this.#state.will?.cancel();
  }

  detach(): void {
    this.consumer.close();
    this.#state.detach(this.#host.runtime.clock.now());
  }

  get #isCurrent(): boolean {
    return this.#state.owner === this.#connection;
  }
}
