import { describe } from 'vitest';
import { declareCases, runPythonSuite, withBroker } from './foreign-suite.ts';

describe('stomp.py', async () => {
  const cases = await withBroker({ listen: ['stomp://127.0.0.1:0'] }, (broker) =>
    runPythonSuite('stomp-py', { STOMP_PORT: String(broker.port('stomp')) }),
  );
  declareCases(cases);
});
