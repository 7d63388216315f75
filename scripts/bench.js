// Node 20 cannot run TypeScript, so the benchmark is bundled, and then run with this process's arguments.
import { build } from 'esbuild';
import { BUNDLE_OPTIONS } from './bundle-options.js';

// As deep as its sources, so that their paths relative to `import.meta.url` still hold.
const outfile = 'test/dist/bench.js';

await build({ ...BUNDLE_OPTIONS, entryPoints: ['test/bench/main.ts'], outfile });
await import(new URL(`../${outfile}`, import.meta.url).href);
