import { expect } from 'vitest';
import { Destination } from '../../src/index.ts';
import { seededRandom } from '../store-model.ts';
import { DEAD_LETTERS, DeliveryModel } from './delivery-model.ts';
import { Harness, policy } from './harness.ts';

const STEPS = 1500;
const TOPIC = 'topic://t';
const PLACES = {
  'queue://q.a': ['queue://q.a'],
  'queue://q.b': ['queue://q.b'],
  [TOPIC]: ['shared', 'session'],
};
const SHARED = { name: 'shared', global: true, durable: true, shared: true };
const OPTIONS = {
  limits: { cacheBytes: 4000, subscriptionBytes: 5000, sendTimeoutMs: 300 },
  policies: [
    policy('q.>', { redeliveriesMax: 2 }),
    policy('q.b', { redeliveryDelayMs: 20, ackTimeoutMs: 150, messagesMax: 15 }),
  ],
};

/** Random clients on the real core, with every delivery judged by the model. */
class Workload {
  model = new DeliveryModel();
  clients = [];
  faults = [];
  #addresses = new Map();
  #numbers = 0;

  constructor(h, seed) {
    this.h = h;
    this.random = seededRandom(seed);
  }

  pick(items) {
    return items[this.random(items.length)];
  }

  connect(options) {
    const client = Object.assign(this.h.connect(options), { id: ++this.#numbers, consumers: [] });
    this.clients.push(client);
    return client;
  }

  send(client) {
    const { time } = this.h.clock;
    const address = this.pick(Object.keys(PLACES));
    const number = ++this.#numbers;
    const colour = this.pick(['red', 'blue']);
    const headers = {
      durable: this.random(4) > 0,
      priority: this.pick([4, 4, 4, 7]),
      expiresAt: this.random(8) === 0 ? time + 1 + this.random(200) : 0,
      deliverAt: this.random(8) === 0 ? time + 1 + this.random(200) : 0,
    };
    const { work } = client;
    const batch = work ?? { state: 'unknown' };
    const text = `m${number}`;
    this.#addresses.set(text, address);
    this.model.sent({ text, number, colour, batch, producer: client.id, ...headers }, PLACES[address]);
    client.send(address, text, {
      ...headers,
      exactlyOnce: this.random(2) === 0,
      properties: { colour },
      size: this.pick([0, 0, 500, 6000]),
      transaction: work?.transaction,
      onDone: (error) => {
        if (work === undefined) batch.state = error ? 'void' : 'confirmed';
      },
    });
  }

  sinkOf(consumer) {
    return {
      isWritable: () => true,
      deliver: (delivery, message) => {
        try {
          const text = message.content.body.bytes.toString();
          const copy = this.model.delivered(consumer, text, delivery, this.h.clock.time);
          if (delivery.level === 0) this.model.settled(copy, 'accepted', {});
          else consumer.unsettled.set(delivery, copy);
        } catch (fault) {
          this.faults.push(fault);
        }
      },
      revoked: (delivery) => {
        this.model.reached.add('timeout');
        this.model.settled(consumer.unsettled.get(delivery), 'failed');
        consumer.unsettled.delete(delivery);
      },
    };
  }

  consume(client, address, colour) {
    const place = (text) => (address === TOPIC ? 'shared' : this.#addresses.get(text));
    const consumer = { place, colour, unsettled: new Map(), latest: new Map() };
    const request = {
      destination: Destination.parse(address),
      selector: colour && `colour = '${colour}'`,
      subscription: address === TOPIC ? SHARED : undefined,
    };
    consumer.core = client.connection.subscribe(request, this.sinkOf(consumer));
    client.consumers.push(consumer);
    return consumer;
  }

  openSession() {
    const earlier = this.clients.find(({ session }) => session);
    if (earlier !== undefined) this.leave(earlier);
    const client = this.connect({ clientId: 'session' });
    const consumer = { isSession: true, place: () => 'session', unsettled: new Map(), latest: new Map() };
    const options = { resume: true, expiryMs: Number.POSITIVE_INFINITY };
    client.session = client.connection.openSession(options, this.sinkOf(consumer));
    client.session.bind({ destination: Destination.parse(TOPIC), level: 2 }, 'never');
    consumer.core = client.session.consumer;
    client.consumers.push(consumer);
    return consumer;
  }

  settle(client, consumer, delivery, outcome) {
    const copy = consumer.unsettled.get(delivery);
    const work = consumer.isSession ? undefined : client.work;
    consumer.unsettled.delete(delivery);
    if (work !== undefined) {
      consumer.core.settle(delivery, 'accepted', { transaction: work.transaction });
      work.held.push(copy);
      return;
    }
    const ack = {};
    this.model.settled(copy, outcome, ack);
    consumer.core.settle(delivery, outcome);
    client.connection.afterSync(() => Object.assign(ack, { state: 'confirmed' }));
  }

  beginOrEnd(client) {
    const { work } = client;
    client.work = undefined;
    if (work === undefined) {
      client.work = { state: 'open', isTransaction: true, held: [], transaction: client.connection.begin() };
    } else if (this.random(4) === 0) {
      work.transaction.rollback();
      this.rolledBack(work);
    } else {
      work.state = 'unknown';
      for (const copy of work.held) this.model.settled(copy, 'accepted', work);
      work.transaction.commit((error) => {
        if (error) this.rolledBack(work);
        else work.state = 'confirmed';
        this.model.reached.add(error ? 'failed commit' : 'commit');
      });
    }
  }

  rolledBack(work) {
    work.state = 'void';
    for (const copy of work.held) {
      Object.assign(copy, { ack: undefined, isAckedInThisRun: false });
      this.model.settled(copy, 'failed');
    }
  }

  leave(client) {
    const fate = client.session ? 'seen' : this.pick(['seen', 'released']);
    this.clients.splice(this.clients.indexOf(client), 1);
    client.connection.close(fate);
    if (client.work !== undefined) this.rolledBack(client.work);
    for (const { unsettled } of client.consumers)
      for (const copy of unsettled.values()) this.model.settled(copy, fate);
  }

  /** Neither of these may hold up, or take anything from, the others. */
  addBystanders() {
    const client = this.h.connect();
    client.consume(TOPIC, { credit: 2 });
    client.consume('q.*', { mode: 'browse' });
  }

  async restart(crashes) {
    await (crashes ? this.h.crash() : this.h.restart());
    this.model.restarted(crashes);
    this.clients = [];
    this.addBystanders();
  }

  async step() {
    const client = this.clients.length < 2 ? this.connect() : this.pick(this.clients);
    const consumer = this.pick(client.consumers);
    const roll = this.random(200);
    if (roll < 45) this.send(client);
    else if (roll < 70) consumer?.core.setCredit(this.random(8));
    else if (roll < 115) this.settleSome(client, consumer);
    else if (roll < 125) this.beginOrEnd(client);
    else if (roll < 135) this.consumeAny(client);
    else if (roll < 138) this.leave(client);
    else if (roll < 140) this.openSession();
    else if (roll < 192) await this.h.clock.turn();
    else if (roll < 198) await this.h.clock.advance(this.random(100));
    else await this.restart(this.random(3) > 0);
  }

  consumeAny(client) {
    const address = this.pick(['q.a', 'q.b', 'q.*', TOPIC, DEAD_LETTERS]);
    const colour = address === TOPIC ? undefined : this.pick([undefined, 'red', 'blue']);
    this.consume(client, address, colour).core.setCredit(this.random(8));
  }

  settleSome(client, consumer) {
    for (const delivery of [...(consumer?.unsettled.keys() ?? [])]) {
      const outcome = this.pick(['accepted', 'accepted', 'released', 'failed', 'failed', 'rejected']);
      if (this.random(3) > 0)
        this.settle(client, consumer, delivery, consumer.isSession ? 'accepted' : outcome);
    }
  }

  async consumeEverything() {
    for (const client of [...this.clients]) this.leave(client);
    const client = this.connect();
    const consumers = ['q.*', TOPIC, DEAD_LETTERS].map((address) => this.consume(client, address));
    consumers.push(this.openSession());
    for (let idleRounds = 0; idleRounds < 5; idleRounds++) {
      for (const consumer of consumers) {
        for (const delivery of [...consumer.unsettled.keys()]) {
          this.settle(client, consumer, delivery, 'accepted');
          idleRounds = 0;
        }
        consumer.core.setCredit(1000);
      }
      await this.h.clock.advance(100);
    }
  }
}

/** Throws at the first broken promise. Gives the rules that came into play. */
export async function runWorkload(seed, options = {}) {
  const h = await Harness.start({ ...OPTIONS, ...options });
  const workload = new Workload(h, seed);
  workload.consume(workload.connect(), TOPIC);
  workload.openSession();
  workload.addBystanders();
  await h.settle();
  for (let step = 0; step < STEPS && workload.faults.length === 0; step++) await workload.step();
  await workload.consumeEverything();
  if (workload.faults.length > 0) throw workload.faults[0];
  workload.model.checkNothingIsLost();
  await h.restart();
  expect([h.broker.totals().messages, await h.storedReferenceCount()]).toEqual([0, 0]);
  await h.stop();
  return workload.model.reached;
}
