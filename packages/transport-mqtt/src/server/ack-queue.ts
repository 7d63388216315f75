import type { Channel } from '@karere/wire';
import { Reason } from '../codec/codes.ts';
import type { AckKind, Replies } from '../codec/replies.ts';
import { RECEIVE_MAXIMUM } from '../codec/terms.ts';

export interface PendingAck {
  readonly kind: AckKind;
  readonly packetId: number;
  /** Absent until it is known. */
  reason: number | undefined;
  text: string | undefined;
  next: PendingAck | undefined;
}

/**
 * Sends acknowledgements in the order of their packets (4.6), though the core completes sends in any.
 * A client that is owed more than our Receive Maximum is not read until it is owed less.
 */
export class AckQueue {
  readonly #channel: Channel;
  readonly #replies: Replies;
  #first: PendingAck | undefined;
  #last: PendingAck | undefined;
  #length = 0;
  #isPausing = false;

  constructor(channel: Channel, replies: Replies) {
    this.#channel = channel;
    this.#replies = replies;
  }

  add(kind: AckKind, packetId: number): PendingAck {
    const ack: PendingAck = { kind, packetId, reason: undefined, text: undefined, next: undefined };
    if (this.#last === undefined) this.#first = ack;
    else this.#last.next = ack;
    this.#last = ack;
    if (++this.#length > RECEIVE_MAXIMUM && !this.#isPausing) {
      this.#isPausing = true;
      this.#channel.pause();
    }
    return ack;
  }

  complete(ack: PendingAck, reason: number = Reason.success, text?: string): void {
    ack.reason = reason;
    ack.text = text;
    let first = this.#first;
    for (; first?.reason !== undefined; first = first.next) {
      this.#replies.ack(first.kind, first.packetId, first.reason, first.text);
      this.#length--;
    }
    this.#first = first;
    if (first === undefined) this.#last = undefined;
    if (this.#isPausing && this.#length < RECEIVE_MAXIMUM) {
      this.#isPausing = false;
      this.#channel.resume();
    }
  }
}
