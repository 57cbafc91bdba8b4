import { describe, expect, it } from 'vitest';
import { built, errorsOf } from '../../../support/builds.js';
import { configMap, deployment, placement, smallFleet, traitPolicy, workload, yaml } from '../../../support/fleets.js';
import { makeFolder } from '../../../support/folders.js';

const policies = (specs) => ({
  'policies/traits.yaml': yaml(...Object.entries(specs).map(([name, spec]) => traitPolicy(name, spec))),
});
const use = (type, properties, more = {}) => ({ type, properties, ...more });
const env = (set) => use('env', { set });
const replicas = (count) => use('replicas', { count });
const patch = (...operations) => use('jsonPatch', { operations }, { target: { kind: 'Deployment' } });
const container = (objects) => objects['Deployment/web'].spec.template.spec.containers[0];
const errorsWith = (more) => errorsOf(makeFolder(smallFleet(more)));

describe('order', () => {
  it("is the workload's own traits, then priority, then name, then the list", async () => {
    const { objects } = await built({
      'templates/shop/workload.yaml': yaml(workload('shop', { traits: [env({ OWN: '1' })] })),
      ...policies({
        a: { priority: 5, traits: [env({ A: '1' })] },
        c: { traits: [env({ C2: '1' }), env({ C1: '1' })] },
        b: { traits: [env({ B: '1' })] },
      }),
    });
    expect(container(objects('eu-1')).env.map(({ name }) => name)).toEqual(['OWN', 'B', 'C2', 'C1', 'A']);
  });

  it("keeps one cluster's values from another", async () => {
    const { objects } = await built(
      policies({
        a: { traits: [env({ NAME: '${{ cluster.name }}' })] },
        b: { clusters: { matchLabels: { env: 'prod' } }, traits: [replicas(3)] },
      }),
    );
    const seen = ['dev-1', 'eu-1', 'us-1'].map((name) => [
      container(objects(name)).env[0].value,
      objects(name)['Deployment/web'].spec.replicas,
    ]);
    expect(seen).toEqual([
      ['dev-1', 1],
      ['eu-1', 3],
      ['us-1', 3],
    ]);
  });
});

describe('two policies of equal priority', () => {
  const args = '/spec/template/spec/containers/0/args';

  it.each([
    ['set one field differently', replicas(2), replicas(3), 'spec.replicas'],
    ['differ, though the first changes nothing', replicas(1), replicas(3), 'spec.replicas'],
    ['differ, though the second restores the source', replicas(3), replicas(1), 'spec.replicas'],
    [
      'differ through different traits',
      replicas(2),
      patch({ op: 'replace', path: '/spec/replicas', value: 3 }),
      'spec.replicas',
    ],
    ['set one variable differently', env({ A: '1', B: '1' }), env({ B: '2' }), 'env[1].value'],
    ['set and unset one variable', env({ A: '1' }), use('env', { unset: ['A'] }), 'env'],
    [
      'give different tags',
      use('image', { tag: '2' }),
      use('image', { tag: '3', registry: 'mirror.example' }),
      'image',
    ],
    [
      'emit one object differently',
      use('autoscale', { min: 1, max: 3, cpu: 50 }),
      use('autoscale', { min: 1, max: 5, cpu: 50 }),
      'HorizontalPodAutoscaler',
    ],
  ])('are an error when they %s', async (_name, first, second, field) => {
    const [error, ...others] = await errorsWith(policies({ a: { traits: [first] }, b: { traits: [second] } }));
    expect(error).toMatch(/TraitPolicies a \(policies\/traits.yaml:7\) and b \(policies\/traits.yaml:\d+\)/);
    expect(error).toContain(field);
    expect(others).toEqual([]);
  });

  it.each([
    ['agree', [env({ A: '1' })], [env({ A: '1' })], { env: [{ name: 'A', value: '1' }] }],
    ['set different variables', [env({ A: '1' })], [env({ B: '2' })], { env: [{ name: 'A' }, { name: 'B' }] }],
    [
      'set different parts of an image',
      [use('image', { tag: '2' })],
      [use('image', { registry: 'mirror.example' })],
      { image: 'mirror.example/web:2' },
    ],
    [
      'append to one list',
      [patch({ op: 'add', path: `${args}/-`, value: 'a' })],
      [patch({ op: 'add', path: `${args}/-`, value: 'b' })],
      { args: ['a', 'b'] },
    ],
  ])('both apply when they %s', async (_name, first, second, expected) => {
    const base = { priority: -1, traits: [patch({ op: 'add', path: args, value: [] })] };
    const { objects } = await built(policies({ base, a: { traits: first }, b: { traits: second } }));
    expect(container(objects('eu-1'))).toMatchObject(expected);
  });

  it('give way to a higher one, which replaces what they emitted', async () => {
    const autoscale = (max) => ({ traits: [use('autoscale', { min: 1, max, cpu: 50 })] });
    const { objects } = await built(
      policies({ a: autoscale(3), b: { ...autoscale(9), priority: 1, clusters: { names: ['eu-1'] } } }),
    );
    expect(['eu-1', 'us-1'].map((name) => objects(name)['HorizontalPodAutoscaler/web'].spec.maxReplicas)).toEqual([
      9, 3,
    ]);
  });
});

