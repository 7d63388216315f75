// The core knows an XID as text: the format id, the global id and the branch qualifier, the last two in hex.

import type { Structure } from '../codec/index.ts';
import { XaCode, xaRefusal } from './errors.ts';

type Xid = Structure<'XaTransactionId'>;

/** XA allows 64, but some transaction managers take more. */
const PART_BYTES_MAX = 120;
const XID_TEXT = /^(-?\d{1,10}):((?:[0-9a-f]{2})*):((?:[0-9a-f]{2})*)$/;

export function xidText({ formatId, globalTransactionId, branchQualifier }: Xid): string {
  const parts = [globalTransactionId, branchQualifier];
  if (parts.some((part) => part !== null && part.length > PART_BYTES_MAX)) {
    throw xaRefusal(XaCode.invalid, `A part of the XID is longer than ${PART_BYTES_MAX} bytes`);
  }
  return [formatId, ...parts.map((part) => part?.toString('hex'))].join(':');
}

/** Gives nothing for a name that another protocol chose. */
export function parseXid(text: string): Xid | undefined {
  const [, formatId, global = '', branch = ''] = XID_TEXT.exec(text) ?? [];
  if (formatId === undefined) return undefined;
  return {
    kind: 'XaTransactionId',
    formatId: Number(formatId),
    globalTransactionId: Buffer.from(global, 'hex'),
    branchQualifier: Buffer.from(branch, 'hex'),
  };
}
