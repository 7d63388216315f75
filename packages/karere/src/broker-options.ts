/** The keys of the configuration file. The build replaces this declaration with one from their schema. */
export type BrokerOptions = Readonly<Record<string, unknown>>;
