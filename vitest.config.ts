import { defineConfig } from 'vitest/config';

const project = (name, more = {}) => ({
  extends: true,
  test: { name, include: [`test/${name}/**/*.test.ts`], ...more },
});

export default defineConfig({
  test: {
    projects: [
      // Unit tests share their modules, which saves loading them for each file.
      project('unit', { isolate: false, maxWorkers: 2, sequence: { groupOrder: 1 } }),
      // These spend much of their time waiting for git.
      project('integration', { maxWorkers: 4, sequence: { groupOrder: 2 } }),
      project('e2e', { maxWorkers: 2, sequence: { groupOrder: 3 } }),
    ],
    setupFiles: ['test/support/setup.ts'],
    reporters: ['default', './test/support/tally.ts'],
    maxConcurrency: 16,
    testTimeout: 120_000,
    hookTimeout: 180_000,
  },
});
