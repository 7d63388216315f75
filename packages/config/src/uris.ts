import { BlockList, isIP } from 'node:net';
import { quote } from '@karere/core';
import { ValueError } from './errors.ts';

/** What a build of Karere has, by the scheme of its URIs. */
export interface Features {
  readonly protocols: Readonly<Record<string, { readonly defaultPort: number }>>;
  readonly stores: Readonly<Record<string, { readonly bytesMin?: number }>>;
}

export interface ListenAddress {
  readonly scheme: string;
  /** An IPv6 address has no brackets here. */
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
}

const DEFAULT_HOST = '127.0.0.1';
const PORT_MAX = 65_535;
const URI = /^(?<scheme>[a-z][a-z\d+.-]*):\/\/(?<authority>[^/?#]*)(?<rest>.*)$/is;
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
  if (parts.rest && parts.rest !== '/') throw new ValueError('a listener takes no path or options');
  const address = AUTHORITY.exec(parts.authority ?? '')?.groups;
  const host = address?.ipv6 ?? (address?.name || DEFAULT_HOST);
  if (!address || address.port?.includes(':') || (address.ipv6 && isIP(host) !== 6)) {
    throw new ValueError('expected a host name, an IPv4 address, or an IPv6 address in brackets');
  }
  if (/^[\d.]+$/.test(host) && isIP(host) === 0) {
    throw new ValueError('the host is not an IPv4 address; a port comes after a colon');
  }
  const port = address.port ?? String(protocols[scheme]?.defaultPort);
  if (!/^\d+$/.test(port) || Number(port) > PORT_MAX) {
    throw new ValueError(`the port must be a number from 0 to ${PORT_MAX}`);
  }
  return { scheme, host: host.toLowerCase(), port: Number(port) };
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
