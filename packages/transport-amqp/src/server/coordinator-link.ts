import type { Incoming, Receiver, ReceiverEvents } from '../endpoint/receiver.ts';
import { readControl } from '../format/index.ts';
import { Condition } from '../frames/amqp-error.ts';
import { ACCEPTED, type Attach } from '../frames/performatives.ts';
import { refusal, toErrorFields } from './errors.ts';
import type { LinkContext } from './link-context.ts';
import type { Transactions } from './transactions.ts';

const CAPABILITIES = ['amqp:local-transactions', 'amqp:multi-txns-per-ssn', 'amqp:multi-ssns-per-txn'];
const CREDIT = 1000;

export function attachCoordinator(context: LinkContext, receiver: Receiver, { source }: Attach): void {
  receiver.events = new CoordinatorLink(context.transactions, receiver);
  receiver.accept({ source, target: { isCoordinator: true, capabilities: CAPABILITIES } });
  receiver.setCredit(CREDIT);
}

/** Declares and discharges local transactions (4.2, 4.3). */
class CoordinatorLink implements ReceiverEvents {
  readonly #transactions: Transactions;
  readonly #receiver: Receiver;

  constructor(transactions: Transactions, receiver: Receiver) {
    this.#transactions = transactions;
    this.#receiver = receiver;
  }

  message(delivery: Incoming, payload: Buffer): void {
    const receiver = this.#receiver;
    const control = readControl(payload);
    try {
      if (control.kind === 'discharge') {
        this.#transactions.discharge(control.txnId, control.fail, (error) => {
          if (error === undefined) receiver.settle(delivery, ACCEPTED);
          else receiver.reject(delivery, toErrorFields(error));
        });
      } else if (control.globalId !== undefined) {
        const description = 'Distributed transactions are not supported';
        receiver.reject(delivery, { condition: Condition.notImplemented, description });
      } else if (delivery.settled) {
        const description = 'A declare must be sent unsettled, or its id cannot be given';
        receiver.reject(delivery, { condition: Condition.illegalState, description });
      } else {
        receiver.settle(delivery, { kind: 'declared', transactionId: this.#transactions.declare(this) });
      }
    } catch (error) {
      receiver.reject(delivery, refusal(error));
    }
    this.creditSpent();
  }

  creditSpent(): void {
    if (this.#receiver.credit <= CREDIT / 2) this.#receiver.setCredit(CREDIT);
  }

  ended(): undefined {
    this.#transactions.rollBackAll(this);
  }
}
