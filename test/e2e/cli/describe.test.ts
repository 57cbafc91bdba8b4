import { expect, it, describe as suite } from 'vitest';
import { describe } from '../../../src/api/describe.js';
import { fanfold } from '../../support/cli.js';
import { definitions } from '../../support/definitions.js';
import { smallFleet } from '../../support/fleets.js';
import { makeFolder } from '../../support/folders.js';

const { kinds, traits } = describe();

suite('fanfold describe', () => {
  it('works outside a fleet, and says which kinds run pods and scale', async () => {
    const { code, stdout, stderr } = await fanfold(makeFolder(), ['describe']);
    expect([code, stderr]).toEqual([0, '']);
    for (const { name } of [...kinds, ...traits]) expect(stdout).toContain(`\n  ${name} `);
    expect(stdout).toMatch(/Deployment.apps +runs pods, can be scaled\n/);
    expect(stdout).toMatch(/DaemonSet.apps +runs pods\n/);
  });

  it("shows a fleet's own trait, even while another policy is broken", async () => {
    const root = makeFolder(smallFleet({ ...definitions, 'policies/broken.yaml': 'a: [' }));
    const { code, stdout, stderr } = await fanfold(root, ['describe', 'resilient']);
    expect(code).toBe(0);
    expect(stdout).toContain('Applies to: Deployment.\nDefined at: policies/definitions.yaml:1\n');
    expect(stdout).toContain('  pods  (integer)\n      Default: 3.\n');
    expect(stderr).toMatch(/^policies\/broken.yaml:\d+:\d+: warning/);
  });

  it('serves programs', async () => {
    const { stdout } = await fanfold(makeFolder(smallFleet(definitions)), ['describe', 'rollout', '--json']);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: true,
      traits: [],
      workloadKinds: [
        { name: 'Rollout.argoproj.io', runsPods: true, scalable: true, paths: { podSpecPath: 'spec.template.spec' } },
      ],
    });
  });

  it('suggests the nearest name', async () => {
    const { code, stdout, stderr } = await fanfold(makeFolder(), ['describe', 'autoscal']);
    expect([code, stdout]).toEqual([1, '']);
    expect(stderr).toContain('Did you mean "autoscale"?');
  });
});
