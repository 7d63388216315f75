import { startWireServer } from '../../../wire/test/server.ts';
import { amqpFormat } from '../../src/format/index.ts';
import { amqpProtocol } from '../../src/index.ts';
import { Peer } from './peer.ts';

export async function startServer(options = {}) {
  const server = await startWireServer({ protocol: amqpProtocol, formats: [amqpFormat], ...options });
  const socket = () => Peer.connect(server.listener.port);
  return { ...server, socket, client: async (open, begin) => (await socket()).open(open, begin) };
}

export const numbers = (count) => Array.from({ length: count }, (_, index) => index);
export const bodies = (deliveries) => deliveries.map(({ body }) => body);
export const kinds = (frames) => frames.map(({ kind }) => kind);
