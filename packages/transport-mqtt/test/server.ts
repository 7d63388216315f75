import { Broker, MemoryStore, silentLog, systemClock } from '@karere/core';
import { listenTcp } from '@karere/wire';
import { expect, onTestFinished } from 'vitest';
import { ControlledStore } from '../../core/test/support/controlled-store.ts';
import { mqttProtocol } from '../src/index.ts';
import { Peer } from './peer.ts';

/** Time that stands still until a test moves it. Deferred work runs for real, as the sockets do. */
class ManualClock {
  #now = 1_800_000_000_000;
  #timers = new Set();
  defer = systemClock.defer;

  now() {
    return this.#now;
  }

  setTimer(delayMs, task) {
    const timer = { dueAt: this.#now + delayMs, task, cancel: () => this.#timers.delete(timer) };
    this.#timers.add(timer);
    return timer;
  }

  async advance(ms) {
    const end = this.#now + ms;
    for (;;) {
      const [timer] = [...this.#timers].filter(({ dueAt }) => dueAt <= end).sort((a, b) => a.dueAt - b.dueAt);
      if (timer === undefined) break;
      this.#now = Math.max(this.#now, timer.dueAt);
      timer.cancel();
      timer.task();
      await new Promise(setImmediate);
    }
    this.#now = end;
  }
}

/** The real core behind a real listener. The test fails if the broker logs an error or leaks its budget. */
export async function startServer(version = 5, options = {}) {
  const errors = [];
  const log = { ...silentLog, error: (fields) => errors.push(fields.err) };
  const store = new ControlledStore(new MemoryStore(), {});
  const clock = new ManualClock();
  const core = await Broker.open({ store, formats: [], log, clock, ...options });
  const listener = await listenTcp({ host: '127.0.0.1', port: 0, protocol: mqttProtocol, core });
  const peers = [];
  onTestFinished(async () => {
    for (const peer of peers) peer.socket.destroy();
    store.holdWrites();
    store.releaseWrites();
    await core.stop();
    await listener.close();
    expect(errors).toEqual([]);
    expect(core.memory.usedBytes).toBe(0);
  });
  const socket = (itsVersion = version) => peers[peers.push(new Peer(listener.port, itsVersion)) - 1];
  const client = (fields, itsVersion) => socket(itsVersion).connect(fields);
  async function subscriber(filters, qos, fields, itsVersion) {
    const peer = await client(fields, itsVersion);
    expect(await peer.subscribe(filters, qos)).toEqual([filters].flat().map(() => qos ?? 0));
    return peer;
  }
  return { core, store, clock, socket, client, subscriber };
}
