import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const CERTIFICATES = fileURLToPath(new URL('certificates/', import.meta.url));

/** The path of a file that `certificates/make.sh` has made. */
export const fixture = (file: string): string => CERTIFICATES + file;

/** The keys under `tls` for one of the broker's certificates. */
export const brokerTls = (name = 'broker') => ({ cert: fixture(`${name}.pem`), key: fixture(`${name}.key`) });

export const askingFor = (clientCertificates: 'optional' | 'required') => ({
  ca: fixture('client-ca.pem'),
  clientCertificates,
});

export interface ClientTls {
  readonly ca: Buffer;
  readonly cert?: Buffer;
  readonly key?: Buffer;
}

/** Trusts the broker, and shows the named certificate. */
export function clientTls(name?: string): ClientTls {
  const read = (file: string): Buffer => readFileSync(fixture(file));
  return { ca: read('server-ca.pem'), ...(name && { cert: read(`${name}.pem`), key: read(`${name}.key`) }) };
}
