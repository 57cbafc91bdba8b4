import { describe, expect, it } from 'vitest';
import { cluster, ours, placement, workload } from '../../../support/fleets.js';
import { placed, respec, without } from '../../../support/placement.js';

const edge = (effect, value) => ({ taints: [{ key: 'edge', value, effect }] });

describe('a cluster', () => {
  it.each([
    ['outside the selector', { policy: { clusters: { names: ['a'] } } }, 'does not match names [a]'],
    ['with a NoSchedule taint', { spec: edge('NoSchedule') }, 'has the taint edge:NoSchedule, which is not tolerated'],
    ['with a NoExecute taint', { spec: edge('NoExecute', 'x') }, 'has the taint edge=x:NoExecute'],
    [
      'whose taint has another value',
      { spec: edge('NoExecute', 'x'), policy: { tolerations: [{ key: 'edge', value: 'y' }] } },
      'has the taint',
    ],
    [
      'whose taint has another effect',
      { spec: edge('NoExecute'), policy: { tolerations: [{ key: 'edge', effect: 'NoSchedule' }] } },
      'has the taint',
    ],
    [
      'under a cordon, whatever is tolerated',
      { spec: { unschedulable: true }, policy: { tolerations: [{ operator: 'Exists' }] } },
      'is cordoned',
    ],
    ['without a capability', { requires: { capabilities: ['gpu'] } }, 'lacks the capability gpu, which shop requires'],
    ['without an API', { requires: { apis: ['x.io/v1'] } }, 'does not serve x.io/v1'],
    [
      'that is too old',
      { spec: { kubernetesVersion: '1.30' }, requires: { kubernetesVersion: '>=1.31' } },
      'runs Kubernetes 1.30, not >=1.31',
    ],
    ['of no stated version', { requires: { kubernetesVersion: '>=1.31' } }, 'states no kubernetesVersion'],
  ])('%s is left out, with the reason', (_name, { spec, policy, requires }, reason) => {
    const able = { capabilities: ['gpu'], apis: ['x.io/v1/Thing'], kubernetesVersion: 'v1.31.2-eks-1' };
    const result = placed([
      cluster('a', {}, able),
      cluster('b', {}, spec),
      workload('shop', { requires }),
      placement('p', policy),
    ]);
    expect(result.errors).toEqual([]);
    expect(result.on()).toEqual(['a']);
    expect(result.reasonFor('shop', 'b')).toContain(`policy p: the cluster ${reason}`);
  });

  it.each([
    ['its key', { key: 'edge', operator: 'Exists' }],
    ['its key and value', { key: 'edge', value: 'x' }],
    ['everything', { operator: 'Exists' }],
  ])('with a taint is taken by a policy that tolerates %s', (_name, toleration) => {
    expect(
      placed([cluster('a', {}, edge('NoExecute', 'x')), placement('p', { tolerations: [toleration] })]).on(),
    ).toEqual(['a']);
  });

  it('serves the built-in APIs without saying so', () => {
    expect(placed([cluster('a'), workload('shop', { requires: { apis: ['apps/v1'] } }), placement('p')]).on()).toEqual([
      'a',
    ]);
  });
});

describe.each([
  ['a cordon', { unschedulable: true }],
  ['a NoSchedule taint', edge('NoSchedule')],
])('%s', (_name, closed) => {
  const open = [cluster('a'), cluster('b'), workload('shop'), placement('p')];
  const after = placed(open);
  const fleet = respec(open, 'b', closed);

  it('keeps what runs, and turns a new workload of the same policy away, build after build', () => {
    const first = placed([...fleet, workload('blog')], { after });
    expect([first.on('shop'), first.on('blog')]).toEqual([['a', 'b'], ['a']]);
    expect(placed([...fleet, workload('blog')], { after: first }).files).toEqual(first.files);
  });

  it.each([[{}], [{ pick: { count: 2 } }]])(
    'refuses to drop what runs for a dependency that cannot join it (%j)',
    (spec) => {
      const before = [cluster('a'), cluster('b'), cluster('c'), workload('shop'), placement('p', spec)];
      const first = placed(before);
      const cordoned = respec(before, first.on()[0], { unschedulable: true });
      const needy = [...respec(cordoned, 'shop', { dependsOn: ['db'] }), workload('db')];
      expect(placed(needy, { after: first }).errors).toEqual([
        expect.stringContaining(
          'shop would have to leave a cordoned cluster, because the cordon keeps db from joining it',
        ),
      ]);
    },
  );

  it('keeps what runs when its policy is renamed', () => {
    expect(placed([...without(fleet, 'p'), placement('q')], { after }).on()).toEqual(['a', 'b']);
  });

  it('keeps what runs when another policy takes the cluster over', () => {
    const split = [
      ...respec(fleet, 'p', { clusters: { names: ['a'] } }),
      placement('q', { clusters: { names: ['b'] } }),
    ];
    expect(placed(split, { after }).on()).toEqual(['a', 'b']);
  });

  it('keeps a picked cluster, and warns that a new workload cannot join it', () => {
    const pick = { pick: { count: 2 } };
    const result = placed([...respec(fleet, 'p', pick), workload('blog')], { after: placed(respec(open, 'p', pick)) });
    expect([result.on('shop'), result.on('blog')]).toEqual([['a', 'b'], ['a']]);
    expect(result.warnings).toEqual([expect.stringContaining('so blog cannot join it (on cluster b)')]);
  });
});

