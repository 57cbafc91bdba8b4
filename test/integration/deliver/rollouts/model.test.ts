import { describe, expect, it } from 'vitest';
import { planFleet } from '../../../../src/api/plan-fleet.js';
import { toYaml } from '../../../../src/core/kube/yaml/write.js';
import { plannedTree } from '../../../../src/output/files.js';
import { minute } from '../../../support/dumps.js';
import { deployment, placement, traitPolicy, yaml } from '../../../support/fleets.js';
import { makeFolder, writeFiles } from '../../../support/folders.js';
import { inEnv, inventory, waves } from '../../../support/rollouts.js';
import { treeOf } from '../../../support/trees.js';

// The model knows the rules and what it did itself. Of Fanfold it sees only the files, and who is in which wave.

const WAVES = [
  { name: 'staging', clusters: inEnv('staging'), soak: '10m', maxUnknown: 1 },
  { name: 'canary', clusters: inEnv('prod'), count: 2, soak: '5m' },
  { name: 'prod', clusters: inEnv('prod'), manual: true, maxUnknown: 1 },
];
const ENVS = ['staging', 'prod', 'prod', 'edge'];
const SILENT_AFTER = 12 * 60;
const TOTAL = 60;

function randomOf(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (state >>> 8) % below;
  };
}

class World {
  root = makeFolder();
  files = new Map();
  now = 0;
  joined = 0;
  envs = {};
  source = { all: 0, edge: 0 };
  history = [this.source];
  reports = new Map();
  agreed = new Map();
  agreedSource = this.source;
  counts = { opened: 0, reverted: 0, refused: 0 };
  plan;

  constructor(readonly random) {
    for (const env of [...ENVS, 'staging', 'prod']) this.envs[`c-${this.joined++}`] = env;
  }

  pick = (items) => items[this.random(items.length)];
  names = () => Object.keys(this.envs);
  wanted = (name) => `v${this.source.all}${this.envs[name] === 'edge' ? `-${this.source.edge}` : ''}`;
  textOn = (name, files = this.files) => files.get(`${name}/shop/manifests.yaml`);
  tagOn = (name, files = this.files) => /image: .*web:([\w-]+)/.exec(this.textOn(name, files) ?? '')?.[1];

  sourceFiles() {
    const tag = `v${this.source.all}`;
    const traits = [{ type: 'image', properties: { tag: `${tag}-${this.source.edge}` } }];
    return {
      ...inventory(this.envs),
      ...waves(WAVES),
      'templates/shop.yaml': yaml(deployment('web', { image: `example.com/web:${tag}` })),
      'policies/all.yaml': yaml(
        placement('all'),
        ...(Object.values(this.envs).includes('edge')
          ? [traitPolicy('edge', { clusters: inEnv('edge'), traits })]
          : []),
      ),
    };
  }

  /** A build, or a promotion; `--check` must pass after either. */
  async apply(promote = undefined) {
    if (promote === undefined) writeFiles(this.root, this.sourceFiles());
    const before = this.files;
    this.plan = await planFleet({
      root: this.root,
      previous: treeOf(before),
      promote: promote && { ...promote, now: minute(this.now) },
    });
    const next = plannedTree(this.plan.files);
    this.files = new Map(next.paths.map((path) => [path, next.read(path)]));
    if (this.plan.changes.length > 0) {
      expect((await planFleet({ root: this.root, previous: treeOf(this.files) })).changes).toEqual([]);
    }
    this.audit(before, promote);
  }

  audit(before, promote) {
    const formed = this.plan.rollouts.get('shop').waves;
    expect(formed.flatMap(({ clusters }) => clusters).sort()).toEqual(this.names().sort());
    for (const [index, { name: wave, clusters }] of formed.entries()) {
      const manual = wave === 'prod';
      const isDue =
        promote &&
        (promote.wave ?? wave) === wave &&
        (!manual || promote.wave) &&
        formed.slice(0, index).every((each) => this.hasPassed(each, before));
      const isNext = formed
        .slice(0, index)
        .every((each) => each.clusters.every((name) => this.tagOn(name, before) === this.wanted(name)));
      for (const name of clusters) {
        expect(this.envs[name]).toBe({ canary: 'prod', rest: 'edge' }[wave] ?? wave);
        const [had, wanted] = [this.tagOn(name, before), this.wanted(name)];
        const isFree = had === undefined || had === wanted || (index === 0 && !manual);
        const isRevert = !isFree && this.agreed.get(name) === wanted;
        // Both ways: nothing goes early, and nothing that is due stays behind.
        if (isFree || isRevert || (isDue && isNext)) expect(this.tagOn(name)).toBe(wanted);
        else expect(this.textOn(name)).toBe(this.textOn(name, before));
        if (isRevert) this.counts.reverted++;
        else if (!isFree && promote) this.counts[isDue ? 'opened' : 'refused']++;
      }
    }
    const allAgree = this.names().every((name) => this.tagOn(name) === this.wanted(name));
    if (!allAgree) return;
    this.agreed = new Map(this.names().map((name) => [name, this.wanted(name)]));
    this.agreedSource = this.source;
  }

