import { resolve } from 'node:path';
import type { Limits, PolicyRule } from '@karere/core';
import * as z from 'zod';
import { limitsSchema } from './limits.ts';
import { policySchema } from './policies.ts';
import { formatSize } from './quantities.ts';
import {
  type Features,
  formatListenUri,
  isLoopback,
  type ListenAddress,
  parseListenUri,
  parseStoreUri,
} from './uris.ts';
import { choice, flag, list, scalar, section, size, text } from './values.ts';
import { webSchema } from './web.ts';

const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;

/** A checked configuration, in the units and names of the packages that use it. */
export interface Config {
  readonly name: string;
  /** An absolute path. */
  readonly dataDirectory: string;
  /** A key of `Features.stores`. */
  readonly store: string;
  /** Where this is not set, the store has its own default. */
  readonly storeBytesMax: number | undefined;
  readonly journalSegmentBytes: number;
  readonly listen: readonly ListenAddress[];
  readonly web: z.output<typeof webSchema>;
  readonly logLevel: (typeof LOG_LEVELS)[number];
  readonly limits: Limits;
  readonly policies: readonly PolicyRule[];
}

const ABSENT_FEATURES = new Map([
  ['users', 'this version of Karere has no users, and would let every client in'],
  ['access', 'this version of Karere has no access rules, and would let every client in'],
  ['network', 'this version of Karere cannot join a network of brokers'],
]);

function listenerProblem(
  address: ListenAddress,
  earlier: readonly ListenAddress[],
  allowAnonymous: boolean,
): string | undefined {
  const { host, port } = address;
  if (port !== 0 && earlier.some((other) => other.host === host && other.port === port)) {
    return `${formatListenUri(address)} has the address of an earlier listener`;
  }
  if (allowAnonymous || isLoopback(host)) return undefined;
  return (
    `${formatListenUri(address)} would let other machines in without a login; ` +
    'listen on 127.0.0.1, or set "allowAnonymous: true" in the configuration file'
  );
}

export function configSchema({ protocols, stores }: Features): z.ZodType<Config> {
  const keys = {
    name: text.prefault('localhost').describe('The name that the broker gives to clients.'),
    data: text.prefault('data').describe('The directory of the journal. It is created if it is missing.'),
    store: scalar(Object.keys(stores).join(', '), (uri) => parseStoreUri(uri, stores))
      .prefault('journal')
      .describe('Where messages are kept. `memory` loses them all when the broker stops.'),
    listen: list(scalar('URI', (uri) => parseListenUri(uri, protocols)))
      .min(1, 'needs at least one listener')
      .prefault(
        Object.entries(protocols).flatMap(([scheme, { defaultPort }]) =>
          defaultPort === undefined ? [] : `${scheme}://127.0.0.1:${defaultPort}`,
        ),
      )
      .describe('The addresses that clients connect to.'),
    allowAnonymous: flag
      .prefault(false)
      .describe('Permits listeners beyond loopback. Whoever reaches one can read and write everything.'),
    web: webSchema.prefault({}),
    log: section({
      level: choice(LOG_LEVELS).prefault('info').describe('The least severe lines that are logged.'),
    }).prefault({}),
    journal: section({
      segmentSize: size(2 ** 12, 2 ** 30)
        .prefault('32 MiB')
        .describe('The size of each file of the journal.'),
    }).prefault({}),
    limits: limitsSchema.prefault({}),
    policies: list(policySchema).prefault([]),
  };
  return section(keys, ABSENT_FEATURES).transform((file, context): Config => {
    file.listen.forEach((address, index) => {
      const message = listenerProblem(address, file.listen.slice(0, index), file.allowAnonymous);
      if (message) context.addIssue({ code: 'custom', path: ['listen', index], message });
    });
    const bytesMin = stores[file.store]?.bytesMin ?? 0;
    if ((file.limits.storeBytes ?? bytesMin) < bytesMin) {
      const message = `must be at least ${formatSize(bytesMin)} for the ${file.store} store`;
      context.addIssue({ code: 'custom', path: ['limits', 'disk'], message });
    }
    return {
      name: file.name,
      dataDirectory: resolve(file.data),
      store: file.store,
      storeBytesMax: file.limits.storeBytes,
      journalSegmentBytes: file.journal.segmentSize,
      listen: file.listen,
      web: file.web,
      logLevel: file.log.level,
      limits: file.limits.core,
      policies: file.policies,
    };
  });
}

/** The keys of the file with their descriptions and defaults, for editors and for the manual. */
export function configJsonSchema(features: Features): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(configSchema(features), {
    io: 'input',
    // zod drops the `default` of a value that is transformed, so the policies give theirs another name.
    override: ({ jsonSchema }) => {
      jsonSchema.default ??= jsonSchema.shownDefault;
      delete jsonSchema.shownDefault;
    },
  });
}
