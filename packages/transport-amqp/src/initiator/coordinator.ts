import { type Control, writeControl } from '../format/control.ts';
import { encodeState } from '../frames/encode-control.ts';
import { ACCEPTED, type DeliveryState } from '../frames/performatives.ts';
import { OutgoingLink } from './outgoing-link.ts';
import type { Peer } from './peer.ts';
import { PeerError } from './peer-error.ts';

const TARGET = { isCoordinator: true, capabilities: ['amqp:local-transactions'] };

export interface RemoteTransaction {
  /** For the transfers of its sends. */
  readonly sendState: Buffer;
  /** For the deliveries that it accepts. */
  readonly accepted: DeliveryState;
  discharge(fail: boolean): Promise<void>;
}

interface Request {
  readonly payload: Buffer;
  confirm(error: PeerError | undefined, state?: DeliveryState): void;
}

/** Declares and discharges local transactions at the peer (4.2, 4.3). Its promises reject with `PeerError`. */
export class Coordinator {
  readonly #link: OutgoingLink;
  /** Those that wait for credit. */
  readonly #waiting: Request[] = [];
  #failure: PeerError | undefined;

  constructor(peer: Peer) {
    this.#link = new OutgoingLink(peer, TARGET, { writable: () => this.#flush(), closed: () => {} });
    this.#link.gone.then((error) => {
      this.#failure = error;
      this.#flush();
    });
    // Each request reports a refusal of the link.
    this.#link.attached.catch(() => {});
  }

  /** Its transactions have ended with it. */
  get hasEnded(): boolean {
    return this.#failure !== undefined;
  }

  async declare(): Promise<RemoteTransaction> {
    const state = await this.#request({ kind: 'declare' });
    if (state?.kind !== 'declared') throw new PeerError('request', 'The broker declared no transaction');
    const { transactionId } = state;
    return {
      sendState: encodeState({ kind: 'transactional', transactionId, outcome: undefined }),
      accepted: { kind: 'transactional', transactionId, outcome: ACCEPTED },
      discharge: async (fail) =>
        void (await this.#request({ kind: 'discharge', txnId: transactionId, fail })),
    };
  }

  #request(control: Control): Promise<DeliveryState | undefined> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({
        payload: writeControl(control),
        confirm: (error, state) => (error === undefined ? resolve(state) : reject(error)),
      });
      this.#flush();
    });
  }

  #flush(): void {
    while (this.#waiting.length > 0 && (this.hasEnded || this.#link.isWritable())) {
      const { payload, confirm } = this.#waiting.shift() as Request;
      if (this.hasEnded) confirm(this.#failure);
      else this.#link.send(payload, undefined, confirm);
    }
  }
}
