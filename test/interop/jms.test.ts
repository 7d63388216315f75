import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DOMParser } from '@xmldom/xmldom';
import { describe } from 'vitest';
import { type CaseResult, declareCases, runTool, withBroker } from './foreign-suite.ts';

const PROJECT = join(import.meta.dirname, 'jms');
const REPORTS = join(PROJECT, 'target', 'surefire-reports');

/** The policies that the Java cases count on. */
const config = {
  policies: [
    { queue: 'limited.>', maxMessages: 100 },
    { queue: 'own-dlq.>', deadLetter: { prefix: 'DLQ.' } },
  ],
};

function readReport(file: string): CaseResult[] {
  const report = new DOMParser().parseFromString(readFileSync(join(REPORTS, file), 'utf8'), 'text/xml');
  return [...report.getElementsByTagName('testcase')].map((testCase) => ({
    group: String(testCase.getAttribute('classname')).replace('karere.interop.', ''),
    name: String(testCase.getAttribute('name')).replace(/\s+/g, ' '),
    failures: ['failure', 'error', 'skipped'].flatMap((kind) =>
      [...testCase.getElementsByTagName(kind)].map((fault) => `${kind}: ${fault.textContent}`),
    ),
  }));
}

/** `provider` names a profile in pom.xml. */
async function runSuite(provider: string, url: string): Promise<CaseResult[]> {
  rmSync(REPORTS, { recursive: true, force: true });
  const properties = [`-Dprovider=${provider}`, `-Djms.url=${url}`];
  const { failure } = await runTool('mvn', ['--batch-mode', '--quiet', '-f', PROJECT, ...properties, 'test']);
  const files = existsSync(REPORTS) ? readdirSync(REPORTS).filter((file) => file.endsWith('.xml')) : [];
  const cases = files.flatMap(readReport);
  // A failure that no case explains: Maven is missing, the build broke or the JVM died.
  if (failure && cases.every(({ failures }) => failures.length === 0)) throw new Error(failure);
  return cases;
}

describe('Qpid JMS', async () => {
  declareCases(await withBroker({ config }, (broker) => runSuite('qpid', broker.url())));
});
