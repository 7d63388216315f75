import { type BrokerProcess, startBroker } from '../support/broker-process.ts';
import type { Endpoint, Scenario } from './driver.ts';
import { Load } from './load.ts';
import { type Cost, costOf, cpuSeconds, residentBytes, slope } from './meters.ts';

export interface Run extends Cost {
  readonly messages: number;
}

export interface BacklogResult {
  readonly messages: number;
  readonly idleBytes: number;
  readonly fullBytes: number;
  readonly bytesPerMessage: number;
  readonly restartSeconds: number;
  readonly restartCpuSeconds: number;
  readonly restartedBytes: number;
  readonly drain: Run;
}

const MEMORY_SAMPLES = 30;

/** Each measurement has a new broker, with default settings and an empty store. */
async function withBroker<T>(
  { driver }: Scenario,
  use: (broker: BrokerProcess, endpoint: Endpoint) => Promise<T>,
): Promise<T> {
  const broker = await startBroker({ listen: [`${driver.scheme}://127.0.0.1:0`] });
  try {
    return await use(broker, { port: broker.port(driver.scheme), destination: 'bench' });
  } catch (cause) {
    throw new Error(`The run failed. The broker printed:\n${broker.output}`, { cause });
  } finally {
    await broker.dispose();
  }
}

/** From the first send until the last message has reached the consumer. */
export function measureThroughput(scenario: Scenario, warmUpSeconds: number, seconds: number): Promise<Run> {
  return withBroker(scenario, async (broker, endpoint) => {
    const load = new Load(scenario);
    await load.connectConsumer(endpoint);
    await load.connectProducers(endpoint);
    const run = (duration: number): Promise<void> => load.sendFor(duration).then(() => load.allReceived());
    await run(warmUpSeconds);
    const before = load.received;
    const cost = await costOf(broker.pid, () => run(seconds));
    await load.disconnect();
    return { ...cost, messages: load.received - before };
  });
}

/** Fills a queue, kills the broker, starts it again and drains the queue. */
export function measureBacklog(scenario: Scenario, messages: number): Promise<BacklogResult> {
  return withBroker(scenario, async (broker, endpoint) => {
    const idleBytes = residentBytes(broker.pid);
    const load = new Load(scenario);
    await load.connectProducers(endpoint);
    const samples: [number, number][] = [];
    for (let sample = 1; sample <= MEMORY_SAMPLES; sample++) {
      await load.sendUpTo(Math.round((messages * sample) / MEMORY_SAMPLES));
      samples.push([load.sent, residentBytes(broker.pid)]);
    }
    const fullBytes = residentBytes(broker.pid);
    await load.disconnect();

    await broker.kill();
    const killedAt = performance.now();
    await broker.restart();
    const restartSeconds = (performance.now() - killedAt) / 1000;
    const restartCpuSeconds = cpuSeconds(broker.pid);
    const restartedBytes = residentBytes(broker.pid);
    const drain = await costOf(broker.pid, () =>
      load.connectConsumer(endpoint).then(() => load.allReceived()),
    );
    await load.disconnect();
    // The cache fills and the heap reaches its working size during the first sixth.
    const bytesPerMessage = slope(samples.filter(([waiting]) => waiting >= messages / 6));
    return {
      messages,
      idleBytes,
      fullBytes,
      bytesPerMessage,
      restartSeconds,
      restartCpuSeconds,
      restartedBytes,
      drain: { ...drain, messages },
    };
  });
}
