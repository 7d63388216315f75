import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { silentLog } from '@karere/core';
import { describeStoreContract } from '@karere/core/store-contract';
import { openJournal } from '../src/index.ts';
import { temporaryDirectory } from './support.ts';

describeStoreContract('the journal', (diskBytesMax) => {
  const directory = temporaryDirectory();
  return () => openJournal({ directory, diskBytesMax, log: silentLog });
});

describeStoreContract('a journal of small segments that loses its index at every stop', (diskBytesMax) => {
  const directory = temporaryDirectory();
  return () => {
    rmSync(join(directory, 'db.data'), { force: true });
    return openJournal({ directory, diskBytesMax, segmentBytes: 64 * 1024, log: silentLog });
  };
});
