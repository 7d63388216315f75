export { stompProtocol } from './server/protocol.ts';
