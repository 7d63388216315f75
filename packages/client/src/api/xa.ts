/** Names one branch of a distributed transaction. A string stands for its UTF-8 bytes. */
export interface Xid<Part extends string | Uint8Array = string | Uint8Array> {
  /** A signed 32-bit number. */
  readonly formatId: number;
  /** Up to 120 bytes. */
  readonly globalTransactionId: Part;
  /** Up to 120 bytes. */
  readonly branchQualifier: Part;
}

export interface BranchOptions {
  /** The branch exists: this session resumes it, or joins another's work. */
  readonly join?: boolean | undefined;
}

export interface XaCommitOptions {
  /** The branch is not prepared. */
  readonly onePhase?: boolean | undefined;
}

/** Completes branches, whichever connection began them. Each call resolves once its result is stored. */
export interface XaResource {
  /** A `read-only` branch had no work, and has ended. */
  prepare(xid: Xid): Promise<'prepared' | 'read-only'>;
  commit(xid: Xid, options?: XaCommitOptions): Promise<void>;
  rollback(xid: Xid): Promise<void>;
  /** The prepared branches that this connection may complete. */
  recover(): Promise<Xid<Uint8Array>[]>;
  /** For a heuristic decision. The broker makes none, so this fails with `NOT_FOUND` and changes nothing. */
  forget(xid: Xid): Promise<void>;
}
