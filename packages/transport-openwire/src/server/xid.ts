import { formatXid, parseXid, XID_PART_BYTES_MAX } from '@karere/core';
import type { Structure } from '../codec/index.ts';
import { XaCode, xaRefusal } from './errors.ts';

type WireXid = Structure<'XaTransactionId'>;

const EMPTY = Buffer.alloc(0);

export function xidText(xid: WireXid): string {
  const globalTransactionId = xid.globalTransactionId ?? EMPTY;
  const branchQualifier = xid.branchQualifier ?? EMPTY;
  if (Math.max(globalTransactionId.length, branchQualifier.length) > XID_PART_BYTES_MAX) {
    throw xaRefusal(XaCode.invalid, `A part of the XID is longer than ${XID_PART_BYTES_MAX} bytes`);
  }
  return formatXid({ formatId: xid.formatId, globalTransactionId, branchQualifier });
}

export function wireXid(text: string): WireXid | undefined {
  const xid = parseXid(text);
  return xid && { kind: 'XaTransactionId', ...xid };
}
