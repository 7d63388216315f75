// The core knows an XID as text: the format id, the global id and the branch qualifier, the last two in hex.
// It is stored, and every protocol must spell it alike to complete another's branch.

export interface Xid {
  readonly formatId: number;
  readonly globalTransactionId: Buffer;
  readonly branchQualifier: Buffer;
}

/** XA allows 64, but some transaction managers take more. */
export const XID_PART_BYTES_MAX = 120;
const XID_TEXT = /^(-?\d{1,10}):((?:[0-9a-f]{2})*):((?:[0-9a-f]{2})*)$/;

export function formatXid({ formatId, globalTransactionId, branchQualifier }: Xid): string {
  return `${formatId}:${globalTransactionId.toString('hex')}:${branchQualifier.toString('hex')}`;
}

/** Gives nothing for a name that `formatXid` did not make. */
export function parseXid(text: string): Xid | undefined {
  const [, formatId, global = '', branch = ''] = XID_TEXT.exec(text) ?? [];
  if (formatId === undefined) return undefined;
  return {
    formatId: Number(formatId),
    globalTransactionId: Buffer.from(global, 'hex'),
    branchQualifier: Buffer.from(branch, 'hex'),
  };
}
