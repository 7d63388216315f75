// Another process's CPU time and memory come from Linux's /proc.
import { closeSync, fdatasyncSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';

const TICKS_PER_SECOND = 100;

/** User and system time, of all threads. */
export function cpuSeconds(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const [user, system] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

export function residentBytes(pid: number): number {
  return 1024 * Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
}

export interface Cost {
  readonly seconds: number;
  readonly brokerCpuSeconds: number;
  readonly generatorCpuSeconds: number;
}

export async function costOf(brokerPid: number, work: () => Promise<unknown>): Promise<Cost> {
  const [started, broker, generator] = [performance.now(), cpuSeconds(brokerPid), cpuSeconds(process.pid)];
  await work();
  return {
    seconds: (performance.now() - started) / 1000,
    brokerCpuSeconds: cpuSeconds(brokerPid) - broker,
    generatorCpuSeconds: cpuSeconds(process.pid) - generator,
  };
}

/** The median time to write 1 KiB over preallocated zeros and sync it. */
export function syncLatencyMs(directory: string, writes: number): number {
  const path = join(directory, 'sync-latency');
  const block = Buffer.alloc(1024, 1);
  const file = openSync(path, 'w');
  writeSync(file, Buffer.alloc(writes * block.length));
  fdatasyncSync(file);
  const times = Array.from({ length: writes }, (_, index) => {
    const started = performance.now();
    writeSync(file, block, 0, block.length, index * block.length);
    fdatasyncSync(file);
    return performance.now() - started;
  });
  closeSync(file);
  rmSync(path);
  return median(times);
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return mean([sorted[Math.floor(middle)], sorted[Math.ceil(middle)]] as number[]);
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;

/** Of the least-squares line. */
export function slope(points: [x: number, y: number][]): number {
  const [meanX, meanY] = [mean(points.map(([x]) => x)), mean(points.map(([, y]) => y))];
  return (
    mean(points.map(([x, y]) => (x - meanX) * (y - meanY))) / mean(points.map(([x]) => (x - meanX) ** 2))
  );
}
