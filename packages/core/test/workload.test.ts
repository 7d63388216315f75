import { expect, test } from 'vitest';
import { MemoryStore } from '../src/index.ts';
import { ControlledStore } from './support/controlled-store.ts';
import { runWorkload } from './support/workload.ts';

const SEEDS = Array.from({ length: Number(process.env.KARERE_SEEDS ?? 12) }, (_, index) => index + 1);

test.each(SEEDS)('random clients, crashes and restarts break no promise (seed %i)', async (seed) => {
  // Every third store is so small that it is often full.
  const storeBytes = seed % 3 === 0 ? 40_000 : undefined;
  expect(await runWorkload(seed, { storeBytes })).toContain('commit');
});

test('the workload reaches dead letters of each cause, timeouts, failed commits and lost acks', async () => {
  const missing = new Set(['rejected', 'failed', 'expired', 'timeout', 'failed commit', 'lost ack']);
  for (let seed = 101; seed < 130 && missing.size > 0; seed++) {
    for (const rule of await runWorkload(seed)) missing.delete(rule);
  }
  expect([...missing]).toEqual([]);
});

test.each([
  ['delivery marks', ({ key }) => key?.startsWith('mark/'), /unflagged/],
  ['failures', ({ kind }) => kind === 'updateReference', /unflagged/],
  ['commits', ({ kind }) => kind === 'moveReferences', /was lost/],
])('the check fails on a store that forgets %s', async (_what, isForgotten, fault) => {
  const inner = new MemoryStore();
  const write = inner.write.bind(inner);
  inner.write = (batch) => write(batch.filter((operation) => !isForgotten(operation)));
  const medium = {
    open: async (clock) => new ControlledStore(inner, clock),
    crash: (store) => store.holdWrites(),
  };
  await expect(runWorkload(1, { medium })).rejects.toThrow(fault);
});
