export { Code } from './codes.ts';
export { AmqpDecodeError } from './error.ts';
export { type AmqpValue, Reader } from './reader.ts';
export { skipValue } from './scanner.ts';
export { Writer } from './writer.ts';
