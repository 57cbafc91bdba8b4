import { expect, it } from 'vitest';
import { built, deployment, ours } from '../../../support/admission.js';

const rule = (spec) => ours('Rule', 'ours', { objects: { kind: 'Deployment' }, ...spec });
const twoReplicas = { check: 'object.spec.replicas >= 2', message: 'Two are needed' };
const clusters = ['prod', 'test'].map((env) => ours('Cluster', env, {}, { env }));
const web = deployment('web', { replicas: 1 });
const trait = (type, properties, spec = {}) =>
  ours('TraitPolicy', type.toLowerCase(), { traits: [{ type, properties }], ...spec });
const findings = async (objects, policies, options) => (await built(objects, { policies, ...options })).diagnostics;

it.each([
  [
    'a field of the source',
    [web],
    [rule(twoReplicas)],
    [
      'error templates/app.yaml: replicas: 1: Deployment default/web: spec.replicas breaks Rule ours: Two are needed (on cluster one)',
    ],
  ],
  [
    'a default',
    [deployment('web')],
    [rule(twoReplicas)],
    [expect.stringMatching(/^error templates\/app.yaml: spec:: .* Two are needed/)],
  ],
  [
    'a field that a trait set',
    [deployment('web', { replicas: 3 })],
    [rule(twoReplicas), trait('replicas', { count: 1 })],
    [expect.stringMatching(/^error policies\/all.yaml: - .*spec.replicas breaks/)],
  ],
  ['what a trait put right', [web], [rule(twoReplicas), trait('replicas', { count: 2 })], []],
  [
    'a warning',
    [web],
    [rule({ ...twoReplicas, severity: 'warning' })],
    [expect.stringMatching(/^warning .*Two are needed/)],
  ],
  ['another kind', [web], [rule({ ...twoReplicas, objects: [{ kind: 'StatefulSet' }] })], []],
  ['a kind that it only forbids', [web], [rule({ check: 'false', objects: [{ kind: 'Rollout' }] })], []],
  [
    'a misspelt kind',
    [web],
    [rule({ ...twoReplicas, objects: [{ kind: 'deployments' }] })],
    [expect.stringMatching(/^warning .*Rule ours names the unknown kind deployments/)],
  ],
  [
    'a check with a comment',
    [web],
    [rule({ check: '// For a drain\nobject.spec.replicas > 1' })],
    [expect.stringContaining('ours: object.spec.replicas > 1 is false')],
  ],
  [
    'the workload',
    [web],
    [rule({ check: "workload.name != 'app'" })],
    [expect.stringContaining("it breaks Rule ours: workload.name != 'app' is false")],
  ],
  [
    'a built message',
    [web],
    [rule({ ...twoReplicas, messageExpression: "'only ' + string(object.spec.replicas)" })],
    [expect.stringContaining('ours: only 1 (')],
  ],
  [
    'a field that is missing',
    [web],
    [rule({ check: 'object.spec.paused' })],
    [expect.stringMatching(/^error templates.* spec.paused is not set, which breaks Rule ours/)],
  ],
  [
    'a selector that picks nothing',
    [web],
    [rule({ ...twoReplicas, clusters: { matchLabels: { evn: 'prod' } } })],
    [expect.stringMatching(/^warning .*Rule ours selects no cluster/)],
  ],
])('judges %s', async (_, objects, policies, expected) => expect(await findings(objects, policies)).toEqual(expected));

it('blames the item that fails, and not a trait that changed another field', async () => {
  const containers = [
    { name: 'a', image: 'a:1' },
    { name: 'b', image: 'b:latest' },
    { name: 'c', image: 'c:1' },
  ];
  const objects = [deployment('web', { pod: { containers } })];
  for (const check of [
    "all(c, !c.image.endsWith('latest'))",
    "filter(c, c.image.endsWith('latest')).size() == 0",
    "exists(c, c.name != '' && c.image.endsWith('latest')) == false",
  ]) {
    const policies = [
      rule({ check: `object.spec.template.spec.containers.${check}` }),
      trait('labels', { set: { a: 'b' } }),
    ];
    expect(await findings(objects, policies), check).toEqual([
      expect.stringMatching(/image: "?b:latest.*containers\[1\].image breaks/),
    ]);
  }
});

it('tells clusters apart by a selector, and by what the check reads of them', async () => {
  for (const spec of [
    { ...twoReplicas, clusters: { matchLabels: { env: 'prod' } } },
    { check: `cluster.labels.env != 'prod' || ${twoReplicas.check}` },
  ])
    expect(await findings([web], [rule(spec)], { clusters })).toEqual([
      expect.stringMatching(/replicas: 1: .*\(on cluster prod\)$/),
    ]);
});

it('does not reuse a verdict for a copy that differs in what was read', async () => {
  const policies = [
    trait('env', { set: { WHERE: '${{ cluster.name }}' } }),
    rule({ check: "object.spec.template.spec.containers.all(c, c.env.all(e, e.value != 'test'))" }),
  ];
  expect(await findings([web], policies, { clusters })).toEqual([
    expect.stringMatching(/^error policies.*\(on cluster test\)$/),
  ]);
});

it('reports one violation on 500 clusters once, though each has its own copy and its own message', async () => {
  const many = Array.from({ length: 500 }, (_, index) => ours('Cluster', `c${index}`, {}));
  const policies = [
    trait('env', { set: { WHERE: '${{ cluster.name }}' } }),
    rule({ ...twoReplicas, messageExpression: "'not on ' + cluster.name" }),
  ];
  expect(await findings([web], policies, { clusters: many })).toEqual([
    expect.stringMatching(/replicas: 1: .* and 497 more\)$/),
  ]);
});

