import type { Completion, SendRequest } from '../commands.ts';
import { BrokerError, brokerStopping } from '../errors.ts';
import type { Outbox, Receipt } from '../flow/outbox.ts';
import { sealEnvelope } from '../message/envelope.ts';
import { Message } from '../message/message.ts';
import type { Runtime } from '../runtime.ts';
import type { Rights } from '../security/rights.ts';
import { LocalTransaction } from './transaction.ts';

/** Turns a connection's send commands into messages in its outbox. */
export class Sender {
  readonly #runtime: Runtime;
  readonly #rights: Rights;
  readonly #outbox: Outbox;

  constructor(runtime: Runtime, rights: Rights, outbox: Outbox) {
    this.#runtime = runtime;
    this.#rights = rights;
    this.#outbox = outbox;
  }

  send(request: SendRequest, done: Completion, receipt: Receipt | undefined): void {
    const { clock, limits, numbers, stopping, writer } = this.#runtime;
    const { destination, durable, payload } = request;
    const bytes = request.producerBytes ?? payload.length;
    const transaction = request.transaction as LocalTransaction | undefined;
    const finish = transaction?.trackSend(destination, done) ?? done;
    if (stopping) {
      // By then the connection is closed, so a client that fails over sends the message again.
      writer.afterSync(() => finish(brokerStopping()));
    } else if (bytes > limits.messageBytes) {
      const size = `The message has ${bytes} bytes`;
      finish(new BrokerError('MESSAGE_TOO_LARGE', `${size}, and the limit is ${limits.messageBytes}`));
    } else if (destination.isList) {
      this.#sendToAll(request, finish);
    } else {
      const envelope = sealEnvelope(request, numbers.take(), this.#rights.user, clock);
      this.#outbox.submit({
        message: new Message(envelope, request.format, payload),
        level: durable ? (request.exactlyOnce ? 2 : 1) : 0,
        retain: destination.kind === 'topic' && transaction === undefined ? request.retain : undefined,
        receipt,
        transaction,
        done: finish,
      });
    }
  }

  /** Each member gets a message of its own. A transaction makes that all or none. */
  #sendToAll(request: SendRequest, done: Completion): void {
    const { members } = request.destination;
    const refused = members.find((member) => !this.#rights.allows('write', member));
    if (refused !== undefined) {
      done(this.#rights.refusal('write', refused));
      return;
    }
    const own = request.transaction
      ? undefined
      : new LocalTransaction(this.#runtime, this.#rights, () => this.#outbox.releaseEnded());
    const transaction = request.transaction ?? own;
    let firstError: BrokerError | undefined;
    let unfinished = members.length;
    const memberDone: Completion = (error) => {
      firstError ??= error;
      if (--unfinished === 0 && own === undefined) done(firstError);
    };
    for (const destination of members)
      this.send({ ...request, destination, transaction }, memberDone, undefined);
    own?.commit((error) => done(firstError ?? error));
  }
}
