export { createHttpServer, type HttpOptions } from './server/server.ts';
