import type {
  Completion,
  Connection,
  ConnectionSink,
  ConnectOptions,
  Consumer,
  ConsumerSink,
  Identity,
  SendRequest,
  SubscribeRequest,
  SubscriptionDefinition,
  SubscriptionName,
  Transaction,
} from '../commands.ts';
import { BrokerError, quote } from '../errors.ts';
import { Outbox, type Receipt } from '../flow/outbox.ts';
import { callGuarded } from '../log.ts';
import { sealEnvelope } from '../message/envelope.ts';
import { Message } from '../message/message.ts';
import type { Lease } from '../queue/lease.ts';
import type { Destination } from '../routing/destination.ts';
import type { Router } from '../routing/router.ts';
import type { Client } from '../routing/routes.ts';
import type { Temporary } from '../routing/temporaries.ts';
import type { Runtime } from '../runtime.ts';
import { compileSelector } from '../selector/selector.ts';
import type { Attachment } from '../session/attachment.ts';
import type { Sessions } from '../session/sessions.ts';
import type { Session, SessionOptions, SessionSink } from '../session-commands.ts';
import { type Fate, QueueConsumer, settleAbandoned } from './consumer.ts';
import { ended, LocalTransaction } from './transaction.ts';

export interface ConnectionHost {
  readonly runtime: Runtime;
  readonly router: Router;
  readonly sessions: Sessions;
  closed(connection: ClientConnection): void;
  /** It is closed, and none of its sends still waits for room. */
  finished(connection: ClientConnection): void;
}

/** One client's commands, and all that ends when it leaves. */
export class ClientConnection implements Connection, Client {
  readonly clientId: string | undefined;
  readonly identity: Identity;
  readonly #host: ConnectionHost;
  readonly #runtime: Runtime;
  readonly #router: Router;
  readonly #sink: ConnectionSink;
  readonly #outbox: Outbox;
  readonly #consumers = new Set<QueueConsumer>();
  readonly #transactions = new Set<LocalTransaction>();
  readonly #temporaries = new Set<Temporary>();
  #session: Attachment | undefined;
  #isClosed = false;

  constructor(host: ConnectionHost, options: ConnectOptions, sink: ConnectionSink) {
    this.clientId = options.clientId;
    this.#host = host;
    this.#runtime = host.runtime;
    this.#router = host.router;
    this.identity = options.identity;
    this.#sink = sink;
    this.#outbox = new Outbox(host.runtime, {
      admit: (send) => this.#router.admit(send, this),
      isPatient: () => options.withholdsCredit === true && !this.#isClosed,
      congestionChanged: (congested) => {
        if (!this.#isClosed) sink.congestionChanged(congested);
      },
      emptied: () => {
        if (this.#isClosed) host.finished(this);
      },
    });
  }

  prepareToSend(destination: Destination): void {
    this.#checkOpen();
    this.#router.resolve(destination);
  }

