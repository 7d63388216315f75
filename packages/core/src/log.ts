/** Clients' text goes in the fields, never in the message, so that it cannot forge a line. */
type LogMethod = (fields: Record<string, unknown>, message: string) => void;

/** The part of pino's logger that the packages use. */
export interface Log {
  readonly debug: LogMethod;
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
}

function ignore(): void {}

export const silentLog: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Runs a transport's callback, so that its fault cannot reach the other clients that one loop serves. */
export function callGuarded(log: Log, callback: () => void): void {
  try {
    callback();
  } catch (error) {
    log.error({ err: error }, 'internal error');
  }
}