it('sees the change itself, and stays an error for what is published', async () => {
  const policies = [rule({ check: 'oldObject == null || object.spec.replicas * 2 >= oldObject.spec.replicas' })];
  const after = await built([deployment('web', { replicas: 10 })], { policies });
  expect(await findings([deployment('web', { replicas: 5 })], policies, { after })).toEqual([]);
  expect(await findings([deployment('web', { replicas: 4 })], policies, { after })).toEqual([
    expect.stringMatching(/^error .*replicas: 4/),
  ]);
  const published = { after: await built([web]), validation: 'off' };
  expect(await findings([web], [rule(twoReplicas)], published)).toEqual([expect.stringMatching(/^error/)]);
});

it.each([
  ['object.spec.replicas >=', 'not valid CEL at character 24'],
  ['objet.spec.replicas > 1', 'unknown variable "objet"'],
  ['object.spec.replicas.isBig()', 'unknown function isBig()'],
  ['object.spec.replicas + 1', 'neither true nor false'],
  ['object.spec.replicas', 'gives int, which is neither true nor false'],
  ["object.spec.replicas > '1'", 'cannot compare int with string'],
  ["cluster.labels.zone == 'a'", 'cluster.labels.zone is not set'],
  ['lists.range(2000).all(a, lists.range(2000).all(b, a + b >= 0)) || true', 'takes more than 200,000 steps'],
])('names the line of the check %s', async (check, cause) => {
  const [only, ...more] = await findings([web], [rule({ check })]);
  expect(only).toMatch(/^error policies\/all.yaml: check: /);
  expect(only).toContain(cause);
  expect(more).toEqual([]);
});

it.each([
  { messageExpression: "'it is ' + string(object.data.password)" },
  { messageExpression: "'%s'.format([object])" },
  { messageExpression: 'object.metadata.annotations.copy' },
  { check: "{'a': true}[object.data.password]" },
  { check: 'object.metadata.labels[object.data.password] == 1' },
  { check: 'object.data.password in object.metadata.labels' },
  { check: 'int(object.data.password) > 0' },
])("never shows a Secret's value, with %j", async (spec) => {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'db', namespace: 'default', annotations: { copy: 'aHVudGVyMg==' } },
    stringData: { password: 'hunter2' },
  };
  const { diagnostics, remedies } = await built([secret], {
    policies: [rule({ objects: {}, check: 'false', ...spec })],
  });
  expect(diagnostics).toEqual([expect.stringMatching(/^error .*Rule ours/)]);
  expect([...diagnostics, ...remedies].join()).not.toMatch(/hunter2|aHVudGVy/);
});

it('gives each cluster the verdict that it would get alone, whatever its copy shares with others', async () => {
  const labelsOf = (index) => ({ a: `a${index % 2}`, b: `b${index % 3}`, n: `${(index % 4) + 1}` });
  const all = Array.from({ length: 12 }, (_, index) => ours('Cluster', `c${index}`, {}, labelsOf(index)));
  const checks = [
    "object.metadata.labels.a == 'a0' || object.metadata.labels.b == 'b1'",
    "object.spec.replicas < 3 || object.spec.template.spec.containers[0].env[0].value != 'c7'",
    "object.spec.template.spec.containers[0].imagePullPolicy == 'Always' || object.spec.replicas == 1",
  ];
  const policies = [
    trait('labels', { set: { a: '${{ cluster.labels.a }}', b: '${{ cluster.labels.b }}' } }),
    trait('replicas', { count: '${{ int(cluster.labels.n) }}' }),
    trait('env', { set: { WHERE: '${{ cluster.name }}' } }),
    trait('image', { tag: "${{ cluster.name.size() == 3 ? 'latest' : '1' }}" }),
    ...checks.map((check, index) => ours('Rule', `r${index}`, { check })),
    ours('Rule', 'picked', { objects: { matchLabels: { b: 'b2' } }, check: 'false' }),
  ];
  const broken = async (some) =>
    (await built([web], { policies, clusters: some })).raw.flatMap(({ message, clusters: names }) =>
      names.map((name) => `${name} ${/Rule \w+/.exec(message)}`),
    );
  const alone = (await Promise.all(all.map((cluster) => broken([cluster])))).flat().sort();
  expect(alone).toHaveLength(16);
  expect((await broken(all)).sort()).toEqual(alone);
});

it.each([
  ["object.metadata.name.startswith('a')", 'startsWith'],
  ['.spec.replicas > 1', 'without a leading dot'],
  ['object.spec.replicas >= oldObject.spec.replicas', 'oldObject == null ||'],
])('says how to mend %s', async (check, remedy) => {
  const result = await built([web], { policies: [rule({ check })] });
  expect(result).toMatchObject({ failed: true, remedies: [expect.stringContaining(remedy)] });
});
