import { delimiter, resolve } from 'node:path';
import { afterAll, vi } from 'vitest';
import { removeFolders } from './folders.js';

// Test files share their modules, so each must leave them as it found them.
afterAll(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  removeFolders();
});

// The programs that `npm run tools` fetched come before the machine's own.
const fetched = ['main', 'gitops', 'prometheus'].map((name) =>
  resolve(import.meta.dirname, `../../.tools/${name}/bin`),
);
process.env.PATH = [...new Set([...fetched, ...process.env.PATH.split(delimiter)])].join(delimiter);
// No test may reach a cluster that it did not start.
process.env.KUBECONFIG = resolve(import.meta.dirname, 'no-such-kubeconfig');
// Node reads these certificates at every start, which is slow. Only npm is given them back.
process.env.CERTIFICATES_FOR_NPM ??= process.env.NODE_EXTRA_CA_CERTS ?? '';
delete process.env.NODE_EXTRA_CA_CERTS;
