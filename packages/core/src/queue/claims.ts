import type { Reader } from './reader.ts';

const GROUPS_MAX = 100_000;

/** Which of a queue's consumers come first: an exclusive one, those of higher priority, a group's owner. */
export class Claims {
  /** The priorities of the consumers, highest first. */
  priorities: readonly number[] = [0];
  /** While there is one, it gets every message. */
  exclusive: Reader | undefined;
  readonly #readers: ReadonlySet<Reader>;
  readonly #rewind: (position: number) => void;
  /** Made at the first message that has a group. Oldest first. */
  #owners: Map<string, Reader> | undefined;

  /** `rewind` makes every reader look again from a position, at what it passed over as another's. */
  constructor(readers: ReadonlySet<Reader>, rewind: (position: number) => void) {
    this.#readers = readers;
    this.#rewind = rewind;
  }

  get hasGroups(): boolean {
    return this.#owners !== undefined;
  }

  added(reader: Reader): void {
    const { priority, isBrowser } = reader.recipient;
    if (!this.priorities.includes(priority))
      this.priorities = [...this.priorities, priority].sort((a, b) => b - a);
    // One that is at work stays, as a change would put two at work on one queue.
    if (reader.isExclusive && !isBrowser && this.exclusive === undefined) {
      this.exclusive = reader;
      this.#free(() => true);
    }
  }

  removed(reader: Reader): void {
    this.freeGroupsOf(reader);
    if (reader !== this.exclusive) return;
    this.exclusive = undefined;
    for (const next of [...this.#readers].sort((a, b) => b.recipient.priority - a.recipient.priority))
      this.added(next);
  }

  ownerOf(group: string): Reader | undefined {
    this.#owners ??= new Map();
    return this.#owners.get(group);
  }

  assign(group: string, reader: Reader): void {
    let excess = (this.#owners?.size ?? 0) >= GROUPS_MAX ? GROUPS_MAX / 2 : 0;
    if (excess > 0) this.#free(() => excess-- > 0);
    this.#owners?.set(group, reader);
  }

  /** The message at the position was the group's last. */
  close(group: string, position: number): void {
    this.#owners?.delete(group);
    this.#rewind(position);
  }

  freeGroupsOf(reader: Reader): void {
    this.#free((owner) => owner === reader);
  }

  #free(isFreed: (owner: Reader) => boolean): void {
    if (this.#owners === undefined) return;
    const before = this.#owners.size;
    for (const [group, owner] of this.#owners) if (isFreed(owner)) this.#owners.delete(group);
    if (this.#owners.size < before) this.#rewind(0);
  }
}
