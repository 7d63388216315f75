import { Destination, Message } from '../../src/index.ts';
import { compileSelector } from '../../src/selector/selector.ts';

export const OPTIONS = { lengthMax: 1_000_000, depthMax: 100 };
export const ENVELOPE = {
  id: 1,
  destination: new Destination('queue', 'orders'),
  durable: true,
  priority: 4,
  timestamp: 1000,
  expiresAt: 0,
  deliverAt: 0,
};

export const typed = (type) => (value) => ({ type, value });
export const [byte, int, long, float, double] = ['byte', 'int', 'long', 'float', 'double'].map(typed);

export function messageWith(properties, headers = {}, envelope = {}) {
  const content = {
    ...headers,
    properties: new Map(Object.entries(properties)),
    get body() {
      throw new Error('A selector read the body');
    },
  };
  return new Message({ ...ENVELOPE, ...envelope }, { code: 255, toContent: () => content }, Buffer.alloc(0));
}

/** True, false, or null for unknown, which neither the selector nor its negation matches. */
export function truthOf(text, properties = {}, options = {}) {
  const matches = (source) =>
    compileSelector(source, { ...OPTIONS, ...options }).matches(messageWith(properties));
  if (matches(text)) return true;
  return matches(`NOT (${text})`) ? false : null;
}
