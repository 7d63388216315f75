import { describe } from 'vitest';
import { declareCases, runPythonSuite, withBroker } from './foreign-suite.ts';

describe('Qpid Proton for Python', async () => {
  const cases = await withBroker({}, (broker) =>
    withBroker({ config: { store: 'memory', limits: { idleTimeout: '4s' } } }, (impatient) =>
      runPythonSuite('proton', { AMQP_URL: broker.url(), AMQP_SHORT_IDLE_URL: impatient.url() }),
    ),
  );
  declareCases(cases);
});
