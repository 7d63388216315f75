// The end of a connection that dials. It loads nothing of the broker's side.

export type { Incoming } from '../endpoint/receiver.ts';
export { Condition } from '../frames/amqp-error.ts';
export { ACCEPTED, type DeliveryState, type Outcome } from '../frames/performatives.ts';
export { Coordinator, type RemoteTransaction } from './coordinator.ts';
export { IncomingLink, type IncomingSink } from './incoming-link.ts';
export { OutgoingLink, type OutgoingSink } from './outgoing-link.ts';
export { type DialOptions, Peer } from './peer.ts';
export { PeerError } from './peer-error.ts';
