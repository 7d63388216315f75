import { AmqpError, Condition, type ErrorFields } from '../frames/amqp-error.ts';
import {
  type Attach,
  type Begin,
  type ControlFrame,
  type Detach,
  type Disposition,
  type Flow,
  type LinkFlow,
  type Transfer,
  UINT_MAX,
} from '../frames/performatives.ts';
import { DispositionWriter } from '../frames/write-frame.ts';
import type { Connection } from './connection.ts';
import type { LinkEnd } from './link.ts';
import { NumberPool } from './number-pool.ts';
import { Outbox } from './outbox.ts';
import { Receiver } from './receiver.ts';
import { Sender } from './sender.ts';
import { Unsettled } from './unsettled.ts';

/** Link credit and the socket do the flow control, so a session's own windows never close. */
const WINDOW = 2 ** 31 - 1;

/** Of a session that this end begins. */
export interface SessionEvents {
  begun(session: Session): void;
  /** The peer ends it. Its links end next. */
  ending(error: ErrorFields | undefined): void;
}

function handleMaxOf({ settings }: Connection): number {
  return Math.min(settings.handlesMax - 1, UINT_MAX);
}

/** `remoteChannel` is that of the peer's begin, if this one answers it. */
export function beginFrame(connection: Connection, remoteChannel: number | undefined): Begin {
  return {
    kind: 'begin',
    remoteChannel,
    nextOutgoingId: connection.settings.firstId,
    incomingWindow: WINDOW,
    outgoingWindow: WINDOW,
    handleMax: handleMaxOf(connection),
  };
}

/** One end of a session (2.5). */
export class Session {
  readonly connection: Connection;
  readonly channel: number;
  readonly events: SessionEvents | undefined;
  readonly outbox: Outbox;
  readonly unsettled: Unsettled;
  /** Settles what the peer has sent. */
  readonly confirmations: DispositionWriter;
  /** By the peer's handle. A link stays until the peer has detached it. */
  readonly #links = new Map<number, Sender | Receiver>();
  /** Our links whose attach has no answer yet, with the name that the answer will have. */
  readonly #requested = new Map<Sender | Receiver, string>();
  readonly #handles: NumberPool;
  #nextIncomingId: number;
  #transfersSinceFlow = 0;
  #isEnded = false;

  constructor(connection: Connection, channel: number, begin: Begin, events?: SessionEvents) {
    this.connection = connection;
    this.events = events;
    this.channel = channel;
    this.outbox = new Outbox(this, begin.incomingWindow);
    this.unsettled = new Unsettled(this);
    this.confirmations = new DispositionWriter(connection.channel.writer, channel, true);
    this.#handles = new NumberPool(begin.handleMax);
    this.#nextIncomingId = begin.nextOutgoingId;
  }

  get isEnded(): boolean {
    return this.#isEnded;
  }

  /** Starts a link from this end. If it throws, nothing was written. */
  attach<L extends Sender | Receiver>(
    Kind: new (session: Session, handle: number, attach: Attach) => L,
    fields: Omit<Attach, 'handle'>,
    answered: (attach: Attach) => void,
  ): L {
    const attach = { ...fields, handle: this.#takeHandle() };
    try {
      this.write(attach);
    } catch (error) {
      this.#giveBack(attach.handle);
      throw error;
    }
    const link = new Kind(this, attach.handle, attach);
    link.awaitAnswer(answered);
    this.#requested.set(link, attach.name);
    return link;
  }

  write(frame: ControlFrame): void {
    this.connection.write(this.channel, frame);
  }

  writeFlow(link: LinkFlow | undefined): void {
    this.#transfersSinceFlow = 0;
    this.write({
      kind: 'flow',
      nextIncomingId: this.#nextIncomingId,
      incomingWindow: WINDOW,
      nextOutgoingId: this.outbox.nextTransferId,
      outgoingWindow: WINDOW,
      link,
      echo: false,
    });
  }

  handle(frame: Attach | Flow | Transfer | Disposition | Detach): void {
    switch (frame.kind) {
      case 'transfer':
        this.#transfer(frame);
        break;
      case 'disposition':
        // We settle first whatever we receive, so a sender's disposition tells nothing.
        if (frame.isReceiver) this.unsettled.dispose(frame);
        break;
      case 'flow':
        this.#flow(frame);
        break;
      case 'attach':
        this.#attach(frame);
        break;
      case 'detach':
        this.#detach(frame);
        break;
    }
  }

  leave(): void {
    for (const link of this.#allLinks()) link.leave();
  }

  endLinks(how: LinkEnd): void {
    for (const link of this.#allLinks()) link.end(how);
  }

  end(): void {
    for (const link of this.#allLinks()) link.forget();
    this.connection.handles -= this.#links.size + this.#requested.size;
    this.connection.waiting.delete(this);
    this.#isEnded = true;
    this.write({ kind: 'end', error: undefined });
  }

  #allLinks(): (Sender | Receiver)[] {
    return [...this.#links.values(), ...this.#requested.keys()];
  }

  #takeHandle(): number {
    const { connection } = this;
    const handle = connection.handles < connection.settings.handlesMax ? this.#handles.take() : undefined;
    if (handle === undefined) throw new AmqpError(Condition.resourceLimitExceeded, 'Too many links are open');
    connection.handles += 1;
    return handle;
  }

  #giveBack(handle: number): void {
    this.#handles.giveBack(handle);
    this.connection.handles -= 1;
  }

  #link(handle: number): Sender | Receiver {
    const link = this.#links.get(handle);
    if (link === undefined)
      throw new AmqpError(Condition.unattachedHandle, `No link has the handle ${handle}`);
    return link;
  }

  #transfer(transfer: Transfer): void {
    const link = this.#link(transfer.handle);
    if (!(link instanceof Receiver))
      throw new AmqpError(Condition.illegalState, 'A receiver sent a transfer');
    this.#nextIncomingId = (this.#nextIncomingId + 1) >>> 0;
    if (++this.#transfersSinceFlow > WINDOW / 2) this.writeFlow(undefined);
    link.transfer(transfer);
  }

  #flow(flow: Flow): void {
    this.outbox.setWindow(flow.nextIncomingId, flow.incomingWindow);
    if (flow.link !== undefined) this.#link(flow.link.handle).flow(flow.link, flow.echo);
    else if (flow.echo) this.writeFlow(undefined);
    this.outbox.resume();
  }

  // Links are found by handle alone: clients reuse names, even for two links of one role.
  #attach(attach: Attach): void {
    const { connection } = this;
    if (this.#links.has(attach.handle)) {
      throw new AmqpError(Condition.handleInUse, `The handle ${attach.handle} is in use`);
    }
    if (attach.handle > handleMaxOf(connection)) {
      throw new AmqpError(Condition.framingError, `The handle ${attach.handle} passes handle-max`);
    }
    for (const [link, name] of this.#requested) {
      if (name !== attach.name || link instanceof Sender !== attach.isReceiver) continue;
      this.#requested.delete(link);
      this.#links.set(attach.handle, link);
      link.answer(attach);
      return;
    }
    const handle = this.#takeHandle();
    const link = attach.isReceiver ? new Sender(this, handle, attach) : new Receiver(this, handle, attach);
    this.#links.set(attach.handle, link);
    if (link instanceof Sender) connection.container.senderAttached(link, attach);
    else connection.container.receiverAttached(link, attach);
  }

  #detach(detach: Detach): void {
    const link = this.#link(detach.handle);
    this.#links.delete(detach.handle);
    // The reply is written before the next frame is read, so before the handle is taken again.
    this.#giveBack(link.handle);
    link.detachedByPeer(detach);
  }
}
