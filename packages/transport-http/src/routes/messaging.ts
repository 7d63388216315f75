import type { Core } from '@karere/core';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Feeds } from '../consume/feeds.ts';
import { Leases } from '../consume/leases.ts';
import { HttpError } from '../errors.ts';
import { readBody } from '../server/body.ts';
import type { Context } from './context.ts';
import { addDestinationRoutes } from './destinations.ts';
import { addEventRoutes } from './events.ts';
import { addLeaseRoutes } from './leases.ts';
import { addReceiveRoutes } from './receive.ts';
import { addSendRoutes } from './send.ts';
import { addSubscriptionRoutes } from './subscriptions.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Without it, a route takes no more of a body than of headers. */
    bodyBytesMax?: number;
  }
}

// One for each broker, so that a lease or a subscription is the same on all its listeners.
const contexts = new WeakMap<Core, Context>();

export function addMessaging(app: FastifyInstance, core: Core): void {
  const context = contexts.get(core) ?? { core, feeds: new Feeds(core), leases: new Leases(core) };
  contexts.set(core, context);

  app.addContentTypeParser('*', (request, _payload, done) => {
    readBody(request.raw, request.routeOptions.config.bodyBytesMax ?? core.limits.handshakeBytes, core, done);
  });
  app.addHook('onRequest', (request, { raw }, next) => {
    raw.setHeader('Cache-Control', 'no-store');
    raw.setHeader('Content-Security-Policy', "sandbox; default-src 'none'");
    next(checkPurpose(request));
  });
  addSendRoutes(app, context);
  addReceiveRoutes(app, context);
  addLeaseRoutes(app, context);
  addSubscriptionRoutes(app, context);
  addEventRoutes(app, context);
  addDestinationRoutes(app, context);
}

/** No page may load a message as a script or the like, and a browser's guess must not consume one. */
function checkPurpose({ headers }: FastifyRequest): HttpError | undefined {
  const use = headers['sec-fetch-dest'] ?? 'empty';
  if ((use === 'empty' || use === 'document') && headers['sec-purpose'] === undefined) return undefined;
  return new HttpError('NOT_ALLOWED', 'A message cannot be prefetched, or loaded as part of a page');
}
