import { BrokerError, type Producer, type SendRequest } from '@karere/core';
import type { Structure, WireMessage } from '../codec/index.ts';
import type { ClientContext } from './context.ts';
import { isRefusal, required } from './errors.ts';
import { Links } from './links.ts';
import { bodyAndPropertyBytes, toSendRequest } from './messages.ts';
import type { Request } from './output.ts';
import type { Transactions, WireTransaction } from './transactions.ts';

/** What the client adds to the size of each message in its producer window. */
const WINDOW_OVERHEAD_BYTES = 1024;

interface ProducerLink {
  /** Absent if the producer has no destination of its own. */
  readonly producer: Producer | undefined;
  readonly hasWindow: boolean;
}

/** One connection's producers, and its sends. */
export class Producers {
  readonly #context: ClientContext;
  readonly #transactions: Transactions;
  readonly #links = new Links<ProducerLink>();

  constructor(context: ClientContext, transactions: Transactions) {
    this.#context = context;
    this.#transactions = transactions;
  }

  /** A failover client may say it twice. */
  open({ producerId, destination, windowSize }: Structure<'ProducerInfo'>): void {
    const { core, connection, names } = this.#context;
    const id = required(producerId, 'producer id');
    if (this.#links.get(id) !== undefined) return;
    const limit = core.limits.linksPerConnection;
    if (this.#links.size >= limit)
      throw new BrokerError('LIMIT_EXCEEDED', `A connection can have ${limit} producers`);
    const producer = destination === null ? undefined : connection.openProducer(names.fromWire(destination));
    this.#links.add(id, { producer, hasWindow: windowSize > 0 });
  }

  close(id: Structure<'ProducerId'>): void {
    this.#links.remove(id)?.producer?.close();
  }

  closeSession(sessionId: number): void {
    for (const { producer } of this.#links.removeSession(sessionId)) producer?.close();
  }

  send(message: WireMessage): void {
    const { core, connection, names, isReconnect } = this.#context;
    const { responseRequired } = message;
    const done = this.#completionOf(message);
    let transaction: WireTransaction | undefined;
    let request: SendRequest;
    try {
      transaction = this.#transactions.find(message.transactionId);
      request = toSendRequest(message, names, core.clock.now(), transaction?.core, this.#sequenceOf(message));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      transaction?.fail(`a send was refused: ${error.message}`);
      done(error);
      return;
    }
    // A failover client replays a branch until it is completed, and an error would reach its application.
    if (isReconnect && !responseRequired && transaction?.isPrepared) done();
    else connection.send(request, done);
  }

  /** It keeps nothing of the message, which holds on to a socket's chunk. */
  #completionOf(message: WireMessage): (error?: Error) => void {
    const { output } = this.#context;
    const { commandId, responseRequired, producerId } = message;
    const request: Request = { commandId, responseRequired };
    if (responseRequired || producerId === null || !this.#links.get(producerId)?.hasWindow) {
      return (error) => output.answer(request, error);
    }
    const size = WINDOW_OVERHEAD_BYTES + bodyAndPropertyBytes(message);
    return (error) => {
      output.answer(request, error);
      output.write({ kind: 'ProducerAck', producerId, size });
    };
  }

  /** Only a failover client sends a message again, and only after it has reconnected. */
  #sequenceOf({ persistent, messageId, responseRequired }: WireMessage): SendRequest['producer'] {
    const { connectionId, isFaultTolerant, isReconnect } = this.#context;
    if (!persistent || !isFaultTolerant || !messageId?.producerId) return undefined;
    const { sessionId, value } = messageId.producerId;
    return {
      id: `${connectionId}:${sessionId}:${value}`,
      sequence: messageId.producerSequenceId,
      mayRepeat: isReconnect,
      isAwaited: responseRequired,
    };
  }
}