describe('a trait is refused', () => {
  it.each([
    ['when its type is unknown', { traits: [use('replica', { count: 1 })] }, /:7: unknown trait "replica".*"replicas"/],
    ['when a property is wrong', { traits: [use('replicas', { count: 'three' })] }, /:9: .*count/],
    [
      'when it matches nothing',
      { traits: [{ ...replicas(2), target: { name: 'wbe' } }] },
      /:7: trait replicas matches no object/,
    ],
    [
      'when its policy reaches no cluster',
      { clusters: { matchLabels: { env: 'prdo' } }, traits: [replicas(2)] },
      /selects no cluster.*prod/,
    ],
    [
      'when it conflicts with another',
      { traits: [replicas(2), use('autoscale', { min: 1, max: 2, cpu: 50 })] },
      /conflicts with trait replicas \(policies\/traits.yaml:7\)/,
    ],
    [
      'at its own line when it breaks the schema',
      { traits: [patch({ op: 'add', path: '/spec/replicaz', value: 1 })] },
      /^policies\/traits.yaml:7: Deployment shop\/web: spec.replicaz/,
    ],
    [
      'when it takes the name away',
      { traits: [patch({ op: 'remove', path: '/metadata/name' })] },
      /^policies\/traits.yaml:\d+: trait jsonPatch/,
    ],
    ['with a parameter that nobody declares', { parameters: { tag: '1' } }, /declares the parameter "tag"/],
  ])('%s', async (_name, spec, error) => {
    expect(await errorsWith(policies({ t: spec }))).toEqual([expect.stringMatching(error)]);
  });

  it('when it needs a target to choose among several', async () => {
    const errors = await errorsWith({
      'templates/shop/b.yaml': yaml(deployment('api')),
      ...policies({ t: { traits: [replicas(2)] } }),
    });
    expect(errors).toEqual([
      expect.stringMatching(/suits several objects: Deployment shop\/api and Deployment shop\/web/),
    ]);
  });

  it('but not when it is optional, or matches in some workload', async () => {
    const { objects } = await built({
      'templates/notes.yaml': yaml(configMap('notes')),
      ...policies({ t: { traits: [replicas(2), { ...replicas(5), target: { name: 'none' }, optional: true }] } }),
    });
    expect(objects('eu-1')['Deployment/web'].spec.replicas).toBe(2);
  });
});

describe('parameters', () => {
  const declared = (...parameters) => ({
    'templates/shop/workload.yaml': yaml(
      workload('shop', { parameters, traits: [use('image', { tag: '${{ parameters.tag }}' })] }),
    ),
  });
  const size = { name: 'size', default: 2, fieldPaths: ['spec.replicas'] };

  it('reach field paths and expressions, by priority over the default', async () => {
    const { objects } = await built({
      ...declared(size, { name: 'tag', default: 12345678 }),
      ...policies({
        a: { priority: 1, clusters: { names: ['eu-1'] }, parameters: { size: 9 } },
        b: { clusters: { matchLabels: { env: 'prod' } }, parameters: { size: 5 } },
      }),
    });
    expect(['dev-1', 'eu-1', 'us-1'].map((name) => objects(name)['Deployment/web'].spec.replicas)).toEqual([2, 9, 5]);
    expect(container(objects('eu-1')).image).toBe('example.com/web:12345678');
  });

  it.each([
    [
      'a required one without a value',
      [{ name: 'tag', required: true }],
      { a: { clusters: { names: ['eu-1'] }, parameters: { tag: '1' } } },
      /workload.yaml:7: .*"tag" has no value \(on clusters dev-1 and us-1\)/,
    ],
    [
      'two values at one priority',
      [{ name: 'tag' }],
      { a: { parameters: { tag: '1' } }, b: { parameters: { tag: '2' } } },
      /TraitPolicies a \(.*:7\) and b \(.*:15\)/,
    ],
    [
      'a path past the end of a list',
      [{ name: 'tag', default: '1', target: { kind: 'Service' }, fieldPaths: ['spec.ports[4].name'] }],
      {},
      /no place for spec.ports\[4\].name/,
    ],
  ])('%s is an error', async (_name, parameters, specs, error) => {
    expect(await errorsWith({ ...declared(...parameters), ...policies(specs) })).toEqual([
      expect.stringMatching(error),
    ]);
  });
});

