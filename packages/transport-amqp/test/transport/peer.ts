import { once } from 'node:events';
import { connect } from 'node:net';
import rhea from 'rhea';
import { expect, onTestFinished } from 'vitest';
import {
  AMQP_HEADER,
  accepted,
  control,
  coordinator,
  frame,
  message,
  parse,
  source,
  target,
  transfer,
  UINT_MAX,
} from './frames.ts';

const WIDE_WINDOW = 2 ** 31 - 1;
const asTerminus = (address) => (typeof address === 'string' ? { address } : address);

/** A client that sends exactly the frames that it is told to. The helpers work on channel 0. */
export class Peer {
  /** Received and not yet taken. Flows are kept apart, since most tests need not know when they come. */
  frames = [];
  flows = [];
  heartbeats = 0;
  isEnded = false;
  nextDeliveryId = 0;
  nextTransferId = 0;
  nextIncomingId = 0;
  incomingWindow = WIDE_WINDOW;
  #nextHandle = 0;
  #input = Buffer.alloc(0);
  #wake = () => {};
  /** By the broker's handle. */
  #links = new Map();

  static async connect(port) {
    const socket = connect({ host: '127.0.0.1', port, noDelay: true });
    onTestFinished(() => socket.destroy());
    await once(socket, 'connect');
    return new Peer(socket);
  }

