import { formatXid, parseXid, XID_PART_BYTES_MAX } from '@karere/core';
import { KarereError, type XaCommitOptions, type XaResource, type Xid } from './api/index.ts';
import { type Check, checkArgument, checkOptions, flag, whole } from './checks.ts';
import type { Branches } from './providers/provider.ts';
import type { Supervisor } from './supervisor.ts';

const FORMAT_ID = whole(-(2 ** 31), 2 ** 31 - 1);
const PART: Check = {
  expected: `a string or a Uint8Array of up to ${XID_PART_BYTES_MAX} bytes`,
  accepts: (value) =>
    (typeof value === 'string' || value instanceof Uint8Array) &&
    Buffer.byteLength(value) <= XID_PART_BYTES_MAX,
};

/** Checks it, and gives the core's name for it. */
export function xidText(xid: Xid): string {
  checkArgument("The XID's formatId", xid?.formatId, FORMAT_ID);
  checkArgument("The XID's globalTransactionId", xid.globalTransactionId, PART);
  checkArgument("The XID's branchQualifier", xid.branchQualifier, PART);
  return formatXid({
    formatId: xid.formatId,
    globalTransactionId: Buffer.from(xid.globalTransactionId),
    branchQualifier: Buffer.from(xid.branchQualifier),
  });
}

export class ClientXaResource implements XaResource {
  readonly #supervisor: Supervisor;

  constructor(supervisor: Supervisor) {
    this.#supervisor = supervisor;
  }

  async prepare(xid: Xid): Promise<'prepared' | 'read-only'> {
    const text = xidText(xid);
    return (await this.#branches()).prepare(text);
  }

  async commit(xid: Xid, options: XaCommitOptions = {}): Promise<void> {
    const text = xidText(xid);
    checkOptions(options, { onePhase: flag });
    await (await this.#branches()).commit(text, options.onePhase ?? false);
  }

  async rollback(xid: Xid): Promise<void> {
    const text = xidText(xid);
    await (await this.#branches()).rollback(text);
  }

  async recover(): Promise<Xid<Uint8Array>[]> {
    const texts = await (await this.#branches()).recover();
    return texts.flatMap((text) => parseXid(text) ?? []);
  }

  async forget(xid: Xid): Promise<void> {
    const text = xidText(xid);
    await this.#branches();
    throw new KarereError('NOT_FOUND', `No heuristically completed branch has the XID ${text}`);
  }

  /** The request itself stays outside `run`, which would repeat it, or drop its answer at a close. */
  #branches(): Promise<Branches> {
    return this.#supervisor.run(async (provider) => provider.branches());
  }
}
