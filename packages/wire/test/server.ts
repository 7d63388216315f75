import { Broker, MemoryStore, silentLog } from '@karere/core';
import { expect, onTestFinished } from 'vitest';
import { ControlledStore } from '../../core/test/support/controlled-store.ts';
import { listen, ProtocolAcceptor } from '../src/index.ts';

/** The real core behind a real listener. The test fails if the broker logs an error or leaks its budget. */
export async function startWireServer({
  protocol,
  accept = (core) => new ProtocolAcceptor(protocol, core),
  ...options
}) {
  const errors = [];
  const log = { ...silentLog, error: (fields) => errors.push(fields.err) };
  const store = new ControlledStore(new MemoryStore(), {});
  const onClock = (promise) => options.clock?.run?.(promise) ?? promise;
  const core = await onClock(Broker.open({ store, formats: [], log, ...options }));
  const listener = await listen({
    host: '127.0.0.1',
    port: 0,
    name: 'test',
    acceptor: await accept(core),
    core,
  });
  onTestFinished(async () => {
    store.holdWrites();
    store.releaseWrites();
    await onClock(core.stop());
    await listener.close();
    expect(errors).toEqual([]);
    expect(core.memory.usedBytes).toBe(0);
  });
  return { core, store, listener };
}
