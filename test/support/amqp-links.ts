// The senders, receivers and transactions of `amqp-client.ts`.
import rhea, { type AmqpError, type Message } from 'rhea';

// biome-ignore lint/suspicious/noExplicitAny: rhea's typings leave out the internals that this adapter needs.
export type Rhea = any;
export type Outgoing = Partial<Message> | Buffer;

export const { types } = rhea as Rhea;
const DISCHARGE = 0x32;
const TRANSACTIONAL_STATE = 0x34;
const ACCEPTED = 0x24;
const REJECTED = 0x25;
const RELEASED = 0x26;
const MODIFIED = 0x27;
const DECLARED = 0x33;
const DRAIN_CREDIT = 1 << 30;

export const described = (code: number, fields: unknown[]): Rhea =>
  types.described(types.wrap_ulong(code), types.wrap_list(fields));

/** An error that the broker sent, or the loss of the connection. */
export class Refusal extends Error {
  readonly condition: string;

  constructor(error: AmqpError | undefined, otherwise: string) {
    super(error ? `${error.condition}: ${error.description}` : otherwise);
    this.condition = error?.condition ?? otherwise;
  }
}

/** Something that can be waited on until it ends, at which point all its waits fail. */
export class Endpoint {
  #waiting: (() => void)[] = [];
  #end: Refusal | undefined;