describe('placement', () => {
  it('gives an object, once, to the union of the policies that select it', async () => {
    const { objects } = await built({
      'policies/everywhere.yaml': yaml(
        placement('services', { objects: [{ kind: 'Service' }] }),
        placement('prod', { clusters: { matchLabels: { env: 'prod' } } }),
      ),
    });
    expect(Object.keys(objects('dev-1'))).toEqual(['Service/web']);
    expect(Object.keys(objects('eu-1'))).toEqual(['Service/web', 'Deployment/web']);
  });
});

describe('a coded trait', () => {
  it('is applied once for clusters that are alike', async () => {
    let calls = 0;
    const stamp = {
      type: 'stamp',
      description: 'Stamps.',
      schema: { type: 'object' },
      suits: (object) => object.kind === 'Service',
      apply(object, { text }) {
        calls++;
        return { ...object, metadata: { ...object.metadata, annotations: { stamp: text } } };
      },
    };
    const { objects } = await built(
      policies({ t: { traits: [use('stamp', { text: '${{ cluster.labels.env }}' })] } }),
      { traits: [stamp] },
    );
    expect(objects('us-1')['Service/web'].metadata.annotations.stamp).toBe('prod');
    expect(calls).toBe(2);
  });
});

describe('validation', () => {
  const faulty = { 'templates/shop/web.yaml': yaml(deployment('web')).replace('replicas', 'replicaz') };
  const widget = (name, spec) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name }, spec });
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Cluster',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: {
            openAPIV3Schema: {
              type: 'object',
              properties: { spec: { type: 'object', properties: { size: { type: 'integer' } } } },
            },
          },
        },
      ],
    },
  };
  const warningsOf = async (more) => (await built(more)).result.diagnostics.map(({ message }) => message);

  it('can be lowered to a warning, or turned off', async () => {
    expect(await warningsOf({ ...faulty, 'fanfold.yaml': 'validation: warn' })).toEqual([
      expect.stringContaining('replicaz'),
    ]);
    expect(await warningsOf({ ...faulty, 'fanfold.yaml': 'validation: "off"' })).toEqual([]);
  });

  it('warns once of a kind with no schema, and once of a version with none', async () => {
    const old = (name) =>
      `apiVersion: fanfold.dev/v1\nkind: Cluster\nmetadata: {name: ${name}}\nspec: {kubernetesVersion: "1.28"}\n`;
    expect(
      await warningsOf({
        'templates/shop/w.yaml': yaml(widget('a', {}), widget('b', {})),
        'clusters/old.yaml': `${old('a')}---\n${old('b')}`,
      }),
    ).toEqual([
      expect.stringMatching(/Kubernetes 1.28, so it validates against 1.31 \(on clusters a and b\)/),
      expect.stringContaining('no schema for example.com/v1 Widget'),
    ]);
  });

  it("uses another workload's CRD, for the scope too", async () => {
    const more = (size) => ({ 'templates/crds.yaml': yaml(crd), 'templates/shop/w.yaml': yaml(widget('a', { size })) });
    expect((await built(more(1))).objects('eu-1')['Widget/a'].metadata.namespace).toBeUndefined();
    expect(await errorsWith(more('big'))).toEqual([
      expect.stringMatching(/^templates\/shop\/w.yaml:6: Widget a: spec.size/),
    ]);
  });
});
