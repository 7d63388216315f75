import { expect, onTestFinished } from 'vitest';
import { Broker, Destination, MemoryStore, silentLog } from '../../src/index.ts';
import { ControlledStore } from './controlled-store.ts';
import { SimulatedClock } from './simulated-clock.ts';

/** JSON of a text and string properties, padded with spaces to a size. */
const testFormat = {
  code: 200,
  toContent(payload) {
    const { text, properties } = JSON.parse(payload.toString());
    return {
      properties: new Map(Object.entries(properties)),
      groupSequence: properties.sequence,
      body: { kind: 'text', bytes: Buffer.from(text) },
    };
  },
  fromContent() {
    throw new Error('Core tests convert nothing');
  },
};

export function numbered(count, prefix = 'm') {
  return Array.from({ length: count }, (_, index) => `${prefix}${index}`);
}

export function policy(pattern, fields) {
  return { pattern: Destination.parse(pattern), policy: fields };
}

export function errorCodeOf(action) {
  try {
    action();
  } catch (error) {
    return error.code;
  }
}

class TestConsumer {
  received = [];
  revocations = [];
  writable = true;
  closedBy;

  constructor(connection, address, { credit = Number.POSITIVE_INFINITY, autoAck = false, ...request }) {
    this.autoAck = autoAck;
    this.consumer = connection.subscribe({ destination: Destination.parse(address), ...request }, this);
    this.consumer.setCredit(credit);
  }

  get texts() {
    return this.received.map(({ text }) => text);
  }

  /** Such as "m0:2", for a message with two earlier deliveries. */
  get counts() {
    return this.received.map(({ text, delivery }) => `${text}:${delivery.redeliveries}`);
  }

  isWritable() {
    return this.writable;
  }

  deliver(delivery, message) {
    this.received.push({
      text: message.content.body.bytes?.toString(),
      content: message.content,
      delivery,
      envelope: message.envelope,
    });
    if (this.autoAck) this.consumer.settle(delivery, 'accepted');
  }

  revoked(delivery) {
    this.revocations.push(delivery);
  }

  closed(error) {
    this.closedBy = error.code;
  }

  /** Settles the delivery at an index; -1 is the latest. */
  settle(index, outcome, options) {
    this.consumer.settle(this.received.at(index).delivery, outcome, options);
  }

  settleAll(outcome, options) {
    for (const { delivery } of this.received.splice(0)) this.consumer.settle(delivery, outcome, options);
  }
}

class TestClient {
  confirmed = [];
  refused = [];
  congested = false;
  closedBy;

  constructor(broker, options) {
    this.connection = broker.connect({ identity: {}, ...options }, this);
  }

  congestionChanged(congested) {
    this.congested = congested;
  }

  closed(error) {
    this.closedBy = error.code;
  }

  send(address, texts, { properties = {}, size = 0, receipt, onDone, ...headers } = {}) {
    const destination = Destination.parse(address);
    for (const text of [texts].flat()) {
      const payload = Buffer.from(JSON.stringify({ text, properties }).padEnd(size));
      const request = { destination, durable: true, priority: 4, timestamp: 0, expiresAt: 0, deliverAt: 0 };
      const done = (error) => {
        if (error) this.refused.push(`${text}:${error.code}`);
        else this.confirmed.push(text);
        onDone?.(error);
      };
      Object.assign(request, { format: testFormat, payload }, headers);
      if (receipt === undefined) this.connection.send(request, done);
      else this.session.sendOnce(request, receipt, done);
    }
  }

  consume(address, options = {}) {
    return new TestConsumer(this.connection, address, options);
  }

  /** The result appears in the returned object once the commit completes. */
  commit(transaction) {
    const outcome = { result: 'pending' };
    transaction.commit((error) => {
      outcome.result = error?.code ?? 'committed';
    });
    return outcome;
  }
}

/** What a harness's brokers keep their state in, one after the other. */
function memoryMedium(bytesMax) {
  const inner = new MemoryStore({ bytesMax });
  return {
    open: async (clock) => new ControlledStore(inner, clock),
    crash: (store) => store.holdWrites(),
  };
}

/** The real core on simulated time. A logged error fails the test. */
export class Harness {
  clock = new SimulatedClock();
  errors = [];
  warnings = [];
  #medium;

  static async start(options = {}) {
    const harness = new Harness();
    harness.#medium = options.medium ?? memoryMedium(options.storeBytes);
    await harness.#open(options);
    onTestFinished(() => expect(harness.errors).toEqual([]));
    return harness;
  }

  async #open(options) {
    this.options = options;
    this.store = await this.clock.run(this.#medium.open(this.clock));
    const log = {
      ...silentLog,
      error: (fields) => this.errors.push(fields),
      warn: (fields) => this.warnings.push(fields),
    };
    const opening = Broker.open({
      store: this.store,
      formats: [testFormat],
      clock: this.clock,
      log,
      ...options,
    });
    this.broker = await this.clock.run(opening);
  }

  connect(options = {}) {
    return new TestClient(this.broker, options);
  }

  settle() {
    return this.clock.settle();
  }

  stop() {
    return this.clock.run(this.broker.stop());
  }

  async restart(options = this.options) {
    await this.stop();
    await this.#open(options);
  }

  /** Starts again from what was synced, with no chance for the old broker to write more. */
  async crash() {
    await this.#medium.crash(this.store);
    this.clock = Object.assign(new SimulatedClock(), { time: this.clock.time });
    await this.#open(this.options);
  }

  /** Consumes all that can be delivered now. */
  async take(address, { clientId, user, ...options } = {}) {
    const client = this.connect({ clientId, identity: { user } });
    const consumer = client.consume(address, { autoAck: true, ...options });
    await this.settle();
    client.connection.close('released');
    await this.settle();
    return consumer;
  }

  async storedReferenceCount() {
    let count = 0;
    for await (const page of this.store.references()) count += page.length;
    return count;
  }
}
