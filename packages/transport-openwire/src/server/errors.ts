// The client builds the class that an error names, so the names are a fixed set and never a peer's.

import { BrokerError, type BrokerErrorCode } from '@karere/core';
import { WireError } from '@karere/wire';
import { CodecError, type Failure } from '../codec/index.ts';

/** Clients of Jakarta Messaging rewrite `javax.jms` themselves. */
const CLASSES = {
  general: 'javax.jms.JMSException',
  illegalState: 'javax.jms.IllegalStateException',
  clientId: 'javax.jms.InvalidClientIDException',
  destination: 'javax.jms.InvalidDestinationException',
  selector: 'javax.jms.InvalidSelectorException',
  format: 'javax.jms.MessageFormatException',
  resources: 'javax.jms.ResourceAllocationException',
  rolledBack: 'javax.jms.TransactionRolledBackException',
  security: 'javax.jms.JMSSecurityException',
  /** Makes the client close its connection, and throw JMSSecurityException. */
  login: 'java.lang.SecurityException',
  xa: 'javax.transaction.xa.XAException',
} as const;

type Fault = keyof typeof CLASSES;

const FAULTS: Partial<Record<BrokerErrorCode, Fault>> = {
  INVALID_DESTINATION: 'destination',
  INVALID_SELECTOR: 'selector',
  INVALID_MESSAGE: 'format',
  DESTINATION_NOT_FOUND: 'destination',
  DESTINATION_DELETED: 'destination',
  DESTINATION_FULL: 'resources',
  SUBSCRIPTION_NOT_FOUND: 'destination',
  CLIENT_ID_IN_USE: 'clientId',
  LOGIN_FAILED: 'login',
  NOT_ALLOWED: 'security',
  MESSAGE_TOO_LARGE: 'resources',
  LIMIT_EXCEEDED: 'resources',
  TRANSACTION_ENDED: 'illegalState',
  TRANSACTION_ROLLED_BACK: 'rolledBack',
};

/** The transport's own refusal of one command. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly fault: Fault;

  constructor(fault: Fault, message: string) {
    super(message);
    this.fault = fault;
  }
}

export const XaCode = {
  rolledBack: 100,
  unknownXid: -4,
  invalid: -5,
  protocol: -6,
  unavailable: -7,
} as const;

/** The client reads the code from the end of the message. */
export function xaRefusal(code: number, message: string): Refusal {
  return new Refusal('xa', `${message}. xaErrorCode:${code}`);
}

/** Only the command fails, and the connection goes on. */
export function isRefusal(error: unknown): error is Refusal | BrokerError {
  return error instanceof Refusal || error instanceof BrokerError;
}

/** Its message is fit for the client. Any other error is a fault of the broker's. */
export function isExpected(error: unknown): error is Error {
  return isRefusal(error) || error instanceof CodecError || error instanceof WireError;
}

/** A failover client is told nothing then, so that it tries again and its application sees no error. */
export function isShutdown(error: unknown): boolean {
  if (error instanceof WireError) return error.code === 'LISTENER_CLOSED';
  return error instanceof BrokerError && error.code === 'BROKER_STOPPING';
}

export function failureOf(error: unknown): Failure {
  let fault: Fault = 'general';
  if (error instanceof Refusal) fault = error.fault;
  else if (error instanceof BrokerError) fault = FAULTS[error.code] ?? fault;
  const message = isExpected(error) ? error.message : 'The broker failed; its log has the cause';
  return { className: CLASSES[fault], message };
}

/** Throws for a null in a field that the command cannot do without. */
export function required<T>(value: T | null, what: string): T {
  if (value === null) throw new Refusal('general', `The command has no ${what}`);
  return value;
}