  hasPassed({ name: wave, clusters }, before) {
    const { soak = '0', maxUnknown = 0 } = WAVES.find(({ name }) => name === wave) ?? {};
    const verdicts = clusters.map((name) => {
      const report = this.reports.get(name);
      if (this.tagOn(name, before) !== this.wanted(name)) return 'no';
      const isOnWanted = report?.tag === this.wanted(name) && report.sync === 'Current';
      if (isOnWanted && report.health === 'Degraded') return 'no';
      if (!report?.reachable || this.now - report.at > SILENT_AFTER) return 'silent';
      return isOnWanted && report.health === 'Healthy' && report.at - report.since >= Number.parseInt(soak)
        ? 'yes'
        : 'no';
    });
    return (
      !verdicts.includes('no') &&
      verdicts.includes('yes') &&
      verdicts.filter((each) => each === 'silent').length <= maxUnknown
    );
  }

  report(name, sync = 'Current', health = 'Healthy', reachable = true) {
    const [tag, last] = [this.tagOn(name), this.reports.get(name)];
    if (tag === undefined) return;
    const since = last?.tag === tag && last.sync === sync && last.health === health ? last.since : this.now;
    this.reports.set(name, { tag, sync, health, reachable, since, at: this.now });
    const { revision } = this.plan.bundles.get('shop').get(name);
    const report = {
      apiVersion: 'fanfold.dev/v1',
      kind: 'ClusterReport',
      metadata: { name },
      observedAt: minute(this.now).toISOString(),
      reachable,
      workloads: { shop: { revision, sync, health, since: minute(since).toISOString() } },
    };
    writeFiles(this.root, { [`status/clusters/${name}.yaml`]: toYaml(report) });
  }

  setSource(source) {
    this.source = source;
    this.history.push(source);
    return this.apply();
  }

  /** Each step with its weight. */
  steps = [
    [3, () => this.setSource({ ...this.source, all: this.history.length })],
    [1, () => this.setSource({ ...this.source, edge: this.history.length })],
    [1, () => this.setSource(this.pick(this.history.slice(-3)))],
    [2, () => this.setSource(this.agreedSource)],
    [22, () => this.names().forEach((name) => void (this.random(10) > 0 && this.report(name)))],
    [
      4,
      () =>
        this.report(
          this.pick(this.names()),
          this.pick(['Current', 'Behind']),
          this.pick(['Degraded', 'Progressing', 'Healthy']),
        ),
    ],
    [4, () => this.report(this.pick(this.names()), 'Unknown', 'Unknown', false)],
    [1, () => void (this.now += SILENT_AFTER)],
    [2, () => this.move(this.names().length < 9 ? `c-${this.joined++}` : this.pick(this.names()), this.pick(ENVS))],
    [2, () => this.move(this.pick(this.names()), this.names().length > 4 ? undefined : this.pick(ENVS))],
    [1, () => this.move(this.pick(this.names()), this.pick(ENVS))],
    [12, () => this.apply({})],
    [5, () => this.apply({ wave: 'prod' })],
  ].flatMap(([weight, step]) => Array(weight).fill(step));

  move(name, env) {
    if (env === undefined) delete this.envs[name];
    else this.envs[name] = env;
    return this.apply();
  }

  async settle() {
    for (let round = 0; round < 4; round++) {
      for (const wait of [0, 10]) {
        this.now += wait;
        for (const name of this.names()) this.report(name);
      }
      await this.apply({});
      await this.apply({ wave: 'prod' });
    }
  }
}

describe('rollouts, against a model', () => {
  it.each([1, 2, 3, 4])('keep the rules through 600 random steps from seed %i', { timeout: 120_000 }, async (seed) => {
    const world = new World(randomOf(seed));
    await world.apply();
    for (let step = 1; step <= 600; step++) {
      world.now += world.random(6);
      await world.pick(world.steps)();
      if (step % 200 > 0) continue;
      await world.settle();
      expect(world.names().map((name) => world.tagOn(name))).toEqual(world.names().map(world.wanted));
    }
    expect(Math.min(...Object.values(world.counts))).toBeGreaterThan(0);
  });

  it.each([1, 2])(
    'never let divided replicas fall below the total, from seed %i',
    { timeout: 120_000 },
    async (seed) => {
      const world = new World(randomOf(seed));
      const names = world.names();
      let [chosen, weights] = [names.slice(0, 3), []];
      world.sourceFiles = () => ({
        ...World.prototype.sourceFiles.call(world),
        'policies/all.yaml': yaml(
          placement('all', {
            clusters: { names: chosen },
            pick: { count: chosen.length, handover: true },
            replicas: [{ total: TOTAL, weights }],
          }),
        ),
      });
      const sum = () =>
        names.reduce((total, name) => total + Number(/replicas: (\d+)/.exec(world.textOn(name) ?? '')?.[1] ?? 0), 0);
      world.audit = () => expect(sum()).toBeGreaterThanOrEqual(TOTAL);
      const steps = [
        () => void (chosen = [...new Set([world.pick(names), ...names.filter(() => world.random(2) > 0)])]),
        () => void (weights = names.map((name) => ({ clusters: { names: [name] }, weight: 1 + world.random(5) }))),
        () => void (world.source = { all: world.random(3), edge: 0 }),
      ];
      await world.apply();
      for (let step = 0; step < 40; step++) {
        world.pick(steps)();
        await world.apply();
        world.now += 10;
        for (const name of names) world.report(name);
        await world.apply(world.pick([{}, { wave: 'prod' }, { force: true }]));
      }
      // Shares that were kept from shrinking go through the waves after the handover.
      for (let round = 0; round < 3; round++) await world.settle();
      expect([sum(), names.filter((name) => world.textOn(name))]).toEqual([TOTAL, chosen.toSorted()]);
    },
  );
});
