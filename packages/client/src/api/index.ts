// The public surface. Its declarations are shipped, so these files import only each other.

export type * from './connection.ts';
export { type ErrorCode, KarereError } from './errors.ts';
export type * from './message.ts';
export type * from './session.ts';
export { type Typed, typed } from './typed.ts';
export type * from './xa.ts';
