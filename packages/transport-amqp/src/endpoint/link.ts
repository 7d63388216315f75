import type { ErrorFields } from '../frames/amqp-error.ts';
import type { Attach, Detach, Source, Target } from '../frames/performatives.ts';
import type { Session } from './session.ts';

/**
 * `closed`: the peer closed the link for good. `detached`: the peer left it in good order, perhaps with
 * its session or connection. `lost`: an error at either end, or a dropped socket.
 */
export type LinkEnd = 'closed' | 'detached' | 'lost';

export interface LinkEvents {
  /** Called once. An error that it gives goes into the reply to the peer's detach. */
  ended(how: LinkEnd): ErrorFields | undefined;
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
  /** `leaving`: the peer has ended the link, and waits for our reply. */
  #state: 'attaching' | 'attached' | 'leaving' | 'detached' = 'attaching';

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
    this.leave();
    const failure = this.end(error !== undefined ? 'lost' : closed ? 'closed' : 'detached');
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

  end(how: LinkEnd): ErrorFields | undefined {
    const { events } = this;
    this.events = undefined;
    this.release();
    return events?.ended(how);
  }

  protected abstract ownAttachFields(): Partial<Attach>;

  /** Drops what the link holds. It may be called again. */
  protected abstract release(): void;
}
