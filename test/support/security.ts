// Users and rules that the tests of security share.
import { expect } from 'vitest';
import type { BrokerProcess } from './broker-process.ts';
import { basic, type Login, type Peer } from './peers/peer.ts';
import { enter, type Way } from './peers/ways.ts';

/** In every password, so that one search of a log covers them all. */
export const SECRET = 'hunter2';

export const login = (user: string): Login => ({ user, password: `${user}: ${SECRET}` });

/** Each is in the group of their own name. */
export const usersNamed = (...names: string[]) =>
  names.map((name) => ({ name, password: login(name).password, groups: [name] }));

/** The same rule for queues and for topics. */
export const rules = (pattern: string, rights: object): object[] =>
  ['queue', 'topic'].map((kind) => ({ [kind]: pattern, ...rights }));

export const ROOT_RULES = rules('>', { read: ['root'], write: ['root'], admin: ['root'] });
export const OWN_RULES = rules('own.{user}.>', { read: ['*'], write: ['*'] });

export function enterAs(broker: BrokerProcess, way: Way, user: string, clientId?: string): Promise<Peer> {
  return enter(broker, way, clientId, { login: login(user) });
}

export function callAs(broker: BrokerProcess, user: string, method: string, path: string): Promise<Response> {
  return fetch(broker.url('http') + path, { method, headers: { authorization: basic(login(user)) } });
}

/** How each client library tells of a missing right. MQTT 3.1.1 has no code for a publication. */
const NOT_ALLOWED: Readonly<Record<string, RegExp>> = {
  AMQP: /^amqp:unauthorized-access: /,
  'MQTT 5': /: Not authorized$/,
  'MQTT 3.1.1': /^closed$|^Subscribe error: Unspecified error$|^Connection refused: Not authorized$/,
  STOMP: /^(The user "[\w-]+"|An anonymous client) may no/,
  // The protocol gives no reason when the broker ends a consumer.
  OpenWire: /^(javax.jms.JMS|java.lang.)SecurityException: .* may no|has closed the consumer$/,
  HTTP: /^403 .*"NOT_ALLOWED"/,
};

export function expectDenied({ name }: Way, attempt: Promise<unknown>): Promise<void> {
  const [, refusal] = Object.entries(NOT_ALLOWED).find(([transport]) => name.startsWith(transport)) ?? [];
  return expect(attempt).rejects.toThrow(refusal ?? `no refusal is known for ${name}`);
}
