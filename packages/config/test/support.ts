import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StartupError } from '@karere/core';
import { afterAll, expect } from 'vitest';
import { loadConfig } from '../src/index.ts';

const protocols = {
  amqp: { defaultPort: 5672 },
  amqps: { defaultPort: 5671, hasTls: true },
  auto: { options: { protocols: ['amqp', 'mqtt'] } },
};
const features = { protocols, stores: { journal: {}, memory: {} } };
export const folder = mkdtempSync(join(tmpdir(), 'karere-config-'));
afterAll(() => rmSync(folder, { recursive: true }));

export function saved(name, contents) {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
}

export function load(contents, options = {}) {
  return loadConfig({ file: saved('k.yaml', contents), environment: {}, features, ...options });
}

export async function refusal(contents, options = {}) {
  const error = await load(contents, options).catch((cause) => cause);
  expect(error).toBeInstanceOf(StartupError);
  expect(error.message).not.toMatch(/[\r\n]/);
  return error.message.replace(`${folder}/`, '');
}
