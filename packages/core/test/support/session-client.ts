import { coreFormat, Destination } from '../../src/index.ts';

export const FOR_EVER = Number.POSITIVE_INFINITY;

export function open(h, clientId, { user, credit = 1000, autoAck = false, ...options } = {}) {
  const client = h.connect({ clientId, identity: { user }, takesOver: true });
  const received = [];
  const sink = {
    isWritable: () => true,
    deliver(delivery, message) {
      received.push({ ...delivery, delivery, text: message.content.body.bytes.toString() });
      if (!autoAck) return;
      client.session.consumer.settle(delivery, 'accepted');
      client.session.consumer.setCredit(credit);
    },
  };
  client.session = client.connection.openSession({ resume: true, expiryMs: FOR_EVER, ...options }, sink);
  client.session.consumer.setCredit(credit);
  return Object.assign(client, {
    received,
    texts: () => received.map(({ text }) => text),
    leave: () => client.connection.close('seen'),
    bind(topic, { replay = 'always', ...binding } = {}) {
      const destination = new Destination('topic', topic);
      client.session.bind({ destination, level: 1, noLocal: false, showsRetain: false, ...binding }, replay);
      return client;
    },
  });
}

export function will(text, fields = {}) {
  const payload = coreFormat.fromContent({
    properties: new Map(),
    body: { kind: 'text', bytes: Buffer.from(text) },
  });
  return {
    destination: new Destination('topic', 'wills'),
    level: 1,
    delayMs: 0,
    timeToLiveMs: 0,
    payload,
    ...fields,
  };
}
