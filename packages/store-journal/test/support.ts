import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Store } from '@karere/core';
import { payloadOf, referencesOf } from '@karere/core/store-contract';
import { onTestFinished } from 'vitest';
import { type JournalOptions, openJournal } from '../src/index.ts';

export const KIB = 1024;
export const MIB = 1024 * KIB;

export function temporaryDirectory(): string {
  const directory = mkdtempSync(join(tmpdir(), 'karere-journal-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function recordingLog() {
  const lines: Record<string, unknown>[] = [];
  const method = (level: string) => (fields: object, message: string) => {
    lines.push({ level, message, ...fields });
  };
  const at = (level: string) => lines.filter((line) => line.level === level);
  return { debug: method('debug'), info: method('info'), warn: method('warn'), error: method('error'), at };
}

export function range(first: number, last: number, step = 1): number[] {
  return Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, index) => first + index * step);
}

/** The ids of the waiting messages that can be read, and are as they were sent. */
export async function intactIds(store: Store): Promise<number[]> {
  const ids = (await referencesOf(store)).map(({ messageId }) => messageId);
  const payloads = await store.read(ids);
  return ids.filter((id, index) => {
    const payload = payloads[index];
    if (payload?.equals(payloadOf(id, payload.length)) === false) throw new Error(`Message ${id} is altered`);
    return payload !== undefined;
  });
}

/** A real directory, whose files a test may change between runs. */
export class JournalDirectory {
  readonly directory = temporaryDirectory();
  log = recordingLog();
  readonly #options: Partial<JournalOptions>;

  constructor(options: Partial<JournalOptions> = {}) {
    this.#options = options;
  }

  async open(options: Partial<JournalOptions> = {}): Promise<Store> {
    this.log = recordingLog();
    const store = await openJournal({
      directory: this.directory,
      log: this.log,
      ...this.#options,
      ...options,
    });
    onTestFinished(() => store.close());
    return store;
  }

  path(name: string): string {
    return join(this.directory, name);
  }

  names(pattern = /./): string[] {
    return readdirSync(this.directory)
      .filter((name) => pattern.test(name))
      .sort();
  }

  read(name: string): Buffer {
    return readFileSync(this.path(name));
  }

  write(name: string, content: Buffer | string): void {
    writeFileSync(this.path(name), content);
  }

  remove(name: string): void {
    rmSync(this.path(name));
  }

  edit(name: string, change: (bytes: Buffer) => unknown): void {
    const bytes = this.read(name);
    change(bytes);
    this.write(name, bytes);
  }

  flip(name: string, offset: number): void {
    this.edit(name, (bytes) => bytes.writeUInt8(bytes[offset] ^ 0x10, offset));
  }

  /** Every file's content, to show that nothing changed. */
  fingerprint(): string[] {
    return this.names().map((name) => `${name} ${this.read(name).toString('base64')}`);
  }
}
