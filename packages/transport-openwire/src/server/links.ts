import type { Structure } from '../codec/index.ts';

type LinkId = Pick<Structure<'ConsumerId'>, 'sessionId' | 'value'>;

/** One connection's consumers or producers, by session and number. */
export class Links<Link> {
  size = 0;
  readonly #sessions = new Map<number, Map<number, Link>>();

  get({ sessionId, value }: LinkId): Link | undefined {
    return this.#sessions.get(sessionId)?.get(value);
  }

  /** The id must be free. */
  add({ sessionId, value }: LinkId, link: Link): void {
    this.#sessions.set(
      sessionId,
      (this.#sessions.get(sessionId) ?? new Map<number, Link>()).set(value, link),
    );
    this.size++;
  }

  remove(id: LinkId): Link | undefined {
    const link = this.get(id);
    if (link === undefined) return undefined;
    const session = this.#sessions.get(id.sessionId) as Map<number, Link>;
    session.delete(id.value);
    if (session.size === 0) this.#sessions.delete(id.sessionId);
    this.size--;
    return link;
  }

  removeSession(sessionId: number): Link[] {
    const links = [...(this.#sessions.get(sessionId)?.values() ?? [])];
    this.#sessions.delete(sessionId);
    this.size -= links.length;
    return links;
  }

  removeAll(): Link[] {
    return [...this.#sessions.keys()].flatMap((sessionId) => this.removeSession(sessionId));
  }
}
