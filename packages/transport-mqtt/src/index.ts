export { mqttProtocol } from './server/protocol.ts';
