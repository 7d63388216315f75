import type { ConnectionOptions } from 'rhea';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { Client } from './amqp-client.ts';
import type { Outgoing, Received } from './amqp-links.ts';
import { type BrokerOptions, type BrokerProcess, startBroker } from './broker-process.ts';

export const DLQ = 'ActiveMQ.DLQ';

/** A client that is dropped when the test ends. */
export async function connectTo(
  broker: BrokerProcess,
  options?: Partial<ConnectionOptions>,
): Promise<Client> {
  const client = await Client.connect(broker.port(), options);
  onTestFinished(() => client.drop());
  return client;
}

/** A broker for one test. */
export async function ownBroker(options?: BrokerOptions): Promise<BrokerProcess> {
  const broker = await startBroker(options);
  onTestFinished(() => broker.dispose());
  return broker;
}

/** One broker for all the tests of a file, which keep apart by using different names. */
export function sharedBroker(config: object = {}) {
  let broker: BrokerProcess;
  beforeAll(async () => {
    broker = await startBroker({ config });
  });
  afterAll(() => broker?.dispose());
  return {
    connect: (options?: Partial<ConnectionOptions>): Promise<Client> => connectTo(broker, options),
    /** Waits until the log has counted this many losses of a kind at a destination. */
    async counted(destination: string, loss: string, messages: number): Promise<void> {
      const total = (): number =>
        broker.logs
          .filter((record) => record.destination === destination)
          .reduce((sum, record) => sum + Number(record[loss] ?? 0), 0);
      await broker.waitForLog(() => total() >= messages);
      expect(total()).toBe(messages);
    },
    /** Stops the broker, cleanly or with `kill -9`, and starts it again. */
    async restart(how: 'stop' | 'kill'): Promise<void> {
      await broker[how]();
      await broker.restart();
    },
  };
}

export const range = (count: number, first = 0): number[] =>
  Array.from({ length: count }, (_, i) => first + i);

export const persistent = (bodies: unknown[]): Outgoing[] => bodies.map((body) => ({ body, durable: true }));

export const transient = (bodies: unknown[]): Outgoing[] => bodies.map((body) => ({ body }));

export const bodiesOf = (deliveries: Received[]): unknown[] => deliveries.map(({ body }) => body);

/** Messages of a given size, numbered by their message ids. */
export function padded(ids: number[], bodyBytes: number, durable = true): Outgoing[] {
  return ids.map((id) => ({ message_id: id, durable, body: Buffer.alloc(bodyBytes, `${id};`) }));
}

/** The numbers of `padded` messages. A wrong body throws. */
export function idsOf(deliveries: Received[]): number[] {
  return deliveries.map(({ message: { message_id: id }, body }) => {
    if (!body.equals(Buffer.alloc(body.length, `${id};`))) throw new Error(`Message ${id} has a wrong body`);
    return id as number;
  });
}
