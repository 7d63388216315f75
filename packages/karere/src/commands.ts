import { once } from 'node:events';
import { type Config, type Flags, formatListenUri, loadConfig, safeLine } from '@karere/config';
import { FEATURES } from './features.ts';
import { openOutput } from './output.ts';
import { startServer } from './server.ts';

export interface StartFlags extends Flags {
  readonly standby?: boolean;
}

function readConfig(file: string | undefined, flags: Flags): Promise<Config> {
  return loadConfig({ file, flags, environment: process.env, features: FEATURES });
}

export async function check(file: string, flags: Flags): Promise<void> {
  const { store, listen } = await readConfig(file, flags);
  console.log(`${safeLine(file)} is valid: ${store} store, ${listen.map(formatListenUri).join(', ')}`);
}

/** Runs the broker until `signal` aborts, with the name of a process signal as its reason. */
export async function start(
  file: string | undefined,
  { standby = false, ...flags }: StartFlags,
  signal: AbortSignal,
): Promise<void> {
  const config = await readConfig(file, flags);
  const { log, lifecycle, announce } = await openOutput(config);
  const failure = new AbortController();
  const onFailure = (error: Error): void => failure.abort(error);

  const server = await startServer({ config, standby, signal, log, onFailure }).catch((error: unknown) => {
    const isAbort = error === signal.reason || (error instanceof Error && error.name === 'AbortError');
    if (!signal.aborted || !isAbort) throw error;
  });
  if (server) {
    if (!signal.aborted && !failure.signal.aborted) {
      announce(server);
      await Promise.race([once(signal, 'abort'), once(failure.signal, 'abort')]);
    }
    lifecycle.info({ reason: signal.aborted ? signal.reason : 'store failure' }, 'stopping');
    await server.stop().catch(onFailure);
  }
  if (failure.signal.aborted) throw new StoreFailure(failure.signal.reason);
  lifecycle.info({}, 'stopped');
}

class StoreFailure extends Error {
  override readonly name = 'StoreFailure';

  constructor(cause: Error) {
    super(`stopped, because the store failed: ${cause.message}`, { cause });
  }
}
