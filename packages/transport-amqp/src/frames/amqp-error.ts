/** What goes on the wire in a close, end, detach or rejection (2.8.14). */
export interface ErrorFields {
  readonly condition: string;
  readonly description?: string | undefined;
  /** Symbols to symbols. */
  readonly info?: Readonly<Record<string, string>> | undefined;
}

/** Thrown while a frame is handled, it closes the connection with its condition. */
export class AmqpError extends Error implements ErrorFields {
  override readonly name = 'AmqpError';
  readonly condition: string;
  readonly description: string;

  constructor(condition: string, description: string) {
    super(description);
    this.condition = condition;
    this.description = description;
  }
}

export const Condition = {
  decodeError: 'amqp:decode-error',
  frameSizeTooSmall: 'amqp:frame-size-too-small',
  illegalState: 'amqp:illegal-state',
  internalError: 'amqp:internal-error',
  invalidField: 'amqp:invalid-field',
  notFound: 'amqp:not-found',
  notImplemented: 'amqp:not-implemented',
  resourceDeleted: 'amqp:resource-deleted',
  resourceLimitExceeded: 'amqp:resource-limit-exceeded',
  resourceLocked: 'amqp:resource-locked',
  unauthorizedAccess: 'amqp:unauthorized-access',
  connectionForced: 'amqp:connection:forced',
  framingError: 'amqp:connection:framing-error',
  handleInUse: 'amqp:session:handle-in-use',
  unattachedHandle: 'amqp:session:unattached-handle',
  messageSizeExceeded: 'amqp:link:message-size-exceeded',
  transferLimitExceeded: 'amqp:link:transfer-limit-exceeded',
  transactionRollback: 'amqp:transaction:rollback',
  unknownTransaction: 'amqp:transaction:unknown-id',
} as const;