it('sends a running workload away from a NoExecute taint', () => {
  const fleet = [cluster('a'), cluster('b'), placement('p')];
  expect(placed(respec(fleet, 'b', edge('NoExecute')), { after: placed(fleet) }).on()).toEqual(['a']);
});

it("does not let one policy's toleration open a cluster to another, one build later", () => {
  const tolerant = placement('q', { tolerations: [{ operator: 'Exists' }] });
  const fleet = [cluster('a'), cluster('b', {}, edge('NoSchedule')), placement('p'), tolerant];
  const first = placed(fleet);
  expect(placed(fleet, { after: first }).files).toEqual(first.files);
});

describe('dependsOn', () => {
  const clusters = ['a', 'b', 'c'].map((name) => cluster(name));
  const only = (name, more) => placement(name, { workloads: { names: [name] }, ...more });

  it('keeps a workload to the clusters of its dependencies, and of theirs', () => {
    const result = placed([
      ...clusters,
      workload('app', { dependsOn: ['db'] }),
      workload('db', { dependsOn: ['disk'] }),
      workload('disk'),
      only('app'),
      only('db'),
      only('disk', { clusters: { names: ['b'] } }),
    ]);
    expect(result.on('app')).toEqual(['b']);
    expect(result.reasonFor('app', 'a')).toBe('policy app: the cluster does not get db, which app depends on');
  });

  it("follows another policy's pick, whichever is named first", () => {
    const pick = { pick: { count: 1 } };
    const result = placed([
      ...clusters,
      workload('app', { dependsOn: ['db'] }),
      workload('db'),
      only('app', pick),
      only('db', pick),
    ]);
    expect(result.on('app')).toHaveLength(1);
    expect(result.on('app')).toEqual(result.on('db'));
  });

  it('lets a pick bring what its workloads depend on, even by way of another policy', () => {
    const result = placed([
      ...clusters,
      workload('app', { dependsOn: ['proxy'] }),
      workload('proxy', { dependsOn: ['db'] }),
      workload('db'),
      placement('p', { workloads: { names: ['app', 'db'] }, pick: { count: 2 } }),
      only('proxy'),
    ]);
    expect(result.errors).toEqual([]);
    expect(result.on('db')).toHaveLength(2);
    expect([result.on('app'), result.on('proxy')]).toEqual([result.on('db'), result.on('db')]);
  });

  it("counts the APIs of a dependency's CRDs as served", () => {
    const fleet = [
      ...clusters,
      workload('app', { dependsOn: ['certs'], requires: { apis: ['x.io/v1'] } }),
      workload('certs'),
      placement('p'),
    ];
    const providedApis = new Map([['certs', new Map(['a', 'b'].map((name) => [name, ['x.io/v1']]))]]);
    expect(placed(fleet, { providedApis }).on('app')).toEqual(['a', 'b']);
  });

  it('refuses picks that wait for each other', () => {
    const { errors } = placed([
      ...clusters,
      ...[workload('w', { dependsOn: ['x'] }), workload('x'), workload('y', { dependsOn: ['z'] }), workload('z')],
      placement('p', { workloads: { names: ['w', 'z'] }, pick: { count: 1 } }),
      placement('q', { workloads: { names: ['x', 'y'] }, pick: { count: 1 } }),
    ]);
    expect(errors).toEqual([expect.stringContaining("each wait for the next one's pick: p -> q -> p")]);
  });
});

