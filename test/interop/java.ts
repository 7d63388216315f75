import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { runTool } from './foreign-suite.ts';

export const CLASSIC_PROJECT = join(import.meta.dirname, 'activemq');

export function runMaven(project: string, ...args: string[]): ReturnType<typeof runTool> {
  return runTool('mvn', ['--batch-mode', '--quiet', '-f', project, ...args], {
    MAVEN_OPTS: QUICK_JVM.join(' '),
  });
}

/** A short run is over before the optimising compiler pays for itself. */
const QUICK_JVM = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

/** Fetches a project's dependencies, and gives the flags with which `java` runs a source file on them. */
export async function javaFlags(project: string, ...properties: string[]): Promise<string[]> {
  const file = join(project, 'target', 'classpath.txt');
  const { failure } = await runMaven(
    project,
    ...properties,
    `-Dmdep.outputFile=${file}`,
    'dependency:build-classpath',
  );
  if (failure) throw new Error(failure);
  return [...QUICK_JVM, '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn', '-cp', readFileSync(file, 'utf8')];
}

export interface Classic {
  readonly url: string;
  kill(): Promise<void>;
}

/** Starts ActiveMQ Classic with one listener. It stores nothing unless it is given a directory. */
export async function startClassic(flags: string[], listen: string, data?: string): Promise<Classic> {
  const args = [...flags, '../Classic.java', listen, ...(data ? [data] : [])];
  const classic = spawn('java', args, { cwd: join(CLASSIC_PROJECT, 'target') });
  const [log, closed] = [text(classic.stderr), once(classic, 'close')];
  async function kill(): Promise<void> {
    classic.kill('SIGKILL');
    await closed;
  }
  for await (const url of createInterface({ input: classic.stdout })) {
    classic.stdout.resume();
    return { url, kill };
  }
  throw new Error(`ActiveMQ did not start:\n${await log}`);
}
