import { startWireServer } from '../../wire/test/server.ts';
import { openWireFormat } from '../src/format/index.ts';
import { openWireProtocol } from '../src/index.ts';
import { Peer } from './peer.ts';

export async function startServer(options = {}) {
  const server = await startWireServer({ protocol: openWireProtocol, formats: [openWireFormat], ...options });
  let connections = 0;
  const socket = () => Peer.connect(server.listener.port, `ID:peer:${++connections}`);
  const client = async (info, terms) => (await socket()).open(terms).then((peer) => peer.logIn(info));
  return { ...server, socket, client };
}
