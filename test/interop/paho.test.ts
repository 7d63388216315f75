import { describe } from 'vitest';
import { declareCases, runPythonSuite, withBroker } from './foreign-suite.ts';

describe('Paho for Python', async () => {
  const cases = await withBroker({ listen: ['mqtt://127.0.0.1:0'] }, (broker) =>
    runPythonSuite('paho', { MQTT_PORT: String(broker.port('mqtt')) }),
  );
  declareCases(cases);
});
