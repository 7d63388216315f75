// Sessions: a client's own queue, with many topic bindings, that can outlive its connection. They
// ignore priority, policies and dead-lettering. The conventions of commands.ts hold here too.

import type { Completion, Consumer, ConsumerSink, Delivery, SendRequest } from './commands.ts';
import type { Message } from './message/message.ts';
import type { Destination } from './routing/destination.ts';

/** At most once, at least once, exactly once. A message has 0 unless it is durable. */
export type Level = 0 | 1 | 2;

export interface SessionOptions {
  /** Go on with the client id's session, if it has one, instead of ending it. */
  readonly resume: boolean;
  /** How long it outlives its connection, up to infinity. With 0, none of it is stored. */
  readonly expiryMs: number;
  readonly will?: Will | undefined;
}

/** Sent when the connection ends, even by a crash of the broker, unless it is cancelled. */
export interface Will {
  readonly destination: Destination;
  readonly level: Level;
  readonly retain: SendRequest['retain'];
  /** It waits this long, or until the session ends, for the client to resume. */
  readonly delayMs: number;
  /** Counted from when it is sent; 0 for never. */
  readonly timeToLiveMs: number;
  /** In the core's own format. */
  readonly payload: Buffer;
}

export interface BindingName {
  /** A topic or a pattern. A wildcard at its start does not match a name that starts with `$`. */
  readonly destination: Destination;
  /** Sessions that bind the same topic under one group name share its messages. */
  readonly group?: string | undefined;
}

export interface Binding extends BindingName {
  /** The highest level to deliver at. */
  readonly level: Level;
  /** Leave out what this client id publishes. Not in a group. */
  readonly noLocal: boolean;
  /** Live messages that were sent to be retained show as retained too. */
  readonly showsRetain: boolean;
  readonly identifier?: number | undefined;
}

export interface SessionDelivery extends Delivery {
  /** At level 0 it is settled already, and uses no credit, though it needs some. */
  readonly level: Level;
  readonly isRetained: boolean;
  /** Of all the bindings that matched. */
  readonly identifiers: readonly number[];
  /**
   * The same at every delivery of this message, also after a crash, and one higher for the next,
   * except across a restart. Absent if it is borrowed from a group, where it returns if unsettled.
   */
  readonly sequence: number | undefined;
  /** `markReceived` was called at an earlier delivery. */
  readonly wasReceived: boolean;
}

export interface SessionSink extends Pick<ConsumerSink, 'isWritable'> {
  deliver(delivery: SessionDelivery, message: Message): void;
}

/** Changes are stored by the next `afterSync`. Once its connection has closed, it changes nothing. */
export interface Session {
  readonly wasResumed: boolean;
  /** Starts with no credit, and closes with the connection. What it rejects is dropped and counted. */
  readonly consumer: Pick<Consumer, 'credit' | 'setCredit' | 'wake' | 'settle'>;
  /** Replaces the binding of the same name. `replay` asks for the retained messages; a group gets none. */
  bind(binding: Binding, replay: 'always' | 'ifNew' | 'never'): void;
  /** Says whether there was such a binding. */
  unbind(name: BindingName): boolean;
  /** A send that stores a receipt in its batch. While that is kept, a send with it only completes. */
  sendOnce(request: SendRequest, receipt: number, done: Completion): void;
  /** Says whether there was such a receipt. */
  forgetReceipt(receipt: number): boolean;
  /** Records that the client has an unsettled delivery of level 2. */
  markReceived(delivery: SessionDelivery): void;
  /** A session that began with 0 stays at 0. */
  setExpiry(expiryMs: number): void;
  cancelWill(): void;
}
