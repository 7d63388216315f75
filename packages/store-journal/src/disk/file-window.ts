import type { DiskFile } from './disk.ts';

export const WINDOW_BYTES = 1024 * 1024;

/** Reads a file from front to back in large pieces, through one buffer. */
export class FileWindow {
  readonly #file: DiskFile;
  readonly fileBytes: number;
  #buffer = Buffer.alloc(0);
  #start = 0;
  #end = 0;

  constructor(file: DiskFile, fileBytes: number) {
    this.#file = file;
    this.fileBytes = fileBytes;
  }

  /** Fewer bytes if the file ends first. They hold until the next call. */
  async at(offset: number, bytes: number): Promise<Buffer> {
    const end = Math.min(offset + bytes, this.fileBytes);
    if (end <= offset) return Buffer.alloc(0);
    if (offset < this.#start || end > this.#end) {
      const wanted = Math.min(Math.max(bytes, WINDOW_BYTES), this.fileBytes - offset);
      if (this.#buffer.length < wanted) this.#buffer = Buffer.allocUnsafeSlow(wanted);
      this.#start = offset;
      this.#end = offset + (await this.#file.read(this.#buffer.subarray(0, wanted), offset));
    }
    return this.#buffer.subarray(offset - this.#start, Math.min(end, this.#end) - this.#start);
  }
}
