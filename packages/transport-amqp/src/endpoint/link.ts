import type { ErrorFields } from '../frames/amqp-error.ts';
import type { Attach, Detach, Source, Target } from '../frames/performatives.ts';
import type { Session } from './session.ts';

/**
 * `closed`: the peer closed the link for good. `detached`: the peer left it in good order, perhaps with
 * its session or connection. `lost`: an error at either end, or a dropped socket.
 */
export type LinkEnd = 'closed' | 'detached' | 'lost';

export interface LinkEvents {
  /** Called once, with the error in the peer's detach. An error that it gives goes into the reply. */
  ended(how: LinkEnd, error: ErrorFields | undefined): ErrorFields | undefined;
}

export interface Termini {
  readonly source: Source | undefined;
  readonly target: Target | undefined;
}

/** What the two ends of a link have in common (2.6). */
export abstract class Link<Events extends LinkEvents> {
  readonly session: Session;
  readonly handle: number;
  /** Set it before `accept`. It is cleared when the link ends. */
  events: Events | undefined;
  /** The peer's attach, until it is answered. */
  #request: Attach | undefined;
  #answered: ((attach: Attach) => void) | undefined;
  /** `leaving`: the peer has ended the link, and waits for our reply. `parting`: we wait for the peer's. */
  #state: 'attaching' | 'attached' | 'leaving' | 'parting' | 'detached' = 'attaching';

  constructor(session: Session, handle: number, attach: Attach) {
    this.session = session;
    this.handle = handle;
    this.#request = attach;
  }

  get isAttached(): boolean {
    return this.#state === 'attached';
  }

  get isDetached(): boolean {
    return this.#state === 'detached';
  }

  accept({ source, target }: Termini): void {
    if (this.#request === undefined) return;
    this.session.write({
      ...this.#request,
      handle: this.handle,
      isReceiver: !this.#request.isReceiver,
      source,
      target,
      desiredCapabilities: [],
      ...this.ownAttachFields(),
    });
    this.#request = undefined;
    this.#state = 'attached';
  }

  /** The attach that made the link was ours. Unless the peer takes it, the link ends without `answered`. */
  awaitAnswer(answered: (attach: Attach) => void): void {
    this.#request = undefined;
    this.#answered = answered;
  }

  answer(attach: Attach): void {
    // Without the peer's own terminus it is a refusal, and a detach with the reason follows (2.6.3).
    if (this.#state !== 'attaching' || (attach.isReceiver ? attach.target : attach.source) === undefined)
      return;
    this.#state = 'attached';
    this.#answered?.(attach);
  }

  /** Leaves in good order. The link ends when the peer has replied. */
  part(closed: boolean): void {
    if (this.#state !== 'attached') return;
    this.#state = 'parting';
    this.release();
    this.session.write({ kind: 'detach', handle: this.handle, closed, error: undefined });
  }

  /** Ends the link from this side. Before `accept` it is a refusal, which has no termini (2.6.3). */
  detach(error: ErrorFields): void {
    this.accept({ source: undefined, target: undefined });
    if (this.#state !== 'attached') return;
    this.#state = 'detached';
    this.session.write({ kind: 'detach', handle: this.handle, closed: true, error });
    this.end('lost');
  }

  detachedByPeer({ closed, error }: Detach): void {
    if (this.#state === 'detached') return;
    const isReply = this.#state === 'parting';
    this.#state = isReply ? 'detached' : 'leaving';
    const failure = this.end(error !== undefined ? 'lost' : closed ? 'closed' : 'detached', error);
    if (isReply) return;
    this.session.connection.replyWhenStored(() => {
      this.forget();
      this.session.write({ kind: 'detach', handle: this.handle, closed, error: failure });
    });
  }

  leave(): void {
    if (this.#state !== 'detached') this.#state = 'leaving';
  }

  forget(): void {
    this.#state = 'detached';
  }

  end(how: LinkEnd, error?: ErrorFields): ErrorFields | undefined {
    const { events } = this;
    this.events = undefined;
    this.release();
    return events?.ended(how, error);
  }

  protected abstract ownAttachFields(): Partial<Attach>;

  /** Drops what the link holds. It may be called again. */
  protected abstract release(): void;
}
