import { describe, expect, it } from 'vitest';
import { deployment, ours, yaml } from '../../../../support/fleets.js';
import { applyTraits, itRefuses, object, podOf, use } from '../../../../support/traits.js';

const defining = (...specs) => ({
  files: {
    'policies/defined.yaml': yaml(...specs.map((spec, index) => ours('WorkloadDefinition', `kind-${index}`, spec))),
  },
});
const web = deployment('web');

describe('an Argo Rollout', () => {
  const rollout = { ...web, apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' };
  const options = defining({
    group: 'argoproj.io',
    kind: 'Rollout',
    podTemplatePath: 'spec.template',
    replicasPath: 'spec.replicas',
    selectorPath: 'spec.selector',
  });

  it('takes the traits that a Deployment takes, with the same result', async () => {
    const traits = [
      use('replicas', { count: 4 }),
      use('image', { tag: '2' }),
      use('env', { set: { A: 'b' } }),
      use('resources', { limits: { cpu: 1 } }),
      use('sidecar', { container: { name: 'proxy', image: 'envoy' } }),
      use('mergePatch', {
        patch: { spec: { paused: true, template: { spec: { containers: [{ name: 'web', args: ['-v'] }] } } } },
      }),
      use('labels', { set: { a: 'b' }, pods: true }),
      use('scheduling', { nodeSelector: { a: 'b' } }),
      use('expose'),
      use('disruptionBudget', { maxUnavailable: 1 }),
    ];
    const { 'Rollout/web': custom, ...emitted } = await applyTraits([rollout], traits, options);
    const { 'Deployment/web': builtIn, ...expected } = await applyTraits([web], traits);
    expect([custom.spec, emitted]).toEqual([builtIn.spec, expected]);
  });
  it('has its template replaced by a patch that says so', async () => {
    const template = { spec: { containers: [{ name: 'other', image: 'other' }] } };
    const patch = { spec: { template: { $patch: 'replace', ...template } } };
    expect(
      (await applyTraits([rollout], [use('mergePatch', { patch })], options))['Rollout/web'].spec.template,
    ).toEqual(template);
  });
  it('is autoscaled as itself', async () => {
    const result = await applyTraits([rollout], [use('autoscale', { max: 3 })], options);
    expect(result['HorizontalPodAutoscaler/web'].spec.scaleTargetRef).toEqual({
      apiVersion: rollout.apiVersion,
      kind: 'Rollout',
      name: 'web',
    });
  });
  it('can run as a Deployment', async () => {
    expect(await applyTraits([rollout], [use('controller', { kind: 'Deployment' })], options)).toEqual({
      'Deployment/web': web,
    });
  });
  it('gets no template when it borrows one', async () => {
    const borrower = object(rollout.apiVersion, 'Rollout', 'web', 'spec: {workloadRef: {kind: Deployment, name: web}}');
    const result = await applyTraits(
      [web, borrower],
      [use('env', { set: { A: 'b' } }), use('annotations', { set: { a: 'b' }, pods: true })],
      options,
    );
    expect(result['Rollout/web'].spec).toEqual(borrower.spec);
  });
});

describe('a Knative Service', () => {
  const knative = object(
    'serving.knative.dev/v1',
    'Service',
    'web',
    'spec: {template: {spec: {containers: [{image: "web:1"}]}}}',
  );
  const options = defining({ group: 'serving.knative.dev', kind: 'Service', podTemplatePath: 'spec.template' });

  it('takes image and env in its nameless container', async () => {
    const result = await applyTraits([knative], [use('image', { tag: '2' }), use('env', { set: { A: 'b' } })], options);
    expect(podOf(result['Service/web'])).toEqual({
      containers: [{ image: 'web:2', env: [{ name: 'A', value: 'b' }] }],
    });
  });
  itRefuses([['replicas, which it does not have', [knative], [use('replicas', { count: 2 })], 'no object', options]]);
});

it('finds images outside a pod spec', async () => {
  const task = object('example.com/v1', 'Task', 'a', 'spec: {image: a, steps: [{image: b}, {script: c}]}');
  const options = defining({ group: 'example.com', kind: 'Task', imagePaths: ['spec.image', 'spec.steps[*].image'] });
  const result = await applyTraits([task], [use('image', { registry: 'm.io' })], options);
  expect(result['Task/a'].spec).toEqual({ image: 'm.io/a', steps: [{ image: 'm.io/b' }, { script: 'c' }] });
});

describe('a kind that expands', () => {
  const expands = (kind, ...emit) => ({ group: 'example.com', kind, emit });
  const custom = (kind, spec = undefined) => ({ apiVersion: 'example.com/v1', kind, spec });
  const template = { spec: { containers: [{ name: 'main', image: '${{ object.spec.image }}' }] } };
  const app = expands('App', { apiVersion: 'v1', kind: 'PodTemplate', template });
  const site = expands('Site', custom('App', { image: 'nginx:${{ cluster.labels.env }}' }), {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
  });

  it.each([[[app, site]], [[site, app]]])(
    'is replaced before any trait, through other kinds that expand (%#)',
    async (specs) => {
      const result = await applyTraits(
        [object('example.com/v1', 'Site', 'shop/docs')],
        [use('controller', { kind: 'Deployment' })],
        defining(...specs),
      );
      expect(Object.keys(result)).toEqual(['ServiceAccount/docs', 'Deployment/docs']);
      expect(result['Deployment/docs'].metadata.namespace).toBe('shop');
      expect(podOf(result['Deployment/docs']).containers[0].image).toBe('nginx:prod');
    },
  );

  const failing = (name, specs, text, objects = [web]) => [name, objects, [], text, defining(...specs)];
  const thing = { group: 'example.com', kind: 'Thing' };
  itRefuses([
    failing('an object that lacks a field', [app], 'defined.yaml:15:', [
      object('example.com/v1', 'App', 'a', { spec: {} }),
    ]),
    failing(
      'a cycle',
      [site, expands('App', custom('Site'))],
      'cycle: Site.example.com -> App.example.com -> Site.example.com',
    ),
    failing('one kind twice', [thing, thing], 'also defined at policies/defined.yaml:1'),
    failing(
      'a new layout for a built-in kind',
      [{ group: 'apps', kind: 'Deployment', replicasPath: 'spec.size' }],
      'is built in',
    ),
    failing('a version in the group', [{ ...thing, group: 'example.com/v1' }], 'Leave out the version: example.com.'),
    failing(
      'a wildcard where one field is meant',
      [{ ...thing, podSpecPath: 'spec.pods[*]' }],
      'not the path of one field',
    ),
    failing(
      'a health rule that does not parse',
      [{ ...thing, health: { healthy: 'object.status ==' } }],
      'defined.yaml:9:',
    ),
  ]);
});
