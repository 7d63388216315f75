import { constants } from 'node:fs';
import * as fs from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { type Disk, type DiskFile, type DiskLock, errorCode, type OpenMode } from './disk.ts';

// O_DSYNC saves a system call a batch. Elsewhere it is missing or, on macOS, stops at the drive's cache.
const HAS_SYNCED_WRITES = process.platform === 'linux';

const OPEN_FLAGS: Record<OpenMode, number> = {
  read: constants.O_RDONLY,
  update: constants.O_RDWR,
  create: constants.O_RDWR | constants.O_CREAT | constants.O_TRUNC,
  synced: constants.O_RDWR | (HAS_SYNCED_WRITES ? constants.O_DSYNC : 0),
};

// Messages are nobody else's business.
const FILE_MODE = 0o640;

class NodeFile implements DiskFile {
  readonly #handle: fs.FileHandle;
  readonly #syncsAfterWrite: boolean;

  constructor(handle: fs.FileHandle, syncsAfterWrite: boolean) {
    this.#handle = handle;
    this.#syncsAfterWrite = syncsAfterWrite;
  }

  async size(): Promise<number> {
    return (await this.#handle.stat()).size;
  }

  async read(buffer: Buffer, offset: number): Promise<number> {
    let filled = 0;
    while (filled < buffer.length) {
      const { bytesRead } = await this.#handle.read(buffer, filled, buffer.length - filled, offset + filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return filled;
  }

  async write(parts: readonly Buffer[], offset: number): Promise<void> {
    let rest = parts;
    let next = offset;
    // A write that runs out of space is short, and only the one after it gives the error.
    while (rest.length > 0) {
      const { bytesWritten } = await this.#handle.writev(rest as Buffer[], next);
      next += bytesWritten;
      rest = skipBytes(rest, bytesWritten);
    }
    if (this.#syncsAfterWrite) await this.sync();
  }

  truncate(bytes: number): Promise<void> {
    return this.#handle.truncate(bytes);
  }

  sync(): Promise<void> {
    return this.#handle.datasync();
  }

  close(): Promise<void> {
    return this.#handle.close();
  }
}

function skipBytes(parts: readonly Buffer[], bytes: number): Buffer[] {
  const rest: Buffer[] = [];
  let toSkip = bytes;
  for (const part of parts) {
    if (toSkip < part.length) rest.push(part.subarray(toSkip));
    toSkip = Math.max(0, toSkip - part.length);
  }
  return rest;
}

async function syncDirectory(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await fs.open(path, 'r');
  try {
    await handle.sync();
  } catch (error) {
    // Some network and user-space file systems have no such operation.
    if (errorCode(error) !== 'EINVAL' && errorCode(error) !== 'ENOTSUP') throw error;
  } finally {
    await handle.close();
  }
}

export class NodeDisk implements Disk {
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = resolve(directory);
  }

  async makeDirectory(): Promise<void> {
    const firstMade = await fs.mkdir(this.#directory, { recursive: true });
    if (firstMade === undefined) return;
    for (let made = this.#directory; made.length >= firstMade.length; made = dirname(made)) {
      await syncDirectory(dirname(made));
    }
  }

  async lock(name: string): Promise<DiskLock | undefined> {
    const handle = await fs.open(this.#path(name), constants.O_RDWR | constants.O_CREAT, FILE_MODE);
    let isLocked = false;
    try {
      isLocked = tryLock(handle.fd);
    } catch (error) {
      if (errorCode(error) !== 'EBUSY') throw error;
    } finally {
      if (!isLocked) await handle.close();
    }
    return isLocked ? { release: () => handle.close() } : undefined;
  }

  list(): Promise<string[]> {
    return fs.readdir(this.#directory);
  }

  async open(name: string, mode: OpenMode): Promise<DiskFile> {
    const handle = await fs.open(this.#path(name), OPEN_FLAGS[mode], FILE_MODE);
    return new NodeFile(handle, mode === 'synced' && !HAS_SYNCED_WRITES);
  }

  rename(name: string, newName: string): Promise<void> {
    return fs.rename(this.#path(name), this.#path(newName));
  }

  async link(name: string, newName: string): Promise<void> {
    try {
      await fs
        .link(this.#path(name), this.#path(newName))
        .catch(() => fs.copyFile(this.#path(name), this.#path(newName), constants.COPYFILE_EXCL));
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }

  remove(name: string): Promise<void> {
    return fs.rm(this.#path(name), { force: true });
  }

  syncDirectory(): Promise<void> {
    return syncDirectory(this.#directory);
  }

  async freeBytes(): Promise<number> {
    const { bavail, bsize, blocks } = await fs.statfs(this.#directory);
    // A file system that reports no size at all does not know it.
    return blocks === 0 ? Number.POSITIVE_INFINITY : bavail * bsize;
  }

  #path(name: string): string {
    return join(this.#directory, name);
  }
}
