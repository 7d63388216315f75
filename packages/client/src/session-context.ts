import type { Address, Body, SendOptions, SessionMode } from './api/index.ts';
import type { Ledger } from './ledger.ts';
import type { Supervisor } from './supervisor.ts';
import type { Running } from './waiting.ts';

export interface ConnectionContext {
  readonly supervisor: Supervisor;
  isStarted: boolean;
}

/** What a session's producers, consumers and messages need of it. */
export interface SessionContext {
  readonly connection: ConnectionContext;
  readonly mode: SessionMode;
  readonly ledger: Ledger;
  /** Calls of its listeners. */
  readonly listening: Running;
  /** Its unconfirmed sends. */
  readonly sending: Running;
  checkOpen(): void;
  send(destination: Address, body: Body, options: SendOptions): Promise<string>;
  /** Its consumers may be able to hand over messages again. */
  wake(): void;
}

/** One acknowledgement or commit covers all that the session has received. */
export function settlesTogether(mode: SessionMode): boolean {
  return mode === 'client' || mode === 'transacted';
}