describe('policies', () => {
  const clusters = [cluster('a', { env: 'prod' }), cluster('b', { env: 'prod' }), cluster('c', { env: 'dev' })];

  it('add up, and like clusters share one assignment', () => {
    const { placement: result } = placed([
      ...clusters,
      placement('p'),
      placement('q', { clusters: { matchLabels: { env: 'prod' } } }),
    ]);
    const [a, b, c] = result.assignments.get('shop').values();
    expect([a, c].map(({ selections }) => selections.map(({ policy }) => policy))).toEqual([['p', 'q'], ['p']]);
    expect(b).toBe(a);
  });

  it.each([
    [
      'no cluster',
      { clusters: { matchLabels: { env: 'prdo' } } },
      'p.spec.clusters | policy p selects no cluster | Did you mean env: prod?',
    ],
    [
      'no workload',
      { workloads: { names: ['x*'] } },
      'p.spec.workloads | policy p selects no workload | No name matches x*',
    ],
    ['no location', { locations: { names: ['x*'] } }, 'p.spec.locations | policy p selects no location'],
    ['no object', { objects: { kind: 'Deploymnt' } }, 'p.spec.objects | policy p selects no object'],
    ['no cluster to pick', { clusters: [], pick: { count: 2 } }, 'p.spec.clusters | policy p selects no cluster'],
  ])('that select %s are errors, unless they allow it', (_name, spec, error) => {
    expect(placed([...clusters, placement('p', spec)]).errors).toEqual([expect.stringContaining(error)]);
    expect(placed([...clusters, placement('p', { ...spec, allowEmpty: true })]).errors).toEqual([]);
  });

  it.each([
    ['nowhere to go', [ours('PlacementPolicy', 'p', { workloads: {} })], 'p.spec | policy p does not say where'],
    ['a pick of no size', [placement('p', { pick: {} })], 'p.spec.pick | pick does not say how many'],
    ['a pick of two sizes', [placement('p', { pick: { count: 1, onePer: 'env' } })], 'both count and onePer'],
    ['a toleration of nothing', [placement('p', { tolerations: [{}] })], 'tolerations[0] | this toleration has no key'],
    ['Exists with a value', [placement('p', { tolerations: [{ operator: 'Exists', value: 'x' }] })], 'takes no value'],
    [
      'an unknown collector',
      [placement('p', { statusCollectors: ['redy'] }), ours('StatusCollector', 'ready', {})],
      'statusCollectors[0] | there is no StatusCollector named "redy" | Did you mean "ready"?',
    ],
    [
      'a cycle',
      [placement('p'), workload('x', { dependsOn: ['y'] }), workload('y', { dependsOn: ['x'] })],
      'y.spec.dependsOn[0] | dependsOn forms a cycle: x -> y -> x',
    ],
    ['an unknown dependency', [placement('p'), workload('x', { dependsOn: ['y'] })], 'there is no workload named "y"'],
    [
      'a bad range',
      [placement('p'), workload('x', { requires: { kubernetesVersion: 'new' } })],
      '"new" is not a range',
    ],
    [
      'no cluster that is able',
      [placement('p'), workload('x', { requires: { capabilities: ['gpu'] } })],
      'Nearest to eligible:\n  a, b and c: each lacks the capability gpu',
    ],
    [
      'too few replicas',
      [placement('p', { replicas: [{ total: 5, min: 2 }] })],
      'replicas[0].total | policy p cannot divide 5 replicas among 3 clusters with a min of 2 each | Raise the total to 6',
    ],
    [
      'no weight',
      [placement('p', { replicas: [{ total: 5, weights: [{ clusters: {}, weight: 0 }] }] })],
      'every weight is 0',
    ],
  ])('refuse %s', (_name, documents, error) => {
    expect(placed([...clusters, ...documents]).errors).toEqual([expect.stringContaining(error)]);
  });

  it('let the only cluster with a weight be drained', () => {
    const weights = [{ clusters: { names: ['b', 'c'] }, weight: 0 }];
    const fleet = [...clusters, placement('p', { replicas: [{ total: 10, weights }] })];
    const drained = respec(fleet, 'a', { taints: [{ key: 'outage', effect: 'NoExecute' }] });
    const {
      errors,
      warnings,
      placement: result,
    } = placed(drained, { after: placed(drained, { after: placed(fleet) }) });
    expect([errors, warnings]).toEqual([[], [expect.stringContaining('every weight is 0')]]);
    expect([...result.assignments.get('shop').values()].map(({ shares }) => shares[0].replicas)).toEqual([5, 5]);
  });

  it('leave a warning for a workload that goes nowhere', () => {
    const { errors, warnings } = placed([
      ...clusters,
      ...[workload('shop'), workload('idle'), workload('ml', { requires: { capabilities: ['gpu'] } })],
      placement('p', { workloads: { names: ['shop', 'ml'] } }),
    ]);
    expect(errors).toEqual([]);
    expect(warnings).toEqual([
      expect.stringContaining('workload idle goes nowhere: no policy selects it'),
      expect.stringMatching(/workload ml goes nowhere.*lacks the capability gpu/s),
    ]);
  });
});