  changed(): void {
    for (const resume of this.#waiting.splice(0)) resume();
  }

  end(reason: Refusal): void {
    this.#end ??= reason;
    this.changed();
  }

  get isEnded(): boolean {
    return this.#end !== undefined;
  }

  async until(isReady: () => unknown): Promise<void> {
    while (!isReady()) {
      if (this.#end) throw this.#end;
      await new Promise<void>((resume) => this.#waiting.push(resume));
    }
  }

  async ended(): Promise<Refusal> {
    await this.until(() => this.#end);
    return this.#end as Refusal;
  }
}

export class Link extends Endpoint {
  readonly #link: Rhea;

  constructor(link: Rhea) {
    super();
    this.#link = link;
    const role = link.is_receiver() ? 'receiver' : 'sender';
    link.on(`${role}_open`, () => this.changed());
    link.on(`${role}_flow`, () => this.changed());
    link.on(`${role}_close`, () => this.end(new Refusal(link.error, 'link closed')));
  }

  /** Not a field, so that a failed assertion does not print all of rhea's state. */
  get link(): Rhea {
    return this.#link;
  }

  /** The address that the broker answered with. */
  get address(): string {
    return this.#terminus?.address;
  }

  /** A refusal has none, and its detach follows. rhea shows that as an object too, but not a composite. */
  get hasTerminus(): boolean {
    return this.#terminus?.described !== undefined;
  }

  get #terminus(): Rhea {
    return this.link.is_receiver() ? this.link.source : this.link.target;
  }

  /** Ends the link, and with it a durable subscription. */
  async close(): Promise<void> {
    this.link.close();
    await this.#gone();
  }

  /** Leaves a durable subscription in place. */
  async detach(): Promise<void> {
    this.link.detach();
    await this.#gone();
  }

  async #gone(): Promise<void> {
    const reason = await this.ended();
    if (reason.condition !== 'link closed') throw reason;
    // rhea frees the link's name two ticks later.
    await new Promise(setImmediate);
  }
}

interface Send {
  readonly message: Outgoing;
  readonly transaction: Transaction | undefined;
  readonly resolve: (state: Rhea) => void;
  readonly reject: (error: Refusal) => void;
}

export class Sender extends Link {
  readonly #queued: Send[] = [];
  readonly #unsettled = new Map<number, Send>();
  #sent = 0;

  constructor(link: Rhea) {
    super(link);
    link.on('sendable', () => this.#pump());
  }

  /** Resolves once the broker has accepted the message. A Buffer is sent as it is. */
  send(message: Outgoing, transaction?: Transaction): Promise<Rhea> {
    return new Promise((resolve, reject) => {
      if (this.isEnded) return void this.ended().then(reject);
      this.#queued.push({ message, transaction, resolve, reject });
      this.#pump();
    });
  }

  async sendAll(messages: Outgoing[], transaction?: Transaction): Promise<void> {
    await Promise.all(messages.map((message) => this.send(message, transaction)));
  }

  transactionOf(deliveryId: number): Transaction | undefined {
    return this.#unsettled.get(deliveryId)?.transaction;
  }

  settled(deliveryId: number, state: Rhea): void {
    const send = this.#unsettled.get(deliveryId);
    if (!send) return;
    this.#unsettled.delete(deliveryId);
    const outcome = state?.descriptor.value === TRANSACTIONAL_STATE ? state.value[1] : state;
    const code = outcome?.descriptor.value;
    const error = code === REJECTED ? types.unwrap(outcome.value[0]) : undefined;
    if (code === ACCEPTED || code === DECLARED) send.resolve(outcome);
    else send.reject(new Refusal(error, `outcome ${code}`));
  }

  override end(reason: Refusal): void {
    super.end(reason);
    for (const send of [...this.#unsettled.values(), ...this.#queued.splice(0)]) send.reject(reason);
    this.#unsettled.clear();
  }

  // rhea counts credit only as it writes, and a send past the credit blocks the whole session.
  #pump(): void {
    const room = this.link.delivery_count + this.link.credit - this.#sent;
    for (const send of this.#queued.splice(0, Math.max(room, 0))) {
      const format = Buffer.isBuffer(send.message) ? 0 : undefined;
      this.#unsettled.set(this.link.send(send.message, undefined, format).id, send);
      this.#sent++;
    }
  }
}

export class Received {
  readonly message: Message;
  readonly #delivery: Rhea;
  readonly #frames: Buffer[];

  constructor(message: Message, delivery: Rhea, frames: Buffer[]) {
    this.message = message;
    this.#delivery = delivery;
    this.#frames = frames;
  }

  get body(): Rhea {
    return this.message.body;
  }

  /** Earlier deliveries, as the header counts them. */
  get redeliveries(): number {
    return this.message.delivery_count ?? 0;
  }

  get bytes(): Buffer {
    return Buffer.concat(this.#frames);
  }

  get isSettledByBroker(): boolean {
    return this.#delivery.remote_settled;
  }

  accept(transaction?: Transaction): void {
    if (transaction) this.#settleAlone(transaction.state(described(ACCEPTED, [])));
    else this.#delivery.accept();
  }

  release(): void {
    this.#settleAlone(described(RELEASED, []));
  }

  fail(): void {
    this.#settleAlone(described(MODIFIED, [true]));
  }

  reject(description = 'rejected by a test'): void {
    const error = { condition: 'test:rejected', description };
    this.#settleAlone((rhea.message as Rhea).rejected({ error }).described());
  }

  // In a batch, rhea gives the second delivery the outcome of the first.
  #settleAlone(state: Rhea): void {
    const { connection } = this.#delivery.link;
    connection._process();
    this.#delivery.update(true, state);
    connection._process();
  }
}

export class Receiver extends Link {
  /** Deliveries that have arrived and have not been taken. */
  readonly arrived: Received[] = [];
  readonly frames: Buffer[] = [];

  constructor(link: Rhea) {
    super(link);
    link.on('message', ({ message, delivery }: Rhea) => {
      this.arrived.push(new Received(message, delivery, this.frames.splice(0)));
      this.changed();
    });
    link.on('settled', () => this.changed());
  }

  grant(credit: number): void {
    this.link.add_credit(credit);
  }

  /** Grants whatever credit is missing, and waits for the messages. They stay unsettled. */
  async take(count: number): Promise<Received[]> {
    this.grant(count - this.arrived.length - this.link.credit);
    await this.until(() => this.arrived.length >= count);
    return this.arrived.splice(0, count);
  }

  async next(): Promise<Received> {
    return (await this.take(1))[0] as Received;
  }

  /** Takes and accepts, a thousand at a time. */
  async consume(count: number): Promise<Received[]> {
    const all: Received[] = [];
    while (all.length < count) all.push(...acceptAll(await this.take(Math.min(count - all.length, 1000))));
    return all;
  }

  /** All that the broker can deliver now, unsettled. This is how a test sees that nothing more is there. */
  async drain(credit: number = DRAIN_CREDIT): Promise<Received[]> {
    this.link.drain = true;
    this.grant(credit);
    await this.until(() => this.link.credit === 0);
    this.link.drain = false;
    return this.arrived.splice(0);
  }
}

export class Transaction {
  readonly #coordinator: Sender;
  readonly #id: Buffer;

  constructor(coordinator: Sender, id: Buffer) {
    this.#coordinator = coordinator;
    this.#id = id;
  }

  state(outcome?: Rhea): Rhea {
    return described(TRANSACTIONAL_STATE, outcome ? [this.#id, outcome] : [this.#id]);
  }

  async commit(): Promise<void> {
    await this.#coordinator.send(control(DISCHARGE, [this.#id, false]));
  }

  async rollback(): Promise<void> {
    await this.#coordinator.send(control(DISCHARGE, [this.#id, true]));
  }
}

export function control(code: number, fields: unknown[]): Buffer {
  const writer = new types.Writer();
  writer.write(described(code, fields));
  return Buffer.concat([Buffer.from([0x00, 0x53, 0x77]), writer.toBuffer()]);
}

export function acceptAll(deliveries: Received[]): Received[] {
  for (const delivery of deliveries) delivery.accept();
  return deliveries;
}
