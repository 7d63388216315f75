import { EventEmitter, once } from 'node:events';
import { connect } from 'node:net';
import mqttPacket from 'mqtt-packet';
import { expect, onTestFinished } from 'vitest';

export const VERSIONS = [
  { name: '3.1', version: 3 },
  { name: '3.1.1', version: 4 },
  { name: '5', version: 5 },
];

let clientCount = 0;

export const hex = (text) => Buffer.from(text.replace(/\s/g, ''), 'hex');
export const texts = (packets) => packets.map(({ payload }) => String(payload));
export const numbers = (count) => Array.from({ length: count }, (_, index) => index);

/** With `stored`, the session is resumed and kept, however the version says so. */
export function connectPacket(version, { stored = false, properties, ...fields } = {}) {
  return {
    cmd: 'connect',
    protocolId: version === 3 ? 'MQIsdp' : 'MQTT',
    protocolVersion: version,
    clientId: `client-${++clientCount}`,
    clean: !stored,
    properties: { ...(stored && { sessionExpiryInterval: 3600 }), ...properties },
    ...fields,
  };
}

/** A client that sends just the packets that it is told to, and answers none by itself. */
export class Peer {
  /** Those that no `next` has taken. Each has its `bytes`. */
  packets = [];
  connack;
  isClosed = false;
  #changes = new EventEmitter();
  #lastId = 0;

  constructor(port, version) {
    this.version = version;
    this.socket = connect({ port, host: '127.0.0.1', noDelay: true });
    const parser = mqttPacket.parser({ protocolVersion: version });
    let unread = Buffer.alloc(0);
    parser.on('packet', (packet) => {
      const size = 1 + Math.max(Math.ceil(packet.length.toString(2).length / 7), 1) + packet.length;
      this.packets.push(Object.assign(packet, { bytes: unread.subarray(0, size) }));
      unread = unread.subarray(size);
    });
    this.socket.on('data', (chunk) => {
      unread = unread.length === 0 ? chunk : Buffer.concat([unread, chunk]);
      parser.parse(chunk);
      this.#changes.emit('change');
    });
    this.socket.on('error', () => {});
    this.socket.on('close', () => {
      this.isClosed = true;
      this.#changes.emit('change');
    });
    onTestFinished(() => void this.socket.destroy());
  }

  async connect(fields) {
    this.send(connectPacket(this.version, fields));
    this.connack = await this.next('connack');
    expect(this.connack.reasonCode ?? this.connack.returnCode).toBe(0);
    return this;
  }

  encode(packet) {
    return Buffer.isBuffer(packet) ? packet : mqttPacket.generate(packet, { protocolVersion: this.version });
  }

  /** Takes packets or bytes, and sends them in one write. */
  send(...packets) {
    this.socket.write(Buffer.concat(packets.flat().map((packet) => this.encode(packet))));
  }

  async take(count, cmd = 'publish') {
    while (this.packets.length < count && !this.isClosed) await once(this.#changes, 'change');
    const packets = this.packets.splice(0, count);
    expect(packets.map((packet) => packet.cmd)).toEqual(Array(count).fill(cmd));
    return packets;
  }

  async next(cmd = 'publish') {
    return (await this.take(1, cmd))[0];
  }

  /** Gives the packets that came before the broker hung up. */
  async closed() {
    while (!this.isClosed) await once(this.#changes, 'change');
    return this.packets;
  }

  /** The broker hangs up, and MQTT 5 is told why. */
  async expectDisconnect(reasonCode, text = /./) {
    const last = [
      { cmd: 'disconnect', reasonCode, properties: { reasonString: expect.stringMatching(text) } },
    ];
    expect(await this.closed()).toMatchObject(this.version === 5 ? last : []);
  }

  /** The broker has handled all that was sent, and has nothing to say. Each round lets it run a turn. */
  async expectQuiet() {
    for (let round = 0; round < 4; round++) {
      this.send({ cmd: 'pingreq' });
      await this.next('pingresp');
    }
  }

  publishPacket(topic, payload, { qos = 0, ...fields } = {}) {
    return { cmd: 'publish', topic, payload, qos, ...(qos > 0 && { messageId: this.#nextId() }), ...fields };
  }

  /** Goes through the whole exchange, and gives the PUBACK or PUBREC. */
  async publish(topic, payload, fields) {
    const packet = this.publishPacket(topic, payload, fields);
    this.send(packet);
    if (packet.qos === 0) return undefined;
    const ack = await this.next(packet.qos === 1 ? 'puback' : 'pubrec');
    expect(ack.messageId).toBe(packet.messageId);
    if (packet.qos === 2 && !ack.reasonCode) await this.exchange('pubrel', packet, 'pubcomp');
    return ack;
  }

  async exchange(cmd, { messageId }, answer) {
    this.send({ cmd, messageId });
    const reply = await this.next(answer);
    expect(reply.messageId).toBe(messageId);
    return reply;
  }

  /** Finishes the exchange that a delivery began. */
  async acknowledge(packet) {
    if (packet.qos === 2) await this.exchange('pubrec', packet, 'pubrel');
    if (packet.qos > 0)
      this.send({ cmd: packet.qos === 1 ? 'puback' : 'pubcomp', messageId: packet.messageId });
  }

  /** Gives the codes of the SUBACK. */
  async subscribe(filters, qos = 0, { properties, ...options } = {}) {
    const subscriptions = [filters].flat().map((topic) => ({ topic, qos, ...options }));
    this.send({ cmd: 'subscribe', messageId: this.#nextId(), subscriptions, properties });
    return (await this.next('suback')).granted;
  }

  async unsubscribe(...unsubscriptions) {
    this.send({ cmd: 'unsubscribe', messageId: this.#nextId(), unsubscriptions });
    return (await this.next('unsuback')).granted;
  }

  async disconnect(fields) {
    this.send({ cmd: 'disconnect', ...fields });
    await this.closed();
  }

  /** Hangs up without a DISCONNECT, and waits until the broker has too. */
  async drop() {
    this.socket.end();
    await this.closed();
  }

  #nextId() {
    this.#lastId = (this.#lastId % 65_535) + 1;
    return this.#lastId;
  }
}
