import type { Config, ListenAddress, ListenScheme } from '@karere/config';
import type { Core } from '@karere/core';
import { type Acceptor, type Protocol, ProtocolAcceptor, WebAcceptor, type WebServer } from '@karere/wire';

/** Of one listener: the configuration, and the options in its URI. */
export interface ListenerSettings {
  readonly config: Config;
  readonly options: NonNullable<ListenAddress['options']>;
}

export type OpenAcceptor = (core: Core) => Promise<Acceptor>;

export interface ListenerKind extends ListenScheme {
  /** Loads the libraries, which can be done before there is a core. */
  load(settings: ListenerSettings): Promise<OpenAcceptor>;
}

/** A transport that reads a byte stream. */
export interface ProtocolKind {
  readonly defaultPort: number;
  load(): Promise<Protocol>;
}

/** A transport that speaks HTTP. */
export interface WebKind extends ListenScheme {
  load(settings: ListenerSettings): Promise<(core: Core) => Promise<WebServer>>;
}

export function protocolListener({ defaultPort, load }: ProtocolKind): ListenerKind {
  return {
    defaultPort,
    async load() {
      const protocol = await load();
      return async (core) => new ProtocolAcceptor(protocol, core);
    },
  };
}

export function webListener(kind: WebKind): ListenerKind {
  return {
    ...kind,
    async load(settings) {
      const open = await kind.load(settings);
      return async (core) => new WebAcceptor(await open(core), core);
    },
  };
}

export function mapValues<From, To>(
  table: Readonly<Record<string, From>>,
  convert: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [key, convert(value)]));
}
