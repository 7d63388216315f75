import type { Connection, Core } from '@karere/core';
import type { Transactions } from './transactions.ts';

/** What all the links of one client share. */
export interface LinkContext {
  readonly core: Core;
  readonly connection: Connection;
  readonly transactions: Transactions;
  /** Before a clean close, the client gives an outcome for each message that its application saw. */
  readonly settlesWhatItSaw: boolean;
}
