export { type Acceptor, ProtocolAcceptor } from './acceptor.ts';
export { ByteCollector } from './byte-collector.ts';
export { Channel } from './channel.ts';
export {
  type ChannelHandler,
  type Protocol,
  startsWithAny,
  WireError,
  type WireErrorCode,
} from './protocol.ts';
export { type Listener, listen, listenTcp, type TcpListenerOptions } from './tcp-listener.ts';
export { WebAcceptor, type WebServer } from './web-acceptor.ts';
export { type WebPolicy, webRefusal } from './web-policy.ts';
export type { FrameKind, Writer } from './writer.ts';
