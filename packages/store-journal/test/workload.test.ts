import { seededRandom } from '@karere/core/store-contract';
import { expect, test } from 'vitest';
import { runWorkload } from '../../core/test/support/workload.ts';
import { openJournal } from '../src/index.ts';
import { SimulatedDisk } from './simulated-disk.ts';
import { KIB, range, recordingLog } from './support.ts';

const SEEDS = range(1, Number(process.env.KARERE_SEEDS ?? 6));

test.each(SEEDS)('the core on the journal breaks no promise in power cuts (seed %i)', async (seed) => {
  const random = seededRandom(seed);
  const log = recordingLog();
  let disk = new SimulatedDisk(seed);
  const medium = {
    open(clock) {
      // Some operations last a turn, so that the cuts fall inside writes and compactions.
      disk.before = () => random(3) === 0 && new Promise((resolve) => clock.defer(resolve));
      return openJournal({ directory: 'data', segmentBytes: 32 * KIB, disk, clock, log });
    },
    async crash() {
      // An operation that the disk has already let through would otherwise be confirmed after the cut.
      await new Promise(setImmediate);
      disk = disk.afterPowerCut();
    },
  };
  await runWorkload(seed, { medium });
  expect(log.at('error')).toEqual([]);
});
