import { isDeepStrictEqual } from 'node:util';
import { contentsOf, SimulatedClock, StoreModel, seededRandom } from '@karere/core/store-contract';
import { expect, test } from 'vitest';
import { openJournal } from '../src/index.ts';
import { diskError, SimulatedDisk } from './simulated-disk.ts';
import { KIB, range, recordingLog } from './support.ts';

const SEEDS = range(1, Number(process.env.KARERE_SEEDS ?? 9));
const LIVES = 25;

/** Where a life ends: after some operations of one kind, so that rare steps get their share. */
const TARGETS = [
  { pattern: /./, countMax: 1500 },
  { pattern: /./, countMax: 60 },
  { pattern: /^sync db-/, countMax: 120 },
  { pattern: /db\.data\.tmp$/, countMax: 60 },
  { pattern: /db\.data$/, countMax: 40 },
  { pattern: /^(remove|rename|truncate) db-|^syncDirectory/, countMax: 20 },
  { pattern: /spare/, countMax: 40 },
  { pattern: /^read /, countMax: 30 },
];

/** Runs a journal through many crashes. After each it must hold all that was confirmed, and at most one batch more. */
async function simulate(seed: number, prepare: (disk: SimulatedDisk) => void = () => {}) {
  const random = seededRandom(seed);
  const model = new StoreModel(seed);
  const segmentBytes = [4 * KIB, 16 * KIB, 64 * KIB][seed % 3];
  const ends = new Set<string>();
  let disk = new SimulatedDisk(seed);
  let unconfirmed: { batch: unknown[]; contentsBefore: string[] } | undefined;

  async function live(clock: SimulatedClock) {
    const log = recordingLog();
    const store = await openJournal({ directory: 'data', segmentBytes, disk, clock, log });
    const contents = await contentsOf(store);
    if (unconfirmed !== undefined && isDeepStrictEqual(contents, unconfirmed.contentsBefore)) {
      await store.write(unconfirmed.batch);
    } else {
      expect(contents).toEqual(model.contents());
    }
    unconfirmed = undefined;
    expect((await store.read(model.goneMessageIds())).filter(Boolean)).toEqual([]);
    for (let batches = random(80); batches > 0; batches--) {
      unconfirmed = { contentsBefore: model.contents(), batch: model.nextBatch() };
      await store.write(unconfirmed.batch);
      unconfirmed = undefined;
    }
    await store.close();
    expect(log.at('error')).toEqual([]);
  }

  for (let life = 1; life <= LIVES; life++) {
    const { pattern, countMax } = TARGETS[random(TARGETS.length)];
    const fails = random(6) === 0;
    let countdown = life === LIVES ? Number.POSITIVE_INFINITY : 1 + random(countMax);
    prepare(disk);
    disk.before = (operation, name) => {
      if (!pattern.test(`${operation} ${name}`) || --countdown !== 0) return;
      ends.add(`${operation} ${name.replace(/\d+/, 'N')}`.trim());
      if (fails && operation === 'sync') throw diskError('EIO');
      disk.halt();
    };
    const clock = new SimulatedClock();
    await clock.run(Promise.race([live(clock), disk.halted])).catch((error) => {
      if (!/EIO/.test(error.message)) throw error;
    });
    disk = random(3) === 0 ? disk.afterKill() : disk.afterPowerCut();
    if (random(5) === 0) await disk.remove('db.data');
  }
  return ends;
}

test.each(SEEDS)('power cuts, kills and failed syncs lose and invent nothing (seed %i)', async (seed) => {
  expect((await simulate(seed)).size).toBeGreaterThan(3);
});

test('the cuts fall inside writes, checkpoints, compaction and recovery', async () => {
  const writes = ['sync db-N.log', 'rename db-N.log', 'syncDirectory'];
  const chores = ['write db.data', 'write db.data.tmp', 'remove db-N.log', 'read db-N.log', 'read db.data'];
  const missing = new Set([...writes, ...chores]);
  for (let seed = 101; seed < 120 && missing.size > 0; seed++) {
    for (const end of await simulate(seed)) missing.delete(end);
  }
  expect([...missing]).toEqual([]);
});

test.each([
  ['file', (disk: SimulatedDisk) => Object.assign(disk, { ignoresSyncs: true })],
  ['directory', (disk: SimulatedDisk) => Object.assign(disk, { syncDirectory: async () => {} })],
])('the check fails on a disk that skips %s syncs', async (_kind, prepare) => {
  await expect(simulate(1, prepare)).rejects.toThrow(/damaged|missing|lacks|to deeply equal/);
});
