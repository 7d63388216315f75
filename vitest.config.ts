import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['packages/*/test/**/*.test.ts', 'test/{client,e2e,faults}/**/*.test.ts', 'examples/*.test.ts'],
    // Tests wait on events. These bounds only end a hang, so they are generous.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
