import { delimiter, resolve } from 'node:path';

// The programs that `npm run tools` fetched come before the machine's own.
const fetched = ['main', 'gitops', 'prometheus'].map((name) =>
  resolve(import.meta.dirname, `../../.tools/${name}/bin`),
);
process.env.PATH = [...fetched, process.env.PATH].join(delimiter);
// No test may reach a cluster that it did not start.
process.env.KUBECONFIG = resolve(import.meta.dirname, 'no-such-kubeconfig');
