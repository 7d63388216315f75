import { systemClock } from '@karere/core';
import { expect } from 'vitest';
import { startWireServer } from '../../wire/test/server.ts';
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

export async function startServer(version = 5, options = {}) {
  const clock = new ManualClock();
  const { core, store, listener } = await startWireServer({ protocol: mqttProtocol, clock, ...options });
  const socket = (itsVersion = version) => new Peer(listener.port, itsVersion);
  const client = (fields, itsVersion) => socket(itsVersion).connect(fields);
  async function subscriber(filters, qos, fields, itsVersion) {
    const peer = await client(fields, itsVersion);
    expect(await peer.subscribe(filters, qos)).toEqual([filters].flat().map(() => qos ?? 0));
    return peer;
  }
  return { core, store, clock, socket, client, subscriber };
}
