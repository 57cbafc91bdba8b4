import { defineConfig } from 'vitest/config';

const project = (name, more = {}) => ({
  extends: true,
  test: { name, include: [`test/${name}/**/*.test.ts`], ...more },
});

export default defineConfig({
  test: {
    // Unit tests share their modules, which saves loading them for each file.
    projects: [project('unit', { isolate: false }), project('integration'), project('e2e')],
    setupFiles: ['test/support/setup.ts'],
    reporters: ['default', './test/support/tally.ts'],
    maxWorkers: 2,
    maxConcurrency: 16,
    testTimeout: 120_000,
    hookTimeout: 180_000,
  },
});
