import { BlockList, isIP } from 'node:net';
import { quote } from '@karere/core';
import { suggest, ValueError } from './errors.ts';

export interface ListenScheme {
  /** A scheme without one is off by default. */
  readonly defaultPort?: number;
  /** The options of its URI, each with the words that it may list. */
  readonly options?: Readonly<Record<string, readonly string[]>>;
}

/** What a build of Karere has, by the scheme of its URIs. */
export interface Features {
  readonly protocols: Readonly<Record<string, ListenScheme>>;
  readonly stores: Readonly<Record<string, { readonly bytesMin?: number }>>;
}

export interface ListenAddress {
  readonly scheme: string;
  /** An IPv6 address has no brackets here. */
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
  /** Those that the URI has, as in `?protocols=mqtt,stomp`. */
  readonly options?: Readonly<Record<string, readonly string[]>>;
}

const DEFAULT_HOST = '127.0.0.1';
const PORT_MAX = 65_535;
const URI = /^(?<scheme>[a-z][a-z\d+.-]*):\/\/(?<authority>[^/?#]*)(?<path>[^?]*)(?:\?(?<query>.*))?$/is;
const AUTHORITY = /^(?:\[(?<ipv6>[^\]]+)\]|(?<name>[\w.-]*))(?::(?<port>.*))?$/;

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Asks no resolver, so every name but `localhost` counts as reachable from elsewhere. */
export function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family === 0 ? host === 'localhost' : LOOPBACK.check(host, family === 6 ? 'ipv6' : 'ipv4');
}

function knownScheme(scheme: string, kind: string, table: object): string {
  if (Object.hasOwn(table, scheme)) return scheme;
  const known = Object.keys(table).join(', ');
  throw new ValueError(`this version of Karere has no ${kind} ${quote(scheme)}; it has ${known}`);
}

export function parseListenUri(uri: string, protocols: Features['protocols']): ListenAddress {
  const parts = URI.exec(uri)?.groups;
  if (!parts?.scheme) throw new ValueError('expected a URI, such as amqp://127.0.0.1:5672');
  const scheme = knownScheme(parts.scheme.toLowerCase(), 'protocol', protocols);
  if (uri.includes('@')) throw new ValueError('a listener takes no user name or password');
  const { defaultPort, options } = protocols[scheme] ?? {};
  if ((parts.path && parts.path !== '/') || (parts.query && !options)) {
    throw new ValueError(`${scheme} takes no path${options ? '' : ' or options'}`);
  }
  const address = AUTHORITY.exec(parts.authority ?? '')?.groups;
  const host = address?.ipv6 ?? (address?.name || DEFAULT_HOST);
  if (!address || address.port?.includes(':') || (address.ipv6 && isIP(host) !== 6)) {
    throw new ValueError('expected a host name, an IPv4 address, or an IPv6 address in brackets');
  }
  if (/^[\d.]+$/.test(host) && isIP(host) === 0) {
    throw new ValueError('the host is not an IPv4 address; a port comes after a colon');
  }
  const port = address.port ?? defaultPort?.toString();
  if (port === undefined) throw new ValueError(`${scheme} has no default port; give one after a colon`);
  if (!/^\d+$/.test(port) || Number(port) > PORT_MAX) {
    throw new ValueError(`the port must be a number from 0 to ${PORT_MAX}`);
  }
  const given = parts.query && options ? { options: parseOptions(parts.query, options) } : {};
  return { scheme, host: host.toLowerCase(), port: Number(port), ...given };
}

function parseOptions(query: string, known: NonNullable<ListenScheme['options']>): Record<string, string[]> {
  const options: Record<string, string[]> = {};
  for (const [name, value] of new URLSearchParams(query.toLowerCase())) {
    const words = Object.hasOwn(known, name) ? known[name] : undefined;
    if (!words) throw new ValueError(`unknown option; ${suggest(name, Object.keys(known))}`);
    const listed = value.split(',').map((word) => word.trim());
    const unknown = listed.find((word) => !words.includes(word));
    if (unknown !== undefined) throw new ValueError(`unknown value of ${name}; ${suggest(unknown, words)}`);
    options[name] = [...new Set([...(options[name] ?? []), ...listed])];
  }
  return options;
}

export function formatListenUri({ scheme, host, port }: ListenAddress): string {
  return `${scheme}://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function parseStoreUri(uri: string, stores: Features['stores']): string {
  const [name = ''] = /^[^:/?@]*/.exec(uri) ?? [];
  const scheme = knownScheme(name.toLowerCase(), 'store', stores);
  if (name !== uri) throw new ValueError(`the ${scheme} store takes no address or options`);
  return scheme;
}
