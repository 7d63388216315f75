import { join } from 'node:path';
import { describe } from 'vitest';
import { type CaseResult, declareCases, runTool, withBroker } from './foreign-suite.ts';

/** Debian installs python3-qpid-proton for its own interpreter, which need not be first on the PATH. */
const PYTHON = process.env.PROTON_PYTHON ?? '/usr/bin/python3';

async function runSuite(env: Record<string, string>): Promise<CaseResult[]> {
  const { stdout, failure } = await runTool(PYTHON, [join(import.meta.dirname, 'proton', 'report.py')], env);
  if (failure) throw new Error(failure);
  return JSON.parse(stdout);
}

describe('Qpid Proton for Python', async () => {
  const cases = await withBroker({}, (broker) =>
    withBroker({ config: { store: 'memory', limits: { idleTimeout: '4s' } } }, (impatient) =>
      runSuite({ AMQP_URL: broker.url(), AMQP_SHORT_IDLE_URL: impatient.url() }),
    ),
  );
  declareCases(cases);
});