  constructor(socket) {
    this.socket = socket;
    socket.on('data', (chunk) => this.#read(chunk));
    socket.on('error', () => {});
    socket.on('close', () => {
      this.isEnded = true;
      this.#wake();
    });
  }

  write(...parts) {
    this.socket.write(Buffer.concat(parts));
  }

  send(kind, fields, options) {
    this.write(frame(kind, fields, options));
  }

  async until(condition) {
    while (!condition()) {
      if (this.isEnded)
        throw new Error(`The broker hung up after ${this.frames.map((f) => f.error?.description ?? f.kind)}`);
      await new Promise((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  async next(kind) {
    const list = kind === 'flow' ? this.flows : this.frames;
    await this.until(() => list.length > 0);
    const next = list.shift();
    expect(next.kind, next.error?.description).toBe(kind);
    return next;
  }

  /** Waits for the hang-up, and gives the error of the close that came last. */
  async closeError() {
    await this.until(() => this.isEnded);
    expect(this.frames.at(-1)?.kind).toBe('close');
    return this.frames.at(-1).error;
  }

  /** Round trips, after which the broker has done all that it will do at once. Gives what has come. */
  async settleDown() {
    for (let trip = 0; trip < 3; trip++) {
      this.write(this.flowFrame({ echo: true }));
      await this.until(() => this.flows.some((flow) => flow.handle == null));
      this.flows = this.flows.filter((flow) => flow.handle != null);
    }
    return this.frames.splice(0);
  }

  async open(open = {}, begin = {}) {
    this.nextTransferId = this.nextDeliveryId = begin.next_outgoing_id ?? 0;
    this.incomingWindow = begin.incoming_window ?? WIDE_WINDOW;
    this.write(AMQP_HEADER, frame('open', { container_id: 'test', ...open }), beginFrame(0, begin));
    await this.next('header');
    this.opened = await this.next('open');
    this.begun = await this.next('begin');
    this.nextIncomingId = this.begun.next_outgoing_id;
    return this;
  }

  flowFrame(fields) {
    return frame('flow', {
      next_incoming_id: this.nextIncomingId,
      incoming_window: this.incomingWindow,
      next_outgoing_id: this.nextTransferId,
      outgoing_window: WIDE_WINDOW,
      ...fields,
    });
  }

  flow(link, credit, fields) {
    this.write(
      this.flowFrame({ handle: link.handle, delivery_count: link.count, link_credit: credit, ...fields }),
    );
  }

  /** Gives the link, whose `reply` is the broker's attach. */
  async attach(fields) {
    const link = { handle: this.#nextHandle++, count: fields.initial_delivery_count ?? 0, limit: 0 };
    this.send('attach', { name: `link-${link.handle}`, handle: link.handle, ...fields });
    link.reply = await this.next('attach');
    this.#links.set(link.reply.handle, link);
    for (const flow of this.flows) this.#noteCredit(flow);
    return link;
  }

  producer(address, fields) {
    return this.attach({
      role: false,
      initial_delivery_count: 0,
      target: target(asTerminus(address)),
      ...fields,
    });
  }

  async consumer(address, credit = 0, fields = {}) {
    const link = await this.attach({ role: true, source: source(asTerminus(address)), ...fields });
    if (credit > 0) this.flow(link, credit);
    return link;
  }

  coordinator() {
    return this.attach({ role: false, initial_delivery_count: 0, target: coordinator() });
  }

  /** The first frame of a delivery, whatever the credit. */
  transferFrame(link, payload, fields) {
    const id = this.nextDeliveryId;
    this.nextDeliveryId = (id + 1) >>> 0;
    link.count = (link.count + 1) >>> 0;
    const head = { delivery_id: id, delivery_tag: Buffer.from(String(id)), message_format: 0 };
    return this.continuation(link, payload, { ...head, ...fields });
  }

  continuation(link, payload, fields) {
    this.nextTransferId = (this.nextTransferId + 1) >>> 0;
    return transfer({ handle: link.handle, ...fields }, payload);
  }

  creditOf(link) {
    return (link.limit - link.count) | 0;
  }

  /** Sends a message once there is credit, in as many frames as it takes. */
  async transfer(link, payload, fields, frameBytes = 100_000) {
    await this.until(() => this.creditOf(link) > 0);
    const parts = [];
    for (let start = 0; start < payload.length; start += frameBytes) {
      const piece = payload.subarray(start, start + frameBytes);
      const more = start + frameBytes < payload.length;
      parts.push(
        start === 0
          ? this.transferFrame(link, piece, { ...fields, more })
          : this.continuation(link, piece, { more }),
      );
    }
    this.write(...parts);
  }

  /** Takes dispositions until they cover so many deliveries, and gives one for each. */
  async outcomes(count) {
    const outcomes = [];
    while (outcomes.length < count) {
      const disposition = await this.next('disposition');
      for (let id = disposition.first; id <= disposition.last; id++) outcomes.push({ ...disposition, id });
    }
    return outcomes;
  }

  /** Sends durable messages, or payloads as they are, and waits until all are accepted. */
  async publish(address, bodies) {
    const link = await this.producer(address);
    for (const body of bodies)
      await this.transfer(link, Buffer.isBuffer(body) ? body : message(body, { durable: true }));
    for (const { outcome } of await this.outcomes(bodies.length)) expect(outcome).toBe('accepted');
  }

  /** Takes whole deliveries, each with its `payload` and decoded `message`. */
  async receive(count) {
    const deliveries = [];
    while (deliveries.length < count) {
      const frames = [await this.next('transfer')];
      while (frames.at(-1).more) frames.push(await this.next('transfer'));
      const payload = Buffer.concat(frames.map((part) => part.payload));
      const decoded = rhea.message.decode(payload);
      const { body, delivery_count: redeliveries = 0 } = decoded;
      deliveries.push({
        id: frames[0].delivery_id,
        settled: frames[0].settled,
        frames,
        payload,
        message: decoded,
        body,
        redeliveries,
      });
    }
    return deliveries;
  }

  /** Drains an address through a new link, and accepts what it holds. */
  async takeAll(address, fields) {
    const link = await this.consumer(address, 0, fields);
    this.flows = [];
    this.flow(link, 1_000_000, { drain: true });
    await this.until(() => this.flows.some((flow) => flow.handle === link.reply.handle));
    const deliveries = await this.receive(
      this.frames.filter((next) => next.kind === 'transfer' && !next.more).length,
    );
    if (deliveries.length > 0) this.dispose(deliveries[0].id, accepted(), { last: deliveries.at(-1).id });
    await this.detach(link, false);
    return deliveries;
  }

  dispose(first, state, fields) {
    this.send('disposition', { role: true, first, settled: true, state, ...fields });
  }

  detach(link, closed = true) {
    this.send('detach', { handle: link.handle, closed });
    return this.next('detach');
  }

  async declare(link, descriptor = 0x31) {
    await this.transfer(link, control(descriptor, []));
    const reply = await this.next('disposition');
    expect(reply.outcome).toBe('declared');
    return reply.state.value[0].value;
  }

  async discharge(link, id, fail, descriptor = 0x32) {
    await this.transfer(link, control(descriptor, [id, fail]));
    return this.next('disposition');
  }

  #noteCredit(flow) {
    const link = this.#links.get(flow.handle);
    if (link !== undefined) link.limit = (flow.delivery_count + flow.link_credit) % (UINT_MAX + 1);
  }

  #read(chunk) {
    let input = Buffer.concat([this.#input, chunk]);
    while (input.length >= 8) {
      const isHeader = input.toString('latin1', 0, 4) === 'AMQP';
      const size = isHeader ? 8 : input.readUInt32BE(0);
      if (input.length < size) break;
      const bytes = input.subarray(0, size);
      this.#take(isHeader ? { kind: 'header', bytes } : parse(bytes));
      input = input.subarray(size);
    }
    this.#input = input;
    this.#wake();
  }

  #take(received) {
    if (received.kind === 'empty') this.heartbeats += 1;
    else (received.kind === 'flow' ? this.flows : this.frames).push(received);
    if (received.kind === 'flow') this.#noteCredit(received);
    if (received.kind === 'detach') this.flows = this.flows.filter((flow) => flow.handle !== received.handle);
    if (received.kind !== 'transfer' || received.channel !== 0) return;
    this.nextIncomingId = (this.nextIncomingId + 1) >>> 0;
    const link = this.#links.get(received.handle);
    if (link !== undefined && !received.more) link.count = (link.count + 1) >>> 0;
  }
}

export function beginFrame(channel, fields) {
  const windows = { next_outgoing_id: 0, incoming_window: WIDE_WINDOW, outgoing_window: WIDE_WINDOW };
  return frame('begin', { ...windows, ...fields }, { channel });
}
