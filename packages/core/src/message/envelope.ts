import type { Destination } from '../routing/destination.ts';

export const DEFAULT_PRIORITY = 4;
export const PRIORITY_MAX = 9;

/** What a producer says about the handling of a message. Times are epoch milliseconds. */
export interface SendHeaders {
  readonly destination: Destination;
  readonly durable: boolean;
  /** Brought into the range from 0 to 9. */
  readonly priority: number;
  /** 0 for the time of arrival. */
  readonly timestamp: number;
  /** 0 for never. */
  readonly expiresAt: number;
  /** 0 for at once. */
  readonly deliverAt: number;
  readonly group?: string | undefined;
}

/** All that the core knows of a message without opening its payload. */
export interface Envelope extends SendHeaders {
  /** The broker's number for the message, never used again, even after a restart. */
  readonly id: number;
  /** Who sent it, if they logged in. */
  readonly user?: string | undefined;
}
