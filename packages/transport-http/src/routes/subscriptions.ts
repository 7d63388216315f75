import type { FastifyInstance } from 'fastify';
import * as z from 'zod';
import { subscriptionName } from '../consume/feeds.ts';
import { typed } from '../server/schemas.ts';
import { type Context, synced } from './context.ts';
import { ClientId } from './polling.ts';

const schema = {
  operationId: 'deleteSubscription',
  summary: 'Delete a durable subscription, with its backlog',
  params: z.object({ name: z.string() }),
  querystring: z.strictObject({ clientId: ClientId.optional().describe('If it was made with one') }),
  responses: { 204: { description: 'Deleted and synced' } },
};

export function addSubscriptionRoutes(app: FastifyInstance, { core }: Context): void {
  typed(app).delete('/api/subscription/:name', { schema }, async ({ identity, params, query }, reply) => {
    const { clientId } = query;
    const connection = core.connect(
      { identity, clientId },
      { congestionChanged: () => {}, closed: () => {} },
    );
    try {
      connection.unsubscribe(subscriptionName(params.name, clientId));
    } finally {
      connection.close('released');
    }
    await synced(connection);
    return reply.code(204).send();
  });
}
