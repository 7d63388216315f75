import { randomUUID } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import {
  type ConnectOptions,
  type Consumer,
  connect,
  type Message,
  type SessionMode,
} from '../../packages/karere/src/client.ts';
import { type BrokerOptions, startBroker } from '../../packages/karere/src/index.ts';

export const unique = (prefix = 'q'): string => `${prefix}.${randomUUID()}`;

export const coded = (code: string, message?: RegExp): object => ({
  name: 'KarereError',
  code,
  ...(message && { message: expect.stringMatching(message) }),
});

/** It is closed when the test ends. */
export async function connected(url: string | string[], options?: ConnectOptions) {
  const connection = await connect(url, options);
  onTestFinished(() => connection.close());
  return connection;
}

/** It is stopped when the test ends. */
export async function embedded(options?: BrokerOptions) {
  const broker = await startBroker(options);
  onTestFinished(() => broker.stop());
  return broker;
}

/** A session on a connection of its own, and a new queue that holds the bodies. */
export async function filled(
  url: string | string[],
  mode: SessionMode,
  bodies: string[],
  options?: ConnectOptions,
) {
  const connection = await connected(url, options);
  const queue = unique();
  const producer = await connection.createSession().createProducer(queue);
  await Promise.all(bodies.map((body) => producer.send(body)));
  return { connection, session: connection.createSession({ mode }), queue, producer };
}

export async function take(consumer: Consumer, count: number): Promise<Message[]> {
  const messages: Message[] = [];
  while (messages.length < count) messages.push((await consumer.receive()) as Message);
  return messages;
}

export const next = async (consumer: Consumer): Promise<Message> => (await take(consumer, 1))[0];

/** Each body, with a `*` if it is flagged as redelivered. */
export const flagged = (messages: Message[]): string[] =>
  messages.map(({ body, redelivered }) => `${body}${redelivered ? '*' : ''}`);

/** Consumes a queue up to a marker that it sends itself. */
export async function remaining(url: string, queue: string): Promise<string[]> {
  const connection = await connect(url);
  const session = connection.createSession();
  await session.send(queue, 'END', { priority: 0 });
  const consumer = await session.createConsumer(queue);
  const messages: Message[] = [];
  for (let message = await next(consumer); message.body !== 'END'; message = await next(consumer))
    messages.push(message);
  await connection.close();
  return flagged(messages);
}

/** A promise, and the function that resolves it. */
export function gate<Value = void>(): [Promise<Value>, (value: Value) => void] {
  let open: (value: Value) => void = () => {};
  const promise = new Promise<Value>((resolve) => {
    open = resolve;
  });
  return [promise, open];
}
