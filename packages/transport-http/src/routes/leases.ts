import type { Outcome } from '@karere/core';
import type { FastifyInstance, FastifyReply } from 'fastify';
import * as z from 'zod';
import type { Held } from '../consume/leases.ts';
import { invalid } from '../errors.ts';
import { flag, text, typed } from '../server/schemas.ts';
import type { Context } from './context.ts';
import { LEASE_HEADERS, LeaseTime } from './polling.ts';

const params = z.object({ lease: z.string().describe('The end of the path in the `lease` header or field') });
const responses = { 204: { description: 'Settled and synced' } };

const ACK = {
  operationId: 'ack',
  summary: 'Consume the leased messages',
  params,
  querystring: z.strictObject({}),
  responses,
};

const NACK = {
  operationId: 'nack',
  summary: 'Give the leased messages back, as a failure',
  params,
  querystring: z.strictObject({
    requeue: flag().optional().describe('`false` makes them dead letters at once'),
    cause: text().max(1000).optional().describe('The cause that such a dead letter carries'),
  }),
  responses,
};

const EXTEND = {
  operationId: 'extend',
  summary: 'Set a new end for the whole lease',
  params,
  querystring: z.strictObject({ lease: LeaseTime.describe('Milliseconds from now') }),
  responses: {
    204: { description: 'Extended', headers: { 'lease-expires': LEASE_HEADERS['lease-expires'] } },
  },
};

export function addLeaseRoutes(app: FastifyInstance, { leases }: Context): void {
  function settle(held: Held, reply: FastifyReply, outcome: Outcome, cause?: string): void {
    leases.settle(held, outcome, cause);
    held.lease.feed.connection.afterSync(() => reply.code(204).send());
  }

  const routes = typed(app);
  routes.post('/api/lease/:lease/ack', { schema: ACK }, (request, reply) => {
    settle(leases.find(request.params.lease, request.identity), reply, 'accepted');
  });
  routes.post('/api/lease/:lease/nack', { schema: NACK }, (request, reply) => {
    const { requeue = true, cause } = request.query;
    // Ignoring `-d requeue=false` would do the opposite of what was meant.
    if ((request.body as Buffer | undefined)?.length)
      throw invalid('Give the parameters in the URL, not in a body');
    settle(
      leases.find(request.params.lease, request.identity),
      reply,
      requeue ? 'failed' : 'rejected',
      cause,
    );
  });
  routes.post('/api/lease/:lease/extend', { schema: EXTEND }, (request, reply) => {
    const { lease } = leases.find(request.params.lease, request.identity);
    leases.extend(lease, request.query.lease);
    reply.code(204).header('lease-expires', lease.expiresAt).send();
  });
}
