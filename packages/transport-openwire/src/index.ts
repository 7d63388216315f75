export { openWireProtocol } from './server/protocol.ts';
