import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    root: import.meta.dirname,
    include: ['*.test.ts'],
    // Each file runs a broker and a client side by side.
    fileParallelism: false,
  },
});
