import type { LinkEnd } from '../endpoint/link.ts';
import type { Receiver } from '../endpoint/receiver.ts';
import type { Sender } from '../endpoint/sender.ts';
import type { Session } from '../endpoint/session.ts';
import { AmqpError, type ErrorFields } from '../frames/amqp-error.ts';
import { type Attach, ReceiverSettleMode, SenderSettleMode } from '../frames/performatives.ts';
import type { Peer } from './peer.ts';
import { PeerError } from './peer-error.ts';

export type LinkRequest = Pick<Attach, 'name' | 'isReceiver' | 'source' | 'target'> & Partial<Attach>;

export interface LinkSink {
  /** The peer has ended this link alone, after it was attached. */
  closed(error: PeerError): void;
}

/** A link that this end attaches, from the request to the last detach. */
export abstract class RequestedLink<L extends Sender | Receiver> {
  /** The peer's attach. Rejects with `PeerError`. */
  readonly attached: Promise<Attach>;
  /** Resolves when the link has ended, for whatever reason. */
  readonly gone: Promise<PeerError>;
  protected readonly link: L;
  /** Why it has ended. */
  #failure: PeerError | undefined;
  readonly #peer: Peer;
  /** Who is told of the end: whoever waits for the attach, then the sink, then whoever waits for the detach. */
  #onEnd: (error: PeerError, isError: boolean) => void = () => {};

  #resolveGone: (error: PeerError) => void = () => {};

  /** Throws `PeerError`. */
  constructor(
    peer: Peer,
    Kind: new (session: Session, handle: number, attach: Attach) => L,
    request: LinkRequest,
    sink: LinkSink,
  ) {
    this.#peer = peer;
    let answered: (attach: Attach) => void;
    const fields = {
      kind: 'attach',
      senderSettleMode: SenderSettleMode.unsettled,
      receiverSettleMode: ReceiverSettleMode.first,
      initialDeliveryCount: request.isReceiver ? undefined : 0,
      maxMessageSize: 0,
      desiredCapabilities: [],
      ...request,
    } as const;
    try {
      this.link = peer.session.attach(Kind, fields, (attach) => answered(attach));
    } catch (error) {
      throw error instanceof AmqpError ? new PeerError('request', '', error) : error;
    }
    this.gone = new Promise((resolve) => {
      this.#resolveGone = resolve;
    });
    this.attached = new Promise((resolve, reject) => {
      this.#onEnd = reject;
      answered = (attach): void => {
        this.#onEnd = (error): void => {
          if (error.scope === 'request') sink.closed(error);
        };
        resolve(attach);
      };
    });
  }

  /**
   * Call it once. `closed` ends the terminus too, where a plain detach keeps a durable one. Rejects if the
   * peer refuses, or has not answered.
   */
  detach(closed: boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#failure !== undefined) return reject(this.#failure);
      this.#onEnd = (error, isError): void => (isError ? reject(error) : resolve());
      this.link.part(closed);
    });
  }

  ended(how: LinkEnd, fields: ErrorFields | undefined): undefined {
    const isAlone = !this.#peer.isEnding;
    this.#failure = isAlone
      ? new PeerError('request', 'The broker closed the link', fields)
      : (this.#peer.failure ?? new PeerError('connection', 'The broker closed the connection'));
    this.#onEnd(this.#failure, how === 'lost' || !isAlone);
    this.abandon(this.#failure);
    this.#resolveGone(this.#failure);
  }

  /** Ends what still waits for the peer. */
  protected abstract abandon(error: PeerError): void;
}
