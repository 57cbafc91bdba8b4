// What each rule decides is compared with a real API server in test/e2e/. These are about what a build makes of that.
import { expect, it } from 'vitest';
import { mergeDeep } from '../../../../src/core/json.js';
import { toYaml } from '../../../../src/core/kube/yaml/write.js';
import { built, deployment, ours } from '../../../support/admission.js';

function crd(...rules) {
  const spec = {
    type: 'object',
    properties: { min: { type: 'integer' }, max: { type: 'integer' } },
    ...(rules.length > 0 && { 'x-kubernetes-validations': rules.map((rule) => ({ rule })) }),
  };
  const properties = { spec: { type: 'object', properties: { size: spec, note: { type: 'string' } } } };
  const versions = [
    { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', properties } } },
  ];
  const names = { kind: 'Crate', plural: 'crates' };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'crates.example.com' },
    spec: { group: 'example.com', scope: 'Cluster', names, versions },
  };
}
const crate = (min, note = 'a') => ({
  apiVersion: 'example.com/v1',
  kind: 'Crate',
  metadata: { name: 'pears' },
  spec: { size: { min, max: 5 }, note },
});
const ordered = 'self.min <= self.max';
const findings = async (objects, options) => (await built(objects, options)).diagnostics;

it('blames the trait that set any of the fields that a rule compares', async () => {
  const patch = {
    type: 'mergePatch',
    target: { kind: 'Crate' },
    properties: { patch: { spec: { size: { min: 9 } } } },
  };
  const policies = [ours('TraitPolicy', 'more', { traits: [patch] })];
  expect(await findings([crd(ordered), crate(1)], { policies })).toEqual([
    expect.stringMatching(
      /^error policies\/all.yaml: .*Crate pears: spec.size breaks a rule of its CRD: self.min <= self.max/,
    ),
  ]);
});

it('lets a published value stay, as a cluster does, unless the build brings the rule', async () => {
  const after = await built([crd(ordered), crate(9)], { validation: 'off' });
  expect(await findings([crd(ordered, 'true'), crate(9, 'b')], { after })).toEqual([expect.stringMatching(/^warning/)]);
  expect(await findings([crd(ordered), crate(8)], { after })).toEqual([expect.stringMatching(/^error/)]);
  expect(await findings([crd(ordered), crate(9)], { after: await built([crd(), crate(9)]) })).toEqual([
    expect.stringMatching(/^error/),
  ]);
});

it.each([
  ['self.min <', /^error .*rule: self.min <: .*does not compile/],
  [
    'self.min.isFine()',
    /^warning .*rule: self.min.isFine\(\): a rule of the CRD crates.example.com is not checked for Crate pears/,
  ],
])('names the line of the rule %s', async (rule, expected) => {
  expect(await findings([crd(rule), crate(1)])).toEqual([expect.stringMatching(expected)]);
});

const selecting = (app, annotations = {}) => {
  const labels = { app };
  return mergeDeep(deployment('web'), {
    metadata: { annotations },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels } } },
  });
};

it.each([
  [
    {},
    [
      expect.stringMatching(
        /^warning templates\/app.yaml: app: b: Deployment default\/web: spec.selector.* cannot be changed/,
      ),
    ],
  ],
  [{ 'kustomize.toolkit.fluxcd.io/force': 'enabled' }, []],
  [{ 'argocd.argoproj.io/sync-options': 'Force=true,Replace=true' }, []],
  [{ 'argocd.argoproj.io/hook': 'PreSync' }, []],
])('warns of a changed immutable field, with the annotations %j', async (annotations, expected) => {
  const after = await built([selecting('a', annotations)]);
  expect(await findings([selecting('b', annotations)], { after })).toEqual(expected);
});

