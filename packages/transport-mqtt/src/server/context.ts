import type { Connection, Core, Session } from '@karere/core';
import type { Channel } from '@karere/wire';
import type { Replies } from '../codec/replies.ts';
import type { Terms } from '../codec/terms.ts';

/** What the parts of one client share. */
export interface Context {
  readonly channel: Channel;
  readonly core: Core;
  readonly connection: Connection;
  readonly session: Session;
  readonly terms: Terms;
  readonly replies: Replies;
}

/** Runs the task once all that was stored so far is synced, if the client is still there. */
export function afterSync({ channel, connection }: Context, task: () => void): void {
  connection.afterSync(() => channel.guard(task));
}
