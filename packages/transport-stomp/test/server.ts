import { startWireServer } from '../../wire/test/server.ts';
import { stompProtocol } from '../src/index.ts';
import { Peer } from './peer.ts';

export async function startServer(options = {}) {
  const server = await startWireServer({ protocol: stompProtocol, ...options });
  const socket = () => Peer.connect(server.listener.port);
  return { ...server, socket, client: async (version, headers) => (await socket()).logIn(version, headers) };
}
