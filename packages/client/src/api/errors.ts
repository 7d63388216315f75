export type ErrorCode =
  | 'INVALID_ARGUMENT'
  | 'INVALID_DESTINATION'
  | 'INVALID_SELECTOR'
  | 'ILLEGAL_STATE'
  | 'NOT_FOUND'
  | 'NOT_SUPPORTED'
  | 'SUBSCRIPTION_IN_USE'
  | 'CLIENT_ID_IN_USE'
  | 'LOGIN_FAILED'
  | 'NOT_ALLOWED'
  | 'MESSAGE_TOO_LARGE'
  | 'LIMIT_EXCEEDED'
  | 'TIMEOUT'
  | 'CONNECT_FAILED'
  | 'CONNECTION_LOST'
  | 'CLOSED'
  | 'TRANSACTION_ROLLED_BACK'
  | 'COMMIT_IN_DOUBT'
  | 'START_FAILED'
  | 'BROKER_ERROR';

/** Every failure of the client and of `startBroker`. The code is stable; the message is for people. */
export class KarereError extends Error {
  override readonly name: 'KarereError' = 'KarereError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}
