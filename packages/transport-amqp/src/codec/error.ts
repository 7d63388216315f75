/** Bytes from a peer that are not valid AMQP. The message names the cause, and may be sent back. */
export class AmqpDecodeError extends Error {
  override readonly name = 'AmqpDecodeError';
}
