import type { SubscribeRequest } from '../commands.ts';
import { BrokerError, quote } from '../errors.ts';
import { CONSUMER_OPTIONS_START, Destination } from '../routing/destination.ts';

function flag(name: string, value: string): boolean {
  if (/^(true|false)$/i.test(value)) return value.toLowerCase() === 'true';
  throw new BrokerError(
    'INVALID_DESTINATION',
    `The option ${name} must be true or false, not ${quote(value)}`,
  );
}

/** Reads ActiveMQ's options behind a name, as in `orders?consumer.exclusive=true`, for every protocol. */
export function withAddressOptions(request: SubscribeRequest): SubscribeRequest {
  const { uri } = request.destination;
  const start = uri.indexOf(CONSUMER_OPTIONS_START);
  if (start === -1) return request;
  let result = { ...request, destination: Destination.parse(uri.slice(0, start)) };
  for (const [name, value] of new URLSearchParams(uri.slice(start + 1))) {
    if (name === 'consumer.exclusive') result = { ...result, exclusive: flag(name, value) };
    else if (name === 'consumer.retroactive') result = { ...result, retroactive: flag(name, value) };
    else if (name === 'consumer.priority' && /^-?\d{1,3}$/.test(value))
      result = { ...result, priority: Number(value) };
    else
      throw new BrokerError(
        'INVALID_DESTINATION',
        `The option ${quote(`${name}=${value}`)} is not supported here`,
      );
  }
  return result;
}
