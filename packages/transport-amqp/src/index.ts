export { amqpProtocol } from './server/protocol.ts';
