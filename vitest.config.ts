import { defineConfig } from 'vitest/config';

const project = (name, more = {}) => ({
  extends: true,
  test: { name, include: [`test/${name}/**/*.test.ts`], ...more },
});

/** They replace modules, so they cannot share them with other tests. */
const MOCKING = ['test/integration/core/kube/yaml/limits.test.ts', 'test/integration/system/store/transaction.test.ts'];

export default defineConfig({
  test: {
    projects: [
      // Most tests share their modules, which saves loading them for each file.
      project('unit', { isolate: false, maxWorkers: 2, sequence: { groupOrder: 1 } }),
      // These spend much of their time waiting for git.
      project('integration', { isolate: false, exclude: MOCKING, maxWorkers: 4, sequence: { groupOrder: 2 } }),
      project('mocking', { include: MOCKING, maxWorkers: 2, sequence: { groupOrder: 3 } }),
      project('e2e', { maxWorkers: 2, sequence: { groupOrder: 3 } }),
    ],
    setupFiles: ['test/support/setup.ts'],
    reporters: ['default', './test/support/tally.ts'],
    unstubEnvs: true,
    maxConcurrency: 16,
    testTimeout: 120_000,
    hookTimeout: 180_000,
  },
});
