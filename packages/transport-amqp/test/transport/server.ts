import { Broker, MemoryStore, silentLog } from '@karere/core';
import { listenTcp } from '@karere/wire';
import { expect, onTestFinished } from 'vitest';
import { ControlledStore } from '../../../core/test/support/controlled-store.ts';
import { amqpFormat } from '../../src/format/index.ts';
import { amqpProtocol } from '../../src/index.ts';
import { Peer } from './peer.ts';

/** The real core behind a real listener. The test fails if the broker logs an error or leaks its budget. */
export async function startServer({ protocol = amqpProtocol, ...options } = {}) {
  const errors = [];
  const log = { ...silentLog, error: (fields) => errors.push(fields.err) };
  const store = new ControlledStore(new MemoryStore(), {});
  const core = await Broker.open({ store, formats: [amqpFormat], log, ...options });
  const listener = await listenTcp({ host: '127.0.0.1', port: 0, protocol, core });
  onTestFinished(async () => {
    store.holdWrites();
    store.releaseWrites();
    await core.stop();
    await listener.close();
    expect(errors).toEqual([]);
    expect(core.memory.usedBytes).toBe(0);
  });
  const socket = () => Peer.connect(listener.port);
  return { core, store, listener, socket, client: async (open, begin) => (await socket()).open(open, begin) };
}

export const numbers = (count) => Array.from({ length: count }, (_, index) => index);
export const bodies = (deliveries) => deliveries.map(({ body }) => body);
export const kinds = (frames) => frames.map(({ kind }) => kind);
