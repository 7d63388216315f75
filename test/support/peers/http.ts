import { randomUUID } from 'node:crypto';
import { Agent, fetch, type RequestInit, type Response } from 'undici';
import { basic, type Connect, given, groupProperties, type Inbox, type Incoming, urlOf } from './peer.ts';

const TEXT = /^(text\/|application\/json)/;
const LEASE_MS = 600_000;

/** Undoes RFC 8187, which the broker uses for what a header cannot hold. */
const decoded = (value: string): string =>
  value.startsWith("UTF-8''") ? decodeURIComponent(value.slice(7)) : value;

export const connectHttp: Connect = async (door, clientId = randomUUID()) => {
  // Node's own fetch cannot be given an authority or a certificate.
  const dispatcher = new Agent({ connect: { ...door.tls } });
  const authorization = door.login && basic(door.login);
  const leases = new Set<string>();

  async function request(path: string, parameters: object, init: RequestInit = {}): Promise<Response> {
    const query = new URLSearchParams(given(parameters) as Record<string, string>);
    const headers = given({ ...init.headers, authorization }) as Record<string, string>;
    const response = await fetch(`${urlOf('http', door)}${path}?${query}`, { ...init, headers, dispatcher });
    if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
    return response;
  }

  async function incoming(response: Response): Promise<Incoming> {
    const headers = Object.fromEntries([...response.headers].map(([name, value]) => [name, decoded(value)]));
    const bytes = Buffer.from(await response.arrayBuffer());
    const { lease = '', 'content-type': contentType = '' } = headers;
    leases.add(lease);
    return {
      body: TEXT.test(contentType) ? bytes.toString() : bytes,
      destination: headers.destination,
      persistent: headers.jmsdeliverymode === 'persistent',
      expiresAt: Number(headers.jmsexpiration) || undefined,
      redelivered: headers.jmsredelivered === 'true',
      contentType,
      correlationId: headers.jmscorrelationid,
      replyTo: headers.jmsreplyto,
      properties: headers,
      async ack() {
        leases.delete(lease);
        await request(`${lease}/ack`, {}, { method: 'POST' });
      },
    };
  }

  async function subscribe(destination: string, { durable = false, selector = '' } = {}): Promise<Inbox> {
    const subscription = durable ? 'kept' : undefined;
    const poll = (readTimeout: number): Promise<Response> =>
      request('/api/message', {
        destination,
        clientId,
        selector,
        subscription,
        readTimeout,
        lease: LEASE_MS,
      });
    // A first poll makes a topic's subscription, and may already bring a message.
    const first = destination.startsWith('topic://') ? await poll(0) : undefined;
    let early = first?.status === 200 ? await incoming(first) : undefined;
    return {
      async next() {
        while (!early) {
          const response = await poll(20_000);
          if (response.status === 200) return incoming(response);
        }
        const message = early;
        early = undefined;
        return message;
      },
    };
  }

  /** HTTP has no connection to lose; a client that has gone shows as leases that run out. */
  async function leave(): Promise<void> {
    for (const lease of leases)
      await request(`${lease}/extend`, { lease: 1 }, { method: 'POST' }).catch(() => {});
    leases.clear();
  }

  return {
    address: (kind, name) => `${kind}://${name}`,
    async send(
      destination,
      { body, persistent, ttlMs, contentType, correlationId, replyTo, properties, ...grouping },
    ) {
      const parameters = {
        ...properties,
        ...groupProperties(grouping),
        destination,
        JMSDeliveryMode: persistent ? 'persistent' : 'non-persistent',
        JMSTimeToLive: ttlMs,
        JMSCorrelationID: correlationId,
        JMSReplyTo: replyTo,
      };
      const headers = given({ 'content-type': contentType }) as Record<string, string>;
      await (await request('/api/message', parameters, { method: 'POST', body, headers })).arrayBuffer();
    },
    subscribe,
    async replyPlace() {
      const address = `queue://replies.${randomUUID()}`;
      return { address, inbox: await subscribe(address) };
    },
    close: leave,
    drop: leave,
  };
};
