import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { type Core, quote } from '@karere/core';

/** What is trusted beside the built-in origins and hosts. All in lower case. */
export interface WebPolicy {
  /** As browsers send them: `https://app.example`, or `null`. */
  readonly origins: readonly string[];
  /** Names, without a port. */
  readonly hosts: readonly string[];
}

const MACHINE_NAME = hostname().toLowerCase();
const HOST = /^(?<name>\[[\da-f:.]+\]|[\w.-]+?)\.?(?::\d*)?$/;
const LOOPBACK_NAME = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

/**
 * Why an HTTP request or a WebSocket upgrade may come from a foreign web page, or nothing if it is let
 * in. The reason is fit for the body of a 403.
 */
export function webRefusal(
  headers: IncomingHttpHeaders,
  policy: WebPolicy,
  { admitsAnonymous }: Pick<Core, 'admitsAnonymous'>,
): string | undefined {
  // Only HTTP/1.0 has no Host, and no browser speaks that.
  const ownName = headers.host === undefined ? 'localhost' : nameOf(headers.host);
  // A name that a stranger controls can be pointed at this machine, which makes its pages same-origin.
  // That gains nothing where a login is needed, since a browser keeps logins by the name.
  if (ownName === undefined || (admitsAnonymous && !isTrustedHost(ownName, policy))) {
    return `The host ${quote(headers.host ?? '')} is not this broker's; list it in web.hosts`;
  }
  const site = headers['sec-fetch-site'];
  if (headers.origin === undefined && site !== undefined) {
    // An image, a frame or a link names no origin, so its page cannot be told from a foreign one.
    if (site === 'same-origin' || site === 'none') return undefined;
    return 'A request that a page of another origin caused must have an Origin that is in web.origins';
  }
  // Browsers send Sec-Fetch-Site only to loopback and over TLS. Elsewhere the referrer is all there is.
  const origin = headers.origin?.toLowerCase() ?? originOf(headers.referer);
  if (origin === undefined || isTrustedOrigin(origin, ownName, policy)) return undefined;
  return `The origin ${quote(origin)} may not use this broker; list it in web.origins`;
}

function nameOf(host: string): string | undefined {
  return HOST.exec(host.toLowerCase())?.groups?.name;
}

function originOf(url: string | undefined): string | undefined {
  if (url === undefined) return undefined;
  return URL.canParse(url) ? new URL(url).origin : 'null';
}

function isTrustedHost(name: string, { hosts }: WebPolicy): boolean {
  const isAddress = name.startsWith('[') ? isIP(name.slice(1, -1)) === 6 : isIP(name) === 4;
  return isAddress || name === 'localhost' || name === MACHINE_NAME || hosts.includes(name);
}

function isTrustedOrigin(origin: string, ownName: string, { origins }: WebPolicy): boolean {
  if (origins.includes(origin)) return true;
  const name = nameOf(/^[a-z][a-z\d+.-]*:\/\/(.*)$/.exec(origin)?.[1] ?? '');
  return name !== undefined && (name === ownName || LOOPBACK_NAME.test(name));
}
