import type { Credentials } from '@karere/core';
import { badHeader, type Frame, StompError, VERSIONS, type Version } from '../frames/frame.ts';

const HEARTBEAT_MS_MIN = 1000;
const HEARTBEAT = /^\s*(\d{1,10})\s*,\s*(\d{1,10})\s*$/;

/** What a CONNECT frame asks for. */
export interface Login {
  readonly version: Version;
  readonly credentials: Credentials | undefined;
  readonly clientId: string | undefined;
  /** Between the broker's heart-beats, or 0 for none. */
  readonly sendMs: number;
  /** Between the client's. */
  readonly receiveMs: number;
  readonly receiptId: string | undefined;
}

export function readLogin(frame: Frame): Login {
  if (frame.command !== 'CONNECT' && frame.command !== 'STOMP') {
    throw new StompError(`The first frame must be CONNECT, not ${frame.command}`);
  }
  const version = negotiate(frame.get('accept-version') ?? '1.0');
  const get = (name: string): string | undefined =>
    version === '1.0' ? frame.get(name)?.trim() : frame.get(name);
  const user = get('login');
  const heartbeat = (version !== '1.0' && get('heart-beat')) || '0,0';
  const [, clientSends, clientWants] = HEARTBEAT.exec(heartbeat) ?? [];
  if (clientSends === undefined) throw badHeader('heart-beat', 'two numbers of milliseconds', heartbeat);
  return {
    version,
    credentials: user ? { user, password: get('passcode') ?? '' } : undefined,
    clientId: get('client-id') || undefined,
    sendMs: mirror(Number(clientWants)),
    receiveMs: mirror(Number(clientSends)),
    receiptId: get('receipt'),
  };
}

function negotiate(accepted: string): Version {
  const offers = accepted.split(',').map((offer) => offer.trim());
  const version = VERSIONS.findLast((each) => offers.includes(each));
  if (version !== undefined) return version;
  const { message } = badHeader('accept-version', `a list with one of ${VERSIONS.join(', ')}`, accepted);
  throw new StompError(message, `version:${VERSIONS.join()}\n`);
}

function mirror(intervalMs: number): number {
  return intervalMs === 0 ? 0 : Math.max(intervalMs, HEARTBEAT_MS_MIN);
}
