import { quote } from '@karere/core';
import type { FastifyInstance } from 'fastify';
import * as z from 'zod';
import { EventStream } from '../consume/event-stream.ts';
import { invalid } from '../errors.ts';
import { DESTINATION_PARAMETERS, destinationOf, NamedPath } from '../message/destination.ts';
import { typed } from '../server/schemas.ts';
import type { Context } from './context.ts';
import { SELECTOR_PARAMETER, SelectorHeader, selectorOf } from './polling.ts';

const schema = {
  operationId: 'watch',
  summary: 'Follow a topic as server-sent events',
  params: NamedPath,
  headers: SelectorHeader,
  querystring: z.strictObject({ ...DESTINATION_PARAMETERS, ...SELECTOR_PARAMETER }),
  responses: {
    200: {
      description: 'The data of each event is one message, in the JSON of a batch',
      content: { 'text/event-stream': z.string() },
    },
  },
};

export function addEventRoutes(app: FastifyInstance, { core }: Context): void {
  typed(app).get('/api/events/*', { schema }, (request, reply) => {
    const destination = destinationOf(request);
    if (!destination.isTopic) {
      throw invalid(`Events cannot be acknowledged, so they need a topic, not ${quote(destination.uri)}`);
    }
    const definition = { destination, selector: selectorOf(request), convertStrings: true };
    new EventStream(core, request.identity, reply.raw).start(definition);
    reply.hijack();
  });
}
