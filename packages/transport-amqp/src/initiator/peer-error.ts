import type { ErrorFields } from '../frames/amqp-error.ts';

/** `login`: SASL has refused. `connection`: all is lost. `request`: one link or message is refused. */
type Scope = 'login' | 'connection' | 'request';

/** Why something that was asked of the peer has failed. */
export class PeerError extends Error {
  override readonly name = 'PeerError';
  readonly scope: Scope;
  /** Absent if the peer gave none, as when the socket fails. */
  readonly condition: string | undefined;

  /** `fallback` is the message if the fields have none. */
  constructor(scope: Scope, fallback: string, fields?: ErrorFields, options?: ErrorOptions) {
    super(fields?.description || fields?.condition || fallback, options);
    this.scope = scope;
    this.condition = fields?.condition;
  }
}
