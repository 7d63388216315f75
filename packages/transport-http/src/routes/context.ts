import type { Connection, Core } from '@karere/core';
import type { FastifyRequest } from 'fastify';
import type { Feeds } from '../consume/feeds.ts';
import type { Leases } from '../consume/leases.ts';
import { Peer } from '../server/peer.ts';

/** What the routes of one broker share. */
export interface Context {
  readonly core: Core;
  readonly feeds: Feeds;
  readonly leases: Leases;
}

export function peerOf(request: Pick<FastifyRequest, 'raw'>): Peer {
  return Peer.of(request.raw.socket);
}

export function synced(connection: Connection): Promise<void> {
  return new Promise((resolve) => connection.afterSync(resolve));
}
