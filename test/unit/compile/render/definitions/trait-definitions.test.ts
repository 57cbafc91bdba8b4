import { describe, expect, it } from 'vitest';
import { planInMemory } from '../../../../support/compile.js';
import { configMap, deployment, ours, service, smallFleet, traitPolicy, yaml } from '../../../../support/fleets.js';
import { applyTraits, itRefuses, podOf, use } from '../../../../support/traits.js';

const web = deployment('web', { namespace: 'shop' });
const appliesTo = { kind: 'Deployment' };
const defining = (specs) => ({
  files: {
    'policies/defined.yaml': yaml(...Object.entries(specs).map(([name, spec]) => ours('TraitDefinition', name, spec))),
  },
});
const note = (data, metadata = undefined) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data });

describe('a TraitDefinition', () => {
  it('applies other traits, with defaults, the object and the cluster in its expressions', async () => {
    const options = defining({
      sized: {
        schema: { properties: { pods: { type: 'integer', default: 2 } } },
        traits: [use('replicas', { count: '${{ properties.pods * 2 }}' })],
      },
      standard: {
        appliesTo,
        traits: [use('sized'), use('env', { set: { ID: '${{ object.metadata.name }}-${{ cluster.labels.region }}' } })],
      },
    });
    const result = await applyTraits([web, service('web')], [use('standard')], options);
    expect(result['Deployment/web'].spec.replicas).toBe(4);
    expect(podOf(result['Deployment/web']).containers[0].env).toEqual([{ name: 'ID', value: 'web-eu' }]);
  });

  it.each([[undefined], [{ kind: 'Service' }]])(
    'routes to the Service that it exposed, with the target %j',
    async (target) => {
      const options = defining({
        public: {
          appliesTo,
          traits: [use('expose'), use('route', { host: '${{ object.metadata.name }}.example.com' }, target)],
        },
      });
      const result = await applyTraits([web, deployment('api')], [use('public')], options);
      expect(['web', 'api'].map((name) => result[`Ingress/${name}`].spec.rules[0].host)).toEqual([
        'web.example.com',
        'api.example.com',
      ]);
    },
  );

  it('can apply placementInfo', async () => {
    const result = await applyTraits(
      [web],
      [use('located')],
      defining({ located: { traits: [use('placementInfo')] } }),
    );
    expect(result['ConfigMap/shop-placement'].data.name).toBe('eu-1');
  });

  it("emits objects that follow their owner and keep later traits' changes", async () => {
    const scaler = {
      apiVersion: 'example.com/v1',
      kind: 'Scaler',
      metadata: { name: '${{ object.metadata.name }}-scaler' },
      spec: { target: { mode: 'Auto' }, about: ['${{ object.kind }}'] },
    };
    const options = defining({ scaler: { appliesTo, emit: [scaler], workloadRefPath: 'spec.target' } });
    const later = [
      use('mergePatch', { patch: { spec: { target: { mode: 'Slow' } } } }, { kind: 'Scaler' }),
      use('controller', { kind: 'StatefulSet' }),
      use('mergePatch', { patch: { metadata: { name: 'store', namespace: 'moved' } } }, { kind: 'StatefulSet' }),
    ];
    expect((await applyTraits([web], [use('scaler'), ...later], options))['Scaler/store-scaler']).toEqual({
      ...scaler,
      metadata: { name: 'store-scaler', namespace: 'moved' },
      spec: {
        target: { mode: 'Slow', apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'store' },
        about: ['StatefulSet'],
      },
    });
  });

  it.each([
    [[], []],
    [
      ['a', 'b'],
      ['ConfigMap/a', 'ConfigMap/b'],
    ],
  ])('emits what one expression gives for %j', async (names, emitted) => {
    const emit = [
      '${{ properties.names.map(n, {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": n}}) }}',
      '${{ null }}',
    ];
    const options = defining({ many: { appliesTo, schema: { properties: { names: { type: 'array' } } }, emit } });
    expect(Object.keys(await applyTraits([web], [use('many', { names })], options))).toEqual([
      ...emitted,
      'Deployment/web',
    ]);
  });

  it('emits once what does not depend on the object', async () => {
    const result = await applyTraits(
      [web, service('web', { namespace: 'shop' })],
      [use('noted')],
      defining({ noted: { emit: [note({}, { name: 'note' })] } }),
    );
    expect(result['ConfigMap/note'].metadata.namespace).toBe('shop');
  });

  it('is rendered once for clusters that agree on what it reads', async () => {
    const { files } = defining({
      inner: { emit: [note({ env: '${{ cluster.labels.env }}' })] },
      outer: { appliesTo, traits: [use('inner')] },
    });
    const fleet = smallFleet({ ...files, 'policies/use.yaml': yaml(traitPolicy('use', { traits: [use('outer')] })) });
    const bundles = (await planInMemory(fleet)).wanted.get('shop');
    expect(bundles.get('eu-1')).toBe(bundles.get('us-1'));
    expect(bundles.get('dev-1').objects[0].object.data).toEqual({ env: 'dev' });
  });

  const chain = (length, width) =>
    Object.fromEntries(
      Array.from({ length }, (_, index) => [
        index === 0 ? 'it' : `t${index}`,
        { traits: Array(width).fill(use(index + 1 < length ? `t${index + 1}` : 'keep')) },
      ]),
    );
  const failing = (name, specs, text, properties = undefined) => [
    name,
    [web],
    [use('it', properties)],
    text,
    defining(specs),
  ];
  const sized = { schema: { properties: { size: {} } } };
  itRefuses([
    failing(
      'a cycle',
      { it: { traits: [use('other')] }, other: { traits: [use('it')] } },
      'defined.yaml:15: definitions form a cycle: it -> other -> it',
    ),
    failing('deep nesting', chain(18, 1), 'nested more than 16 deep'),
    failing('nesting that multiplies', chain(12, 4), 'more than 1000 others'),
    failing("a built-in trait's name", { it: {}, env: {} }, 'already is a trait named "env"'),
    failing(
      'an unknown trait',
      { it: { traits: [use('replica')] } },
      'defined.yaml:7: there is no trait "replica" Did you mean "replicas"?',
    ),
    failing('an unknown rival', { it: { conflictsWith: ['nope'] } }, 'there is no trait "nope"'),
    failing('a bad schema', { it: { schema: { properties: { a: { type: 'int' } } } } }, 'defined.yaml:9: the schema'),
    failing('a schema that is no map', { it: { schema: { type: 'string' } } }, 'always a map'),
    failing('an example that does not fit', { it: { ...sized, example: { sise: 1 } } }, 'the example'),
    failing('an unknown property', { it: sized }, 'Did you mean "size"?', { sise: 1 }),
    failing(
      'an expression over an unknown property',
      { it: { ...sized, emit: [note({ a: '${{ properties.sise }}' })] } },
      'Did you mean "size"?',
    ),
    failing(
      'a wrong constant in a part',
      { it: { traits: [use('replicas', { count: 'two' })] } },
      'defined.yaml:9: trait replicas',
    ),
    failing(
      'a wrong result in a part',
      { it: { traits: [use('replicas', { count: '${{ cluster.name }}' })] } },
      'defined.yaml:9: trait it (policies/traits.yaml:7)',
    ),
    failing(
      'a missing key',
      { it: { emit: [note({ a: '${{ cluster.labels.zone }}' })] } },
      'defined.yaml:10: trait it (policies/traits.yaml:7)',
    ),
    failing('an entry that is no object', { it: { emit: [{ kind: 'A' }] } }, 'not a Kubernetes object'),
    failing('an expression that gives no object', { it: { emit: ['${{ cluster.name }}'] } }, 'not a Kubernetes object'),
    failing('a bad path', { it: { emit: [note({})], workloadRefPath: '.spec.ref' } }, 'not the path of one field'),
    failing('a path with nothing to put it in', { it: { workloadRefPath: 'spec.ref' } }, 'nothing is emitted'),
    [
      'a rival on one object',
      [web],
      [use('keep'), use('it')],
      'conflicts with trait keep',
      defining({ it: { conflictsWith: ['keep'] } }),
    ],
    [
      'a part that conflicts',
      [web],
      [use('it'), use('replicas', { count: 1 })],
      'conflicts with trait autoscale',
      defining({ it: { traits: [use('autoscale', { max: 2 })] } }),
    ],
  ]);
});

describe('a coded trait', () => {
  const shout = {
    type: 'shout',
    description: 'Shouts.',
    schema: { type: 'object' },
    apply: (object) => ({ ...object, data: { key: object.data.key.toUpperCase() } }),
  };
  it('can be applied by a definition', async () => {
    const result = await applyTraits([configMap('a')], [use('loud')], {
      ...defining({ loud: { traits: [use('shout')] } }),
      coded: [shout],
    });
    expect(result['ConfigMap/a'].data).toEqual({ key: 'VALUE' });
  });
  itRefuses([
    ['a name that is taken', [web], [], 'a second trait named "env"', { coded: [{ ...shout, type: 'env' }] }],
    ['a bad schema', [web], [use('shout')], '<trait shout>', { coded: [{ ...shout, schema: { type: 'map' } }] }],
  ]);
});
