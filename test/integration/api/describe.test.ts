import { expect, it, describe as suite } from 'vitest';
import { parse } from 'yaml';
import { describe } from '../../../src/api/describe.js';
import { planFleet } from '../../../src/api/plan-fleet.js';
import { fanfold } from '../../support/cli.js';
import { ours, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder } from '../../support/folders.js';

const { kinds, traits } = describe();
const exampleOf = (name) => kinds.find((kind) => kind.name === name).example;
const alarm = ours('TraitDefinition', 'alarm', {
  schema: {
    required: ['level', 'after', 'teams'],
    properties: {
      level: { enum: ['page', 'mail'] },
      after: { type: 'integer', minimum: 5 },
      teams: { type: 'array', items: { type: 'string' } },
    },
  },
  traits: [{ type: 'annotations', properties: { set: { alarm: '${{ properties.level }}' } } }],
});
const definitions = {
  'policies/definitions.yaml': [exampleOf('TraitDefinition'), exampleOf('WorkloadDefinition'), yaml(alarm)].join(
    '---\n',
  ),
};
const textsOf = async (files) => {
  const { wanted } = await planFleet({ root: makeFolder(smallFleet(files)) });
  const { objects, namespaces } = wanted.get('shop').get('eu-1');
  return [...objects, ...namespaces].map(({ object }) => object);
};

suite('every example builds', () => {
  it.each(kinds)('$name', async ({ name, folder, example }) => {
    expect(parse(example).kind).toBe(name);
    expect(
      await textsOf({ [folder === 'templates' ? 'templates/shop/workload.yaml' : `${folder}/example.yaml`]: example }),
    ).not.toEqual([]);
  });

  const defined = describe({ root: makeFolder(smallFleet(definitions)) }).traits.filter(({ definedAt }) => definedAt);
  it.each([...traits, ...defined])('$name, and changes the output', async ({ example }) => {
    const conf = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'conf' } };
    const patch = { spec: { template: { spec: { volumes: [{ name: 'conf', configMap: { name: 'conf' } }] } } } };
    const spec = {
      namespace: 'shop',
      traits: [{ type: 'mergePatch', target: { kind: 'Deployment' }, properties: { patch } }],
    };
    const base = {
      ...definitions,
      'templates/shop/conf.yaml': yaml(conf),
      'templates/shop/workload.yaml': yaml(ours('Workload', 'shop', spec)),
    };
    expect(await textsOf({ ...base, 'policies/example.yaml': example })).not.toEqual(await textsOf(base));
  });
});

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
