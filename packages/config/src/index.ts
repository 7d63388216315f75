export { type Flags, loadConfig } from './load.ts';
export { safeLine } from './safe-line.ts';
export { type Config, configJsonSchema } from './schema.ts';
export { type Features, formatListenUri, type ListenAddress, type ListenScheme } from './uris.ts';
