export type { Disk, DiskFile, DiskLock, OpenMode } from './disk/disk.ts';
export { type JournalOptions, openJournal } from './open.ts';
