import type { BodyVisitor, Client, Endpoint, Producer, Scenario } from './driver.ts';

const STALL_MS = 60_000;
/** Where deliveries stand in for confirmations, they do so this many times in a window. */
const CONFIRMATIONS_PER_WINDOW = 4;

interface Source {
  producer?: Producer;
  readonly window: number;
  sent: number;
  confirmed: number;
  received: number;
}

/**
 * The clients of one scenario. Each body starts with its producer's number and its place in that
 * producer's sequence, so a message that is missing, repeated or out of order fails the run.
 */
export class Load {
  readonly #scenario: Scenario;
  readonly #sources: Source[];
  readonly #clients: Client[] = [];
  readonly #subscribers: number;
  #sendLimit = 0;
  #failure: Error | undefined;
  #onProgress = (): void => {};
  sent = 0;
  confirmed = 0;
  received = 0;

  constructor(scenario: Scenario) {
    const { producers, inFlight } = scenario;
    this.#scenario = scenario;
    this.#subscribers = scenario.subscribers ?? 1;
    this.#sources = Array.from({ length: producers }, (_, index) => ({
      window: Math.floor((inFlight + index) / producers),
      sent: 0,
      confirmed: 0,
      received: 0,
    }));
  }

  async connectProducers(endpoint: Endpoint): Promise<void> {
    for (const [index, source] of this.#sources.entries()) {
      const progressed = (confirmed: number): void => this.#confirm(source, index, confirmed);
      const events = { progressed, failed: this.#fail };
      source.producer = await this.#scenario.driver.connectProducer(endpoint, this.#scenario, events);
      this.#clients.push(source.producer);
    }
  }

  async connectConsumer(endpoint: Endpoint): Promise<void> {
    for (let count = 0; count < this.#subscribers; count++) {
      const events = { received: this.#receiver(), failed: this.#fail };
      this.#clients.push(await this.#scenario.driver.connectConsumer(endpoint, this.#scenario, events));
    }
  }

  /** Sends until this many have been sent in all, and waits for their confirmations. */
  async sendUpTo(total: number): Promise<void> {
    this.#start(total);
    await this.#until(() => this.confirmed === this.#sendLimit);
  }

  /** Sends for a time, and waits for the confirmations. */
  async sendFor(seconds: number): Promise<void> {
    const timer = setTimeout(() => {
      this.#sendLimit = this.sent;
      this.#onProgress();
    }, seconds * 1000);
    await this.sendUpTo(Number.POSITIVE_INFINITY).finally(() => clearTimeout(timer));
  }

  allReceived(): Promise<void> {
    return this.#until(() => this.received === this.sent * this.#subscribers);
  }

  async disconnect(): Promise<void> {
    await Promise.all(this.#clients.splice(0).map((client) => client.close()));
    if (this.#failure) throw this.#failure;
  }

  #start(sendLimit: number): void {
    this.#sendLimit = sendLimit;
    for (const [index, source] of this.#sources.entries()) this.#pump(source, index);
  }

  #pump(source: Source, index: number): void {
    const room = Math.min(source.window - (source.sent - source.confirmed), this.#sendLimit - this.sent);
    if (room <= 0 || !source.producer) return;
    this.sent += source.producer.send(room, (bytes, offset) => {
      bytes.writeUInt32BE(index, offset);
      bytes.writeUInt32BE(source.sent++, offset + 4);
    });
  }

  #confirm(source: Source, index: number, count: number): void {
    source.confirmed += count;
    this.confirmed += count;
    this.#pump(source, index);
    this.#onProgress();
  }

  #receiver(): BodyVisitor {
    const due = this.#sources.map(() => 0);
    return (bytes, offset) => {
      const index = bytes.readUInt32BE(offset);
      const sequence = bytes.readUInt32BE(offset + 4);
      const source = this.#sources[index];
      if (source === undefined || due[index] !== sequence) {
        this.#fail(new Error(`Message ${sequence} of producer ${index} came where ${due[index]} was due`));
        return;
      }
      due[index]++;
      source.received++;
      if (++this.received === this.sent * this.#subscribers) this.#onProgress();
      if (this.#scenario.isConfirmedByDelivery) this.#confirmDelivered(source, index);
    };
  }

  #confirmDelivered(source: Source, index: number): void {
    const delivered = Math.floor(source.received / this.#subscribers);
    const count = delivered - source.confirmed;
    if (delivered === source.sent || count * CONFIRMATIONS_PER_WINDOW >= source.window) {
      this.#confirm(source, index, count);
    }
  }

  readonly #fail = (error: Error): void => {
    this.#failure ??= error;
    this.#onProgress();
  };

  #until(isDone: () => boolean): Promise<void> {
    let lastCounts = '';
    const watchdog = setInterval(() => {
      const counts = `${this.sent} sent, ${this.confirmed} confirmed, ${this.received} received`;
      if (counts === lastCounts) this.#fail(new Error(`The run stalled at ${counts}`));
      lastCounts = counts;
    }, STALL_MS / 2);
    return new Promise<void>((resolve, reject) => {
      this.#onProgress = (): void => {
        if (this.#failure) reject(this.#failure);
        else if (isDone()) resolve();
      };
      this.#onProgress();
    }).finally(() => clearInterval(watchdog));
  }
}
