/**
 * Counts the memory that some payloads keep alive. A payload can be a slice of Node's buffer pool,
 * or of one read from the store, and then it holds all of that.
 */
export class SharedBuffers {
  bytes = 0;
  #holders = new Map<ArrayBufferLike, number>();

  add({ buffer }: Buffer): void {
    const holders = this.#holders.get(buffer) ?? 0;
    if (holders === 0) this.bytes += buffer.byteLength;
    this.#holders.set(buffer, holders + 1);
  }

  delete({ buffer }: Buffer): void {
    const holders = (this.#holders.get(buffer) as number) - 1;
    if (holders > 0) {
      this.#holders.set(buffer, holders);
    } else {
      this.#holders.delete(buffer);
      this.bytes -= buffer.byteLength;
      // As for the entries of the cache: the old tables of a map would keep the buffers alive.
      if (this.#holders.size === 0) this.#holders = new Map();
    }
  }
}
