import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { build } from '../../src/api/build.js';
import { fanfold } from '../support/cli.js';
import { makeDumps } from '../support/dumps.js';
import { smallFleet } from '../support/fleets.js';
import { makeFolder } from '../support/folders.js';
import { commit, git, makeRepository } from '../support/git.js';
import { check, startPrometheus } from '../support/prometheus.js';
import { inEnv, waves } from '../support/rollouts.js';
import { describeWith } from '../support/tools.js';

const [PASSWORD, BCRYPT] = ['correct-horse', '$2b$04$ZekKaSk4kkA9CMJmMfWqTeJJPDytgYW8IlRqrdThro5Pb9tNBvKFq'];

describeWith(['prometheus', 'openssl', 'git'], 'a Prometheus with a private CA and a password', () => {
  let prometheus, certificate;
  beforeAll(async () => {
    const folder = makeFolder();
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate';
    const subject = '-subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', `${request} ${subject}`.split(' '), { cwd: folder, stdio: 'pipe' });
    certificate = join(folder, 'certificate');
    prometheus = await startPrometheus({
      tls_server_config: { cert_file: certificate, key_file: join(folder, 'key') },
      basic_auth_users: { collector: BCRYPT },
    });
  });
  afterAll(() => prometheus?.stop());

  it('is asked with what the environment gives, of which git gets nothing', async () => {
    const url = `https://${prometheus.address}`;
    const checks = [check('errors', url, 'vector(0.25)')];
    const root = makeRepository(smallFleet(waves([{ name: 'dev', clusters: inEnv('dev'), checks }])));
    await build({ root });
    commit(root);
    async function collect(env) {
      const { code, stdout, stderr } = await fanfold(root, ['collect', '--commit', '--from-dir', makeDumps(root)], {
        env,
      });
      expect(code, stderr).toBe(0);
      return (stdout + stderr).replace(/\s+/g, ' ');
    }

    expect(await collect({})).toContain('Prometheus cannot be reached: DEPTH_ZERO_SELF_SIGNED_CERT');
    const trust = { NODE_EXTRA_CA_CERTS: certificate };
    expect(await collect(trust)).toContain('Prometheus answered 401, and no FANFOLD_PROMETHEUS_URL');
    const said = await collect({
      ...trust,
      FANFOLD_PROMETHEUS_URL: url,
      FANFOLD_PROMETHEUS_USERNAME: 'collector',
      FANFOLD_PROMETHEUS_PASSWORD: PASSWORD,
    });
    expect(said).toContain('check errors of shop failed: value < 0.01 is false at 0.25');
    expect(git(root, 'log', '-1', '--format=%s')).toBe('shop: check errors failed on dev-1');
    for (const secret of [PASSWORD, btoa(`collector:${PASSWORD}`)])
      expect(said + git(root, 'log', '--patch')).not.toContain(secret);
  });
});
