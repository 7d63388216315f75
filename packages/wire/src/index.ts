export { ByteCollector } from './byte-collector.ts';
export { Channel } from './channel.ts';
export { type ChannelHandler, type Protocol, WireError, type WireErrorCode } from './protocol.ts';
export { type Listener, listenTcp, type TcpListenerOptions } from './tcp-listener.ts';
export type { Writer } from './writer.ts';
