import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { errorsOf, objectsIn } from '../../../support/builds.js';
import { configMap, ours, traitPolicy, workload, yaml } from '../../../support/fleets.js';
import { drive, inEnv, inventory, release, threeWaves, waves } from '../../../support/rollouts.js';

const STATE = 'rendered/.fanfold/rollouts/shop.yaml';
const HELD = 'rendered/us-1/shop/manifests.yaml';
const sealed = (value) => ({
  'templates/shop/token.yaml': `# kept as it is\n${yaml({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'token', namespace: 'shop' },
    stringData: { token: `ENC[AES256_GCM,data:${value},iv:aa,tag:bb,type:str]` },
    sops: { mac: 'ENC[AES256_GCM,data:cc,iv:aa,tag:bb,type:str]', version: '3.9.0' },
  })}`,
});
const namespace = (labels, name = 'shop') => yaml({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
const inNamespace = (name) => ({ 'templates/shop/workload.yaml': yaml(workload('shop', { namespace: name })) });
const neighbour = (labels) => ({
  'templates/tools/all.yaml': `${namespace(labels)}---\n${yaml(configMap('tools', {}, { namespace: 'shop' }))}`,
});

describe('holding', () => {
  it('renders an update for the first wave, and says what waits', async () => {
    const fleet = await drive();
    expect((await fleet.build(release('2'))).held).toEqual([
      { workload: 'shop', wave: 'canary', clusters: ['eu-1'] },
      { workload: 'shop', wave: 'prod', clusters: ['us-1'] },
    ]);
    expect(fleet.tags()).toEqual({ 'dev-1': '2', 'eu-1': '1.0', 'us-1': '1.0' });
  });

  it.each([
    ['a new image', {}, release('2')],
    ['a new object', {}, { 'templates/shop/more.yaml': yaml(configMap('more')) }],
    ['a removed object', { 'templates/shop/more.yaml': yaml(configMap('more')) }, { 'templates/shop/more.yaml': null }],
    [
      'text that looks like YAML',
      { 'templates/shop/more.yaml': yaml(configMap('more', { a: '# x\n---\nb: 1\n\n\n' })) },
      release('2'),
    ],
    ['a changed SOPS file', sealed('one'), sealed('two')],
    ['a removed SOPS file', sealed('one'), { 'templates/shop/token.yaml': null }],
    ['a new SOPS file', {}, sealed('one')],
    ['a label on the Namespace alone', {}, { 'templates/shop/namespace.yaml': namespace({ mesh: 'on' }) }],
    [
      'a label taken off the Namespace',
      { 'templates/shop/namespace.yaml': namespace({ mesh: 'on' }) },
      { 'templates/shop/namespace.yaml': namespace({}) },
    ],
    ['a move to another Namespace', {}, inNamespace('store')],
    ['a move out of a shared Namespace', neighbour({ team: 'a' }), inNamespace('store')],
    [
      'a label on a shared Namespace',
      neighbour({ team: 'a' }),
      { 'templates/shop/namespace.yaml': namespace({ mesh: 'on' }) },
    ],
  ])('keeps every byte of a later wave through %s', async (_name, start, change) => {
    // The policy is there already, or comes with the change.
    for (const [first, second] of [
      [waves(), {}],
      [{}, waves()],
    ]) {
      const fleet = await drive({ ...start, ...first });
      const [dev, held] = [fleet.filesOf('dev-1'), fleet.filesOf('us-1')];
      await fleet.build({ ...change, ...second });
      expect(fleet.filesOf('dev-1')).not.toEqual(dev);
      expect(fleet.filesOf('us-1')).toEqual(held);

      await fleet.promote(0, { force: true });
      await fleet.promote(0, { force: true });
      expect(fleet.filesOf('us-1')).toEqual((await drive({ ...start, ...change })).filesOf('us-1'));
    }
  });

  it('has Flux decrypt a SOPS file for as long as it is held', async () => {
    const fleet = await drive({ ...waves(), ...sealed('one'), 'fanfold.yaml': 'output: {flux: {source: fleet}}\n' });
    const before = fleet.filesOf('us-1');
    await fleet.build({ 'templates/shop/token.yaml': null });
    expect(fleet.filesOf('us-1')).toEqual(before);
    expect(fleet.text('rendered/dev-1/_flux/manifests.yaml')).not.toContain('decryption');
  });

  it('lets another workload change a Namespace that a held one uses', async () => {
    const fleet = await drive({ ...waves(), ...neighbour({ team: 'a' }) });
    await fleet.build({ 'templates/shop/namespace.yaml': namespace({ mesh: 'on' }), ...neighbour({ team: 'b' }) });
    const { labels } = objectsIn(fleet.root, 'us-1', '_namespaces')['Namespace/shop'].metadata;
    expect(labels).toEqual({ team: 'b', 'fanfold.dev/workload': 'tools' });
  });

  it('gives a newcomer an older release although it disagrees with a neighbour on their Namespace', async () => {
    const both = (team) => ({ 'templates/shop/namespace.yaml': namespace({ team }), ...neighbour({ team }) });
    const fleet = await drive({ ...waves(), ...both('a') });
    await fleet.build({ ...both('b'), ...release('2') });
    await fleet.build(inventory({ 'dev-1': 'dev', 'eu-1': 'prod', 'us-1': 'prod', 'us-2': 'prod' }));
    const { labels } = objectsIn(fleet.root, 'us-2', '_namespaces')['Namespace/shop'].metadata;
    expect([labels.team, fleet.tags()['us-2']]).toEqual(['b', '1.0']);
  });

  it('holds a workload that is nothing but a Namespace', async () => {
    const only = (labels) => ({ 'templates/spaces.yaml': namespace(labels, 'space') });
    const fleet = await drive({ ...only({ a: '1' }), ...waves(threeWaves, { names: ['spaces'] }) });
    const held = fleet.filesOf('us-1');
    expect((await fleet.build(only({ a: '2' }))).held).toHaveLength(2);
    expect(fleet.filesOf('us-1')).toEqual(held);
  });

  it('holds nothing when a policy is added, and warns when one that held something is removed', async () => {
    const fleet = await drive(neighbour({ team: 'a' }));
    expect((await fleet.build(waves())).held).toEqual([]);
    await fleet.build(release('2'));
    const { diagnostics } = await fleet.build({ 'policies/rollout.yaml': null });
    expect(diagnostics.map(({ message }) => message)).toEqual([
      expect.stringContaining('reaches eu-1 and us-1 at once'),
    ]);
    expect(fleet.tags()).toEqual({ 'dev-1': '2', 'eu-1': '2', 'us-1': '2' });
    expect(Object.keys(fleet.output()).filter((path) => path.includes('rollouts'))).toEqual([]);
  });

  it('goes on holding when the policy is renamed', async () => {
    const fleet = await drive();
    await fleet.build(release('2'));
    await fleet.build({
      'policies/rollout.yaml': yaml(ours('RolloutPolicy', 'other', { workloads: {}, waves: threeWaves })),
    });
    expect(fleet.tags()).toEqual({ 'dev-1': '2', 'eu-1': '1.0', 'us-1': '1.0' });
  });

  it('sends a revert everywhere at once, however many changes came between', async () => {
    const fleet = await drive();
    const files = () => ['dev-1', 'eu-1', 'us-1'].map(fleet.filesOf);
    const start = files();
    for (const tag of ['2', '3']) {
      await fleet.build(release(tag));
      await fleet.promote(0, { force: true });
    }
    await fleet.build(release('2'));
    expect(fleet.tags()).toEqual({ 'dev-1': '2', 'eu-1': '3', 'us-1': '1.0' });
    await fleet.build(release('1.0'));
    expect(files()).toEqual(start);
  });

  it('sends a revert through the waves once all of them have agreed on the newer revision', async () => {
    const fleet = await drive(waves([threeWaves[0]]));
    await fleet.build(release('2'));
    expect((await fleet.promote(0, { force: true })).opened).toEqual(['rest']);
    await fleet.build(release('1.0'));
    expect(fleet.tags()).toEqual({ 'dev-1': '1.0', 'eu-1': '2', 'us-1': '2' });
  });

  it('lets clusters join, leave and change wave in mid-rollout', async () => {
    const envs = { 'dev-1': 'dev', 'eu-1': 'prod', 'us-1': 'prod', 'us-2': 'prod' };
    const fleet = await drive({ ...waves(), ...inventory(envs) });
    await fleet.build(release('2'));
    await fleet.build(inventory({ 'dev-1': 'prod', 'eu-1': 'prod', 'us-1': 'dev', 'us-3': 'prod' }), {
      approve: ['all'],
    });
    expect(fleet.tags()).toEqual({ 'dev-1': '2', 'eu-1': '1.0', 'us-1': '2', 'us-3': '1.0' });
    expect(fleet.text(STATE)).not.toContain('us-2');
  });

  it('skips an empty first wave, but never opens a manual one', async () => {
    const placed = {
      'policies/everywhere.yaml': yaml(ours('PlacementPolicy', 'prod', { workloads: {}, clusters: inEnv('prod') })),
    };
    const fleet = await drive({ ...waves(), ...placed });
    await fleet.build(release('2'));
    expect(fleet.tags()).toEqual({ 'eu-1': '2', 'us-1': '1.0' });
    await fleet.build({
      ...release('3'),
      ...waves(threeWaves.map((wave) => ({ ...wave, manual: wave.name === 'canary' }))),
    });
    expect(fleet.tags()).toEqual({ 'eu-1': '2', 'us-1': '1.0' });
  });

  it('validates what is held in the form that it will take', async () => {
    const fleet = await drive();
    const patch = {
      type: 'mergePatch',
      target: { kind: 'Deployment' },
      properties: { patch: { spec: { replicaz: 1 } } },
    };
    fleet.edit({ 'policies/late.yaml': yaml(traitPolicy('late', { clusters: { names: ['us-1'] }, traits: [patch] })) });
    expect(await errorsOf(fleet.root)).toEqual([expect.stringContaining('replicaz')]);
  });

  it('refuses an object that another workload takes while the old copy is held', async () => {
    const moved = yaml(configMap('moved', {}, { namespace: 'shop' }));
    const fleet = await drive({ ...waves(), 'templates/shop/moved.yaml': moved });
    fleet.edit({ 'templates/shop/moved.yaml': null, 'templates/tools.yaml': moved });
    expect(await errorsOf(fleet.root)).toEqual([
      expect.stringMatching(/ConfigMap shop\/moved.*eu-1 and us-1.*two steps/),
    ]);
  });

  it('asks the guard when the wave that removes something opens', async () => {
    const claim = {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    };
    const fleet = await drive({ ...waves(), 'templates/shop/data.yaml': yaml(claim) });
    const first = await fleet.build({ 'templates/shop/data.yaml': null });
    expect(first.removals.map(({ cluster }) => cluster)).toEqual(['dev-1']);
    await fleet.build({}, { approve: [first.approval] });
    const before = fleet.output();
    const second = await fleet.promote(0, { force: true });
    expect(second).toMatchObject({ outcome: 'needsApproval', removals: [{ cluster: 'eu-1' }] });
    expect(fleet.output()).toEqual(before);
    expect((await fleet.promote(0, { force: true, approve: [second.approval] })).outcome).toBe('written');
  });
});

describe('held files and state', () => {
  const replacing = (path, from, to) => (fleet) => ({ [path]: fleet.text(path).replace(from, to) });
  const EDITED = /a rollout holds the files in rendered\/us-1\/.*edited or removed.*git checkout/;

  it.each([
    ['an edited file', replacing(HELD, 'replicas: 1', 'replicas: 5'), EDITED],
    ['a deleted file', () => ({ [HELD]: null }), EDITED],
    ['a deleted folder', () => ({ 'rendered/us-1/shop': null }), EDITED],
    ["the first wave's file", (fleet) => ({ [HELD]: fleet.text('rendered/dev-1/shop/manifests.yaml') }), EDITED],
    ['an edited SOPS file', replacing('rendered/us-1/shop/token.yaml', 'one', 'two'), EDITED],
    ['deleted state', () => ({ 'rendered/.fanfold/rollouts': null }), /rollouts\/shop.yaml:1: .*is missing/],
    [
      'state that is cut short',
      (fleet) => ({ [STATE]: fleet.text(STATE).slice(0, 200) }),
      /shop.yaml:1: .*cannot be read/,
    ],
    ['state with a bad soak', replacing(STATE, '30m', 'long'), /cannot be read/],
    ['state with a merge conflict', replacing(STATE, 'published:', '<<<<<<< ours\npublished:'), /merge conflict/],
  ])('refuses %s', async (_name, damage, expected) => {
    const fleet = await drive({ ...waves(), ...sealed('one') });
    await fleet.build({ ...release('2'), 'templates/shop/namespace.yaml': namespace({ mesh: 'on' }) });
    fleet.edit(damage(fleet));
    expect(await errorsOf(fleet.root)).toEqual([expect.stringMatching(expected)]);
    expect(await fleet.refusal(0, { force: true })).toHaveLength(1);
  });

  it('restores an edited Namespace from its release, and refuses one from before releases were tracked', async () => {
    const edit = replacing('rendered/us-1/_namespaces/manifests.yaml', 'name: shop', 'name: shoq');
    const [tracked, adopted] = [await drive(), await drive({})];
    for (const fleet of [tracked, adopted])
      await fleet.build({ ...waves(), 'templates/shop/ns.yaml': namespace({ mesh: 'on' }) });
    const before = tracked.output();
    await tracked.build(edit(tracked));
    adopted.edit(edit(adopted));
    expect([tracked.output(), await errorsOf(adopted.root)]).toEqual([before, [expect.stringMatching(EDITED)]]);
  });

  it('does not take a deleted folder for an arrival', async () => {
    const fleet = await drive();
    fleet.edit({ 'rendered/us-1/shop': null, ...release('2') });
    expect(await errorsOf(fleet.root)).toEqual([expect.stringMatching(EDITED)]);
  });

  it('restores an edit as ever while nothing is held', async () => {
    const fleet = await drive();
    const before = fleet.output();
    await fleet.build(replacing(HELD, /digest: .*/, 'digest: none')(fleet));
    expect(fleet.output()).toEqual(before);
  });

  it("takes a checkout's line ends for no edit", async () => {
    const fleet = await drive({ ...waves(), ...sealed('one') });
    await fleet.build(release('2'));
    const files = Object.entries(fleet.output()).map(([path, text]) => [
      `rendered/${path}`,
      text.replaceAll('\n', '\r\n'),
    ]);
    expect((await fleet.build(Object.fromEntries(files))).outcome).toBe('unchanged');
  });

  it('accepts the merge of a new policy with an update that went everywhere', async () => {
    const [fleet, other] = [await drive(), await drive(release('2'))];
    const files = Object.entries(other.output()).filter(([path]) => path.includes('/shop/'));
    const merged = { ...release('2'), ...Object.fromEntries(files.map(([path, text]) => [`rendered/${path}`, text])) };
    expect((await fleet.build(merged)).held).toEqual([]);
  });
});

describe('waves', () => {
  const prod = (size) =>
    inventory(Object.fromEntries(Array.from({ length: size }, (_, index) => [`c-${index}`, 'prod'])));
  const canaries = (fleet) => parse(fleet.text(STATE)).waves[0].clusters;

  it.each([
    [2, 9, 2],
    [20, 9, 9],
    ['10%', 9, 1],
    ['10%', 11, 2],
    ['28%', 25, 7],
    ['0.5%', 9, 1],
  ])('takes %s of %i clusters', async (count, size, expected) => {
    expect(canaries(await drive({ ...prod(size), ...waves([{ name: 'canary', count }]) }))).toHaveLength(expected);
  });

  it('keeps its members while the fleet grows', async () => {
    const policy = waves([{ name: 'canary', count: 2 }]);
    const fleet = await drive({ ...prod(3), ...policy });
    const chosen = canaries(fleet);
    await fleet.build(prod(40));
    expect(canaries(fleet)).toEqual(chosen);
    expect(canaries(await drive({ ...prod(40), ...policy }))).not.toEqual(chosen);
  });

  it.each([
    ['a bad duration', [{ name: 'a', soak: '30 minutes' }], /rollout.yaml:\d+: .*duration/],
    ['a duration with no unit', [{ name: 'a', soak: 30 }], /soak/],
    ...[0, -1, '0%', '101%', 'half', '2'].map((count) => [
      `the count ${count}`,
      [{ name: 'a', count }],
      /is not a count of clusters \| Write/,
    ]),
    ['an unknown cluster', [{ name: 'a', clusters: { names: ['eu-2'] } }], /no cluster named "eu-2" \| Did you mean/],
    ['a name used twice', [{ name: 'a' }, { name: 'a' }], /two waves are named a/],
    ['a name with a space', [{ name: 'a b' }], /cannot name a wave/],
    ['no wave', [], /waves/],
  ])('refuses %s', async (_name, list, expected) => {
    const fleet = await drive({});
    fleet.edit(waves(list));
    expect(await errorsOf(fleet.root)).toEqual([expect.stringMatching(expected)]);
  });

  it('refuses two policies for one workload', async () => {
    const fleet = await drive();
    fleet.edit({ 'policies/second.yaml': yaml(ours('RolloutPolicy', 'second', { workloads: {}, waves: threeWaves })) });
    expect(await errorsOf(fleet.root)).toEqual([
      expect.stringMatching(/second.yaml.*two RolloutPolicies, careful \(policies\/rollout.yaml:\d+\) and second/),
    ]);
  });

  it('warns of a wave that selects no cluster', async () => {
    const fleet = await drive({ 'templates/other.yaml': yaml(configMap('other', {}, { namespace: 'default' })) });
    const { diagnostics } = await fleet.build(waves([{ name: 'dev', clusters: inEnv('dve') }]));
    expect(diagnostics).toMatchObject([{ severity: 'warning', remedy: 'Did you mean env: dev?' }]);
  });
});