it('judges what a wave holds back, and does not fail on it again once it was accepted', async () => {
  const clusters = ['first', 'later'].map((name) => ours('Cluster', name, {}));
  const waves = [
    { name: 'first', clusters: { names: ['first'] } },
    { name: 'later', clusters: {} },
  ];
  const patch = (min) => ({
    type: 'mergePatch',
    target: { kind: 'Crate' },
    properties: { patch: { spec: { size: { min } } } },
  });
  const build = (min, options) =>
    built([crd(ordered), crate(min)], {
      clusters,
      policies: [
        ours('RolloutPolicy', 'slow', { workloads: {}, waves }),
        ours('TraitPolicy', 'more', { clusters: { names: ['later'] }, traits: [patch(min * 2)] }),
      ],
      ...options,
    });
  const after = await build(1);
  expect((await build(3, { after })).diagnostics).toEqual([expect.stringMatching(/^error .*\(on cluster later\)$/)]);
  const queued = await build(3, { after, validation: 'off' });
  expect((await build(3, { after: queued })).diagnostics).toEqual([
    expect.stringMatching(/^warning .*\(on cluster later\)$/),
  ]);
});

it('finds a fixed field that changes, also to the value that a new object has', async () => {
  const after = await built([crd('self == oldSelf'), crate(1)]);
  const apples = mergeDeep(crate(2), { metadata: { name: 'apples' } });
  expect(await findings([crd('self == oldSelf'), apples, crate(2)], { after })).toEqual([
    expect.stringMatching(/^error .*Crate pears: .*self == oldSelf/),
  ]);
});

it('lets a fixed field change in an object that Flux only creates', async () => {
  const after = await built([crd('self == oldSelf'), crate(1)]);
  const once = mergeDeep(crate(2), {
    metadata: { annotations: { 'kustomize.toolkit.fluxcd.io/ssa': 'IfNotPresent' } },
  });
  expect(await findings([crd('self == oldSelf'), once], { after })).toEqual([]);
});

const clusters = ['one', 'two'].map((name) => ours('Cluster', name, {}));

it('does not apply a rule on a cluster where a trait takes it out of the CRD', async () => {
  const path = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/size/x-kubernetes-validations';
  const properties = { operations: [{ op: 'remove', path }] };
  const traits = [{ type: 'jsonPatch', target: { kind: 'CustomResourceDefinition' }, properties }];
  const policies = [ours('TraitPolicy', 'lax', { clusters: { names: ['two'] }, traits })];
  expect(await findings([crd(ordered), crate(9)], { clusters, policies })).toEqual([
    expect.stringMatching(/^error .*self.max \(on cluster one\)$/),
  ]);
});

it('only warns by a CRD that goes to other clusters', async () => {
  const place = (workload, cluster) =>
    toYaml(ours('PlacementPolicy', workload, { workloads: { names: [workload] }, clusters: { names: [cluster] } }));
  const files = {
    'templates/crds.yaml': toYaml(crd(ordered)),
    'policies/all.yaml': `${place('crds', 'one')}---\n${place('app', 'two')}`,
  };
  expect(await built([crate(9)], { clusters, files })).toMatchObject({
    failed: false,
    remedies: [expect.stringContaining('goes to other clusters')],
  });
});

it('reports a time that is none, which a rule reads', async () => {
  const dated = JSON.parse(
    JSON.stringify(crd("string(self.min) != ''")).replace('"integer"', '"string","format":"date-time"'),
  );
  expect(await findings([dated, crate('soon')])).toEqual([expect.stringMatching(/^error .*spec.size.min /)]);
});

it('lets a published CronJob keep the zone in its schedule, and gives no new one that', async () => {
  const nightly = (schedule, image) => {
    const { template } = deployment('web', { container: { image }, pod: { restartPolicy: 'Never' } }).spec;
    return [
      {
        ...deployment('web'),
        apiVersion: 'batch/v1',
        kind: 'CronJob',
        spec: { schedule, jobTemplate: { spec: { template } } },
      },
    ];
  };
  const after = await built(nightly('CRON_TZ=UTC 0 2 * * *', 'a:1'), { validation: 'off' });
  expect(await findings(nightly('CRON_TZ=UTC 0 2 * * *', 'a:2'), { after })).toEqual([
    expect.stringMatching(/^warning .*time zone/),
  ]);
  expect(await findings(nightly('CRON_TZ=UTC 0 2 * * *', 'a:2'))).toEqual([
    expect.stringMatching(/^error .*time zone/),
  ]);
});
