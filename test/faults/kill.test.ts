// CRASH_ROUNDS sets the number of kills, and CRASH_SEED the load and the moments of the kills.
import { existsSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ownBroker } from '../support/amqp-fixture.ts';
import { checkpointOf, segmentNumber, segmentsOf } from '../support/journal-files.ts';
import { check } from './checker.ts';
import { draw, ROUTES, Workload } from './workload.ts';

const ROUNDS = Number(process.env.CRASH_ROUNDS ?? 12);
const SEED = Number(process.env.CRASH_SEED ?? 1);
const CONFIG = {
  // Some messages are larger than a segment, and most are read back from the disk.
  journal: { segmentSize: '256 KiB' },
  limits: { cache: '1 MiB' },
  policies: [{ queue: 'inbox', redelivery: { max: 'unlimited' } }],
};

async function historyOf(broker, rounds, afterKill = () => {}) {
  const workload = new Workload(broker, SEED);
  await workload.subscribe();
  for (let round = 0; round < rounds; round++) {
    await workload.runAndKill(round);
    afterKill(round);
    await broker.restart();
  }
  await workload.emptyAll();
  return workload.history;
}

test(`every promise holds over ${ROUNDS} kills under load (seed ${SEED})`, {
  timeout: 120_000 + ROUNDS * 30_000,
}, async () => {
  const broker = await ownBroker({ config: CONFIG });
  const reached = { checkpoint: false, compaction: false };
  const history = await historyOf(broker, ROUNDS, (round) => {
    reached.checkpoint ||= existsSync(checkpointOf(broker.data));
    // The first segment holds parked messages, so only compaction can have removed it.
    reached.compaction ||= segmentNumber(segmentsOf(broker.data)[0]) > 1;
    // The index is only a cache.
    if (draw(SEED, `index ${round}`, 6) === 0) rmSync(checkpointOf(broker.data), { force: true });
  });
  expect(check(history, ROUTES).slice(0, 20)).toEqual([]);
  expect({
    ...reached,
    redelivery: history.sightings.some(({ flagged }) => flagged),
    commit: history.moves.some(({ state }) => state === 'committed'),
  }).toEqual({ checkpoint: true, compaction: true, redelivery: true, commit: true });
});

test('the same run catches a broker that keeps its messages in memory', async () => {
  const history = await historyOf(await ownBroker({ config: { store: 'memory' } }), 1);
  expect(check(history, ROUTES).map(({ kind }) => kind)).toContain('lost');
});