  send(request: SendRequest, done: Completion, receipt?: Receipt): void {
    const { clock, limits, numbers, stopping, writer } = this.#runtime;
    const transaction = request.transaction as LocalTransaction | undefined;
    const finish = transaction?.trackSend(done) ?? done;
    if (transaction?.isOpen === false) {
      finish(ended());
    } else if (this.#isClosed) {
      finish(connectionClosed());
    } else if (stopping) {
      // By then the connection is closed, so a client that fails over sends the message again.
      writer.afterSync(() => finish(brokerStopping()));
    } else if (request.payload.length > limits.messageBytes) {
      const size = `The message has ${request.payload.length} bytes`;
      finish(new BrokerError('MESSAGE_TOO_LARGE', `${size}, and the limit is ${limits.messageBytes}`));
    } else {
      const envelope = sealEnvelope(request, numbers.take(), this.identity.user, clock);
      this.#outbox.submit({
        message: new Message(envelope, request.format, request.payload),
        level: request.durable ? (request.exactlyOnce ? 2 : 1) : 0,
        retain:
          request.destination.kind === 'topic' && transaction === undefined ? request.retain : undefined,
        receipt,
        transaction,
        done: finish,
      });
    }
  }

  subscribe(request: SubscribeRequest, sink: ConsumerSink): Consumer {
    this.#checkOpen();
    const { limits } = this.#runtime;
    const { queues, subscriptions } = this.#router;
    const { destination, convertStrings, noLocal, subscription } = request;
    if (this.#consumers.size >= limits.linksPerConnection) {
      throw new BrokerError('LIMIT_EXCEEDED', `A connection can have ${limits.linksPerConnection} consumers`);
    }
    if (subscription !== undefined && !destination.isTopic) {
      throw new BrokerError(
        'INVALID_SUBSCRIPTION',
        `A subscription needs a topic, not ${quote(destination.uri)}`,
      );
    }
    const selector = request.selector?.trim()
      ? compileSelector(request.selector, {
          lengthMax: limits.selectorLength,
          depthMax: limits.selectorDepth,
          convertStrings,
        })
      : undefined;
    const temporary = destination.isTemporary ? this.#ownTemporary(destination) : undefined;

    let leave: (() => void) | undefined;
    // A subscription's selector is applied as messages are routed, so its consumers need none.
    const consumer = new QueueConsumer(
      this.#runtime,
      request,
      destination.isTopic ? undefined : selector,
      sink,
      () => {
        this.#consumers.delete(consumer);
        leave?.();
      },
    );
    if (destination.isTopic) {
      const opened = subscriptions.open(
        { destination, selector: selector?.text, convertStrings, noLocal, subscription },
        selector,
        this,
      );
      consumer.read(opened.queue);
      leave = (): void => subscriptions.consumerLeft(opened);
    } else if (destination.isPattern) {
      leave = queues.watch(destination, (queue) => consumer.read(queue));
    } else {
      consumer.read(temporary?.queue ?? queues.open(destination));
    }
    this.#consumers.add(consumer);
    return consumer;
  }

  findSubscription(name: SubscriptionName): SubscriptionDefinition | undefined {
    return this.#router.subscriptions.findDurable(this, name)?.definition;
  }

  unsubscribe(name: SubscriptionName): void {
    this.#checkOpen();
    this.#router.subscriptions.unsubscribe(this, name);
  }

  createTemporary(kind: 'temp-queue' | 'temp-topic'): Destination {
    this.#checkOpen();
    const temporary = this.#router.temporaries.create(kind);
    this.#temporaries.add(temporary);
    return temporary.destination;
  }

  deleteTemporary(destination: Destination): void {
    if (this.#isClosed) return;
    const temporary = this.#ownTemporary(destination);
    for (const consumer of this.#consumers) {
      if (consumer.destination.uri !== destination.uri) continue;
      consumer.end(
        new BrokerError('DESTINATION_DELETED', `${quote(destination.uri)} was deleted`),
        'released',
      );
    }
    if (this.#temporaries.delete(temporary)) this.#router.temporaries.delete(temporary);
  }

  begin(): Transaction {
    this.#checkOpen();
    const limit = this.#runtime.limits.transactionsPerConnection;
    if (this.#transactions.size >= limit) {
      throw new BrokerError('LIMIT_EXCEEDED', `A connection can have ${limit} open transactions`);
    }
    const transaction = new LocalTransaction(this.#runtime, (finished) => {
      this.#transactions.delete(finished);
      this.#outbox.releaseEnded();
    });
    this.#transactions.add(transaction);
    return transaction;
  }

  openSession(options: SessionOptions, sink: SessionSink): Session {
    this.#checkOpen();
    if (this.#session !== undefined)
      throw new BrokerError('INVALID_SUBSCRIPTION', 'The connection has a session');
    this.#session = this.#host.sessions.open(this, options, sink);
    return this.#session;
  }

  afterSync(task: () => void): void {
    this.#runtime.writer.afterSync(task);
  }

  close(fate: Fate): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    for (const transaction of this.#transactions) {
      if (fate === 'released') transaction.rollback();
      else reinstate(transaction.abandon(), fate);
    }
    for (const consumer of this.#consumers) consumer.close(fate);
    for (const temporary of this.#temporaries) this.#router.temporaries.delete(temporary);
    this.#temporaries.clear();
    this.#session?.detach();
    this.#host.closed(this);
    // Sends that asked for no confirmation may still wait, and their client believes them sent.
    if (this.#outbox.isEmpty) this.#host.finished(this);
  }

  /** Closes it from the broker's side. */
  end(error: BrokerError): void {
    if (this.#isClosed) return;
    this.close('interrupted');
    callGuarded(this.#runtime.log, () => this.#sink.closed(error));
  }

  refuseWaitingSends(): void {
    this.#outbox.refuseAll();
  }

  #ownTemporary(destination: Destination): Temporary {
    const temporary = this.#router.temporaries.get(destination);
    if (this.#temporaries.has(temporary)) return temporary;
    throw new BrokerError('NOT_ALLOWED', `${quote(destination.uri)} belongs to another connection`);
  }

  #checkOpen(): void {
    if (this.#isClosed) throw connectionClosed();
  }
}

/** On a lost connection, what a transaction had acknowledged counts with its consumer's unsettled ones. */
function reinstate(leases: readonly Lease[], fate: Fate): void {
  const orphans: Lease[] = [];
  for (const lease of leases) {
    const consumer = lease.reader.recipient as QueueConsumer;
    if (consumer.isClosed) orphans.push(lease);
    else consumer.reinstate(lease);
  }
  settleAbandoned(orphans, fate);
}

function connectionClosed(): BrokerError {
  return new BrokerError('CONNECTION_CLOSED', 'The connection is closed');
}

export function brokerStopping(): BrokerError {
  return new BrokerError('BROKER_STOPPING', 'The broker is stopping');
}
