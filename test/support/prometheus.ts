import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { DIE_WITH_PARENT, freePorts } from './cluster.js';
import { yaml } from './fleets.js';
import { makeFolder } from './folders.js';

/** The command for a real Prometheus on loopback. `web` is its configuration for TLS and passwords. */
export function prometheusCommand(port, { config = {}, web = {} } = {}) {
  const folder = makeFolder({ 'config.yaml': yaml(config), 'web.yaml': yaml(web) });
  return [
    'prometheus',
    `--web.listen-address=127.0.0.1:${port}`,
    `--config.file=${join(folder, 'config.yaml')}`,
    `--web.config.file=${join(folder, 'web.yaml')}`,
    `--storage.tsdb.path=${join(folder, 'data')}`,
  ];
}

/** One that scrapes nothing. Queries make their own data with `vector()` and `time()`. */
export async function startPrometheus(web = {}) {
  const [port] = await freePorts(1);
  const program = spawn('sh', ['-c', DIE_WITH_PARENT, 'sh', ...prometheusCommand(port, { web })]);
  const ended = once(program, 'exit');
  let log = '';
  await new Promise((resolve, reject) => {
    program.stderr.on('data', (chunk) => {
      log += chunk;
      if (log.includes('Server is ready')) resolve();
    });
    ended.then(() => reject(new Error(log)));
  });
  return {
    address: `127.0.0.1:${port}`,
    async stop() {
      program.stdin.destroy();
      await ended;
    },
  };
}

export const check = (name, url, query, pass = 'value < 0.01') => ({ name, prometheus: { url, query }, pass });
