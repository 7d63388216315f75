import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  type BrokerOptions,
  type BrokerProcess,
  type LogRecord,
  startBroker,
} from '../support/broker-process.ts';

/** Only ends a hang. */
const SUITE_TIMEOUT_MS = 600_000;
const PINO_ERROR_LEVEL = 50;
/** Debian installs its Python packages for its own interpreter, which need not be first on the PATH. */
export const PYTHON = process.env.INTEROP_PYTHON ?? '/usr/bin/python3';

/** One case of a suite that is written in another language. Being skipped counts as a failure. */
export interface CaseResult {
  group: string;
  name: string;
  failures: string[];
}

interface ToolRun {
  stdout: string;
  /** Why the tool did not exit with 0, and all that it printed. */
  failure?: string;
}

export function runTool(program: string, args: string[], env: Record<string, string> = {}): Promise<ToolRun> {
  const options = { env: { ...process.env, ...env }, timeout: SUITE_TIMEOUT_MS, maxBuffer: 64 * 2 ** 20 };
  return new Promise((resolve) => {
    execFile(program, args, options, (error, stdout) => {
      if (!error) resolve({ stdout });
      else if (error.code === 'ENOENT') resolve({ stdout, failure: `${program} is not installed` });
      else resolve({ stdout, failure: `${error.signal ?? ''} ${error.message}\n${stdout}` });
    });
  });
}

/** Runs the unittest cases in a folder beside this file. */
export async function runPythonSuite(folder: string, env: Record<string, string>): Promise<CaseResult[]> {
  const args = ['report.py', folder].map((name) => join(import.meta.dirname, name));
  const { stdout, failure } = await runTool(PYTHON, args, env);
  if (failure) throw new Error(failure);
  return JSON.parse(stdout);
}

/** Since its last start. */
export function errorsOf(broker: BrokerProcess): LogRecord[] {
  return broker.logs.filter((record) => Number(record.level) >= PINO_ERROR_LEVEL);
}

/** Lends a broker to `use`, and declares a test that it came through unharmed. */
export async function withBroker<T>(
  options: BrokerOptions,
  use: (broker: BrokerProcess) => Promise<T>,
): Promise<T> {
  const broker = await startBroker(options);
  try {
    const result = await use(broker);
    const exitCode = await broker.stop();
    test('the broker logs no error and stops cleanly', () => {
      expect(exitCode, broker.output).toBe(0);
      expect(errorsOf(broker)).toEqual([]);
    });
    return result;
  } finally {
    await broker.dispose();
  }
}

/** Declares a test for each case of a suite that has run. */
export function declareCases(cases: CaseResult[]): void {
  test('the suite has cases', () => expect(cases).not.toHaveLength(0));
  for (const { group, name, failures } of cases) {
    test(`${group}: ${name}`, () => {
      if (failures.length > 0) throw Object.assign(new Error(failures.join('\n')), { stack: '' });
    });
  }
}
