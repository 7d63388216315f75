export { openConnection } from './connection.ts';
export type { BrokerLease, LeaseBroker, VmAddress } from './providers/provider.ts';
