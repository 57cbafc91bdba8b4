// A build with a cache and threads must equal one with neither, whatever happened since the cache was filled.
import { cpSync, existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { build, diff, FanfoldError, publish, rebalance } from '../../src/index.js';
import { chartFiles, watch } from '../support/charts.js';
import {
  cluster,
  configMap,
  deployment,
  ours,
  placement,
  secret,
  service,
  smallFleet,
  traitPolicy,
  workload,
  yaml,
} from '../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../support/folders.js';
import { commit, git } from '../support/git.js';
import { describeWith } from '../support/tools.js';

// FANFOLD_ROUNDS=10 is a full run. In each round, every sort of edit is made once.
const ROUNDS = Number(process.env.FANFOLD_ROUNDS ?? 1);
const seed = Number(process.env.FANFOLD_SEED ?? 1);
const CACHE = '.fanfold-cache';

const widget = (name, size) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name }, spec: { size } });
const crd = (scope, maximum) => ({
  ...{ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' },
  metadata: { name: 'widgets.example.com' },
  spec: {
    ...{ group: 'example.com', scope, names: { kind: 'Widget', plural: 'widgets' } },
    versions: [
      {
        ...{ name: 'v1', served: true, storage: true },
        schema: {
          openAPIV3Schema: {
            ...{ type: 'object', description: 'It is long enough to be kept apart from its file. '.repeat(6000) },
            properties: { spec: { type: 'object', properties: { size: { type: 'integer', maximum } } } },
          },
        },
      },
    ],
  },
});
const only = (...names) => ({ workloads: { names } });
const turn = (n, ...choices) => choices[n % choices.length];

/** Each part of the source, as it is after `n` edits of that part. Some states have warnings or errors. */
const parts = {
  'a manifest': (n) => ({
    'templates/shop/web.yaml': yaml(deployment('web', { image: `example.com/web:${n}` }), service('web')),
  }),
  'only the lines of a manifest with a warning': (n) => ({
    'templates/tools/odd.yaml': '# A comment.\n'.repeat(n) + yaml({ ...widget('odd', 1), kind: 'Gadget' }),
  }),
  'a Secret': (n) => ({ 'templates/tools/secret.yaml': yaml(secret('key', `value-${n}`), widget('small', 3)) }),
  'an object with expressions': (n) => ({
    'templates/tools/facts.yaml': yaml(
      configMap(
        'facts',
        { fact: turn(n, '${{ cluster.labels.env }}', '${{ cluster.properties.size }}x') },
        { annotations: { 'fanfold.dev/expand': 'true' } },
      ),
    ),
  }),
  'a Workload': (n) => ({
    'templates/shop/workload.yaml': yaml(
      workload('shop', { namespace: turn(n, 'shop', 'store'), sync: { force: n % 3 === 1 } }),
    ),
    'templates/tools/workload.yaml': yaml(workload('tools', { namespace: 'tools' })),
  }),
  'a TraitPolicy': (n) => ({
    'policies/traits.yaml': yaml(
      traitPolicy('name', {
        ...only('shop'),
        traits: [{ type: 'env', properties: { set: { [`NAME_${n}`]: '${{ cluster.name }}' } } }],
      }),
      traitPolicy('own', { ...only('tools'), traits: [{ type: 'stamped' }] }),
      traitPolicy('values', { ...only('operator'), values: { env: '${{ cluster.labels.env }}' } }),
    ),
  }),
  'a TraitDefinition': (n) => ({
    'policies/stamped.yaml': yaml(
      ours('TraitDefinition', 'stamped', { traits: [{ type: 'labels', properties: { set: { stamp: `s${n}` } } }] }),
    ),
  }),
  'a Rule': (n) => ({
    'policies/rule.yaml': yaml(
      ours('Rule', 'fresh', {
        ...{ objects: [{ kind: 'Deployment' }], severity: 'warning', message: 'It changed' },
        check: turn(n, 'oldObject == null || oldObject.spec == object.spec', 'object.spec.replicas > 1'),
      }),
    ),
  }),
  'a placement': (n) => ({
    'policies/placement.yaml': yaml(
      placement('everywhere', only('shop')),
      placement('few', {
        ...only('tools', 'operator'),
        clusters: { names: turn(n, ['c-0', 'c-1'], ['c-1', 'c-2', 'c-3']) },
      }),
    ),
  }),
  'a RolloutPolicy': (n) => ({
    'policies/waves.yaml': turn(
      n,
      null,
      yaml(
        ours('RolloutPolicy', 'waves', {
          ...only('shop'),
          waves: [
            { name: 'first', clusters: { names: ['c-1*'] } },
            { name: 'rest', clusters: {} },
          ],
        }),
      ),
    ),
  }),
  'the clusters': (n) => ({
    'clusters/all.yaml': yaml(
      ...Array.from({ length: 170 + (n % 3) }, (_, index) =>
        cluster(
          `c-${index}`,
          { env: turn(index + (index < 4 ? n : 0), 'dev', 'prod') },
          { properties: { size: index + n } },
        ),
      ),
    ),
  }),
  'a version of Kubernetes': (n) => ({
    'clusters/odd.yaml': yaml(cluster('odd', { env: 'dev' }, { kubernetesVersion: turn(n, '1.33', '1.99', '1.34') })),
  }),
  'the settings': (n) => ({ 'fanfold.yaml': turn(n, '', 'output: {sync: {prune: false}}\n', 'validation: warn\n') }),
  "a chart's template": (n) => ({
    'templates/operator/templates/more.yaml': yaml(
      configMap('more', { by: '{{ .Capabilities.HelmVersion.Version }}', n: `n${n}` }),
    ),
  }),
  "a chart's values": (n) => chartFiles('templates/operator', { values: { n } }),
  "a chart's CRD": (n) => ({
    'templates/operator/crds/widget.yaml': yaml(crd(turn(n, 'Namespaced', 'Cluster'), 10 + n)),
  }),
};

/** Changes one byte of a file, and keeps its size and its time. */
function tamper(file, at) {
  const [bytes, { atime, mtime }] = [readFileSync(file), statSync(file)];
  bytes[at % bytes.length] ^= 1;
  writeFileSync(file, bytes);
  utimesSync(file, atime, mtime);
}

const entriesIn = (root) => readdirSync(join(root, CACHE)).map((name) => join(root, CACHE, name));
const outputFile = (root, n) =>
  join(root, turn(n, 'rendered/c-1/operator/manifests.yaml', 'rendered/c-9/shop/manifests.yaml'));

const mishaps = {
  nothing: () => undefined,
  'an error in a manifest': (root) => writeFiles(root, { 'templates/shop/bad.yaml': yaml(widget('large', 999)) }),
  'an error in a chart': (root) => writeFiles(root, { 'templates/operator/templates/bad.yaml': '{{ fail "no" }}' }),
  'a hand edit of the output': (root, n) =>
    [0, 1].map((each) => tamper(outputFile(root, each), statSync(outputFile(root, each)).size - 3 - (n % 2))),
  'a file deleted from the output': (root) => writeFiles(root, { 'rendered/c-1/tools/manifests.yaml': null }),
  'damage to the cache': (root, n) =>
    entriesIn(root)
      .filter((_, index) => index % 2 === n % 2)
      .map((file) => tamper(file, 977 * n)),
  'entries lost from the cache': (root, n) =>
    entriesIn(root)
      .filter((_, index) => index % 3 === n % 3)
      .map((file) => writeFileSync(file, '')),
  'another Helm': (_root, n) => watch('helm', turn(n, 'helm', 'helm3')),
};

const outcomeOf = (command, options) =>
  command({ ...options, approve: ['all'] }).catch((error) => {
    if (error instanceof FanfoldError) return { failed: error.diagnostics };
    throw error;
  });

function withoutCache(root) {
  const copy = makeFolder();
  cpSync(root, copy, { recursive: true, filter: (path) => !path.endsWith(CACHE) });
  return copy;
}

const source = () => Object.assign({}, ...Object.values(parts).map((part) => part(0)));

describeWith(['helm', 'helm3', 'git'], 'with a cache and threads', () => {
  it('every build equals one with neither, in bytes and in diagnostics', { timeout: ROUNDS * 240_000 }, async () => {
    // Files count as old, so that their stamps are trusted.
    const { now } = Date;
    vi.spyOn(Date, 'now').mockImplementation(() => now() + 60_000);
    const heard = vi.spyOn(Worker.prototype, 'emit');
    const root = makeFolder(source());
    await build({ root, jobs: 2 });

    const sorts = [...Object.keys(parts), ...Object.keys(mishaps)];
    const rounds = fc.sample(fc.shuffledSubarray(sorts, { minLength: sorts.length }), { seed, numRuns: ROUNDS });
    const outcomes = new Set();
    for (const [round, order] of rounds.entries()) {
      for (const [step, sort] of order.entries()) {
        const when = `seed ${seed}, round ${round}, after ${sort}`;
        if (parts[sort]) writeFiles(root, parts[sort](round + 1));
        else mishaps[sort](root, round + 1);
        const cold = withoutCache(root);
        const jobs = turn(step, 2, 3, 1);
        if (step % 8 === 0)
          expect(await outcomeOf(diff, { root, jobs }), when).toEqual(
            await outcomeOf(diff, { root: withoutCache(root), jobs: 1 }),
          );
        const outcome = await outcomeOf(build, { root, jobs });
        expect(outcome, when).toEqual(await outcomeOf(build, { root: cold, jobs: 1 }));
        expect(readFiles(join(root, 'rendered')), when).toEqual(readFiles(join(cold, 'rendered')));
        outcomes.add(outcome.outcome ?? 'failed');
        writeFiles(root, { 'templates/shop/bad.yaml': null, 'templates/operator/templates/bad.yaml': null });
        // A rollout cannot go on from files that were edited.
        if (outcome.failed && sort.includes('output')) {
          writeFiles(root, { rendered: null });
          await build({ root });
        }
      }
    }
    expect([...outcomes].sort()).toEqual(['failed', 'unchanged', 'written']);
    expect(heard.mock.calls.some(([, reply]) => reply?.result?.packed)).toBe(true);
  });

  it('a publish starts Helm only for what is new, and finds a hand edit that was committed', async () => {
    const runs = watch('helm');
    const root = makeFolder(source());
    git(root, 'init', '--initial-branch=main');
    commit(root);
    await publish({ root });
    const started = runs().length;
    commit(root, parts['a manifest'](1));
    tamper(outputFile(root, 0), 50_000);
    commit(root);
    const { changes } = await publish({ root });
    expect(changes.filter(({ path }) => !path.includes('/shop/'))).toEqual([
      { action: 'restore', path: 'c-1/operator/manifests.yaml' },
    ]);
    expect((await publish({ root })).outcome).toBe('unchanged');
    expect(runs()).toHaveLength(started);
    expect((await build({ root: withoutCache(root), dryRun: true })).outcome).toBe('unchanged');

    git(root, 'add', '--force', CACHE);
    commit(root);
    const { diagnostics } = await publish({ root });
    expect(diagnostics.map(({ message }) => message)).toContain(
      `${CACHE} is in git, so it is not trusted and not used`,
    );
    expect(runs().length).toBeGreaterThan(started);
  });

  it("a whole workload is not taken from the cache once a cluster's facts or its own clusters have changed", async () => {
    const maps = (prefix) => yaml(...Array.from({ length: 300 }, (_, index) => configMap(`${prefix}-${index}`)));
    const clusters = (ofA, ofB) => yaml(cluster('a', { zone: 'one', ...ofA }), cluster('b', { zone: 'one', ...ofB }));
    const root = makeFolder({
      'clusters/all.yaml': clusters({ best: 'yes' }),
      'templates/all.yaml': maps('all'),
      'templates/picked.yaml': maps('picked'),
      'policies/all.yaml': yaml(
        placement('all', only('all')),
        placement('picked', {
          ...only('picked'),
          pick: { count: 1, prefer: [{ weight: 1, clusters: { matchLabels: { best: 'yes' } } }] },
        }),
        traitPolicy('zone', {
          traits: [{ type: 'labels', properties: { set: { zone: '${{ cluster.labels.zone }}' } } }],
        }),
      ),
    });
    await build({ root });
    writeFiles(root, { 'clusters/all.yaml': clusters({ zone: 'two' }, { best: 'yes' }) });
    await build({ root });
    expect(readFiles(root)['rendered/a/picked/manifests.yaml']).toContain('zone: two');
    await rebalance({ root });
    expect(['a', 'b'].filter((name) => existsSync(join(root, 'rendered', name, 'picked')))).toEqual(['b']);
  });

  it.each([
    ['matches nothing', { type: 'replicas', properties: { count: 2 } }],
    ['makes an invalid object', { type: 'mergePatch', properties: { patch: { data: 5 } } }],
  ])('--keep-going blames the same workload from the cache, for a trait that %s', async (_name, trait) => {
    const maps = yaml(...Array.from({ length: 300 }, (_, index) => configMap(`map-${index}`)));
    const root = makeFolder(smallFleet({ 'templates/maps.yaml': maps }));
    await build({ root });
    writeFiles(root, { 'policies/bad.yaml': yaml(traitPolicy('bad', { ...only('maps'), traits: [trait] })) });
    for (const image of ['web:2', 'web:3']) {
      writeFiles(root, { 'templates/shop/web.yaml': yaml(deployment('web', { image })) });
      expect(await build({ root, keepGoing: true })).toMatchObject({
        outcome: 'written',
        kept: [{ workload: 'maps' }],
      });
    }
  });

  it.each([false, true])(
    'an error that is found while files are staged changes nothing (built: %s)',
    async (isBuilt) => {
      const clusters = Array.from({ length: 900 }, (_, index) => cluster(`c-${index}`));
      const root = makeFolder(smallFleet({ 'clusters/many.yaml': yaml(...clusters) }));
      if (isBuilt) await build({ root });
      const sent = vi.spyOn(Worker.prototype, 'postMessage');
      writeFiles(root, {
        'templates/shop/web.yaml': yaml(deployment('web', { image: 'example.com/web:latest' })),
        'policies/rule.yaml': yaml(ours('Rule', 'never', { objects: [{ kind: 'Deployment' }], check: 'false' })),
      });
      const stateOf = () => isBuilt && readFiles(join(root, 'rendered'));
      const before = stateOf();
      await expect(build({ root, jobs: 2 })).rejects.toThrow('breaks Rule never');
      expect(sent.mock.calls.some(([{ routine }]) => routine === 'write')).toBe(true);
      expect(existsSync(join(root, isBuilt ? 'rendered/.fanfold-staging' : 'rendered'))).toBe(false);
      expect(stateOf()).toEqual(before);
    },
  );

  it('coded traits run on every build, whatever was cached', async () => {
    const root = makeFolder({
      ...source(),
      'policies/coded.yaml': yaml(
        traitPolicy('coded', { ...only('tools'), traits: [{ type: 'coded', target: { name: 'facts' } }] }),
      ),
    });
    for (const fact of ['one', 'two']) {
      const traits = [
        { type: 'coded', description: 'Sets a fact.', schema: {}, apply: (object) => ({ ...object, data: { fact } }) },
      ];
      await build({ root, traits, jobs: 2 });
      expect(readFileSync(join(root, 'rendered/c-0/tools/manifests.yaml'), 'utf8')).toContain(`fact: ${fact}`);
    }
  });

  it('a coded trait may give the same value in two builds, and change it in between', async () => {
    const root = makeFolder(
      smallFleet({
        'templates/shop/web.yaml': yaml(...Array.from({ length: 100 }, (_, index) => configMap(`map-${index}`))),
        'policies/coded.yaml': yaml(
          traitPolicy('coded', { traits: [{ type: 'coded', target: { kind: 'ConfigMap' } }] }),
        ),
      }),
    );
    const data = { fact: 'one' };
    const traits = [
      { type: 'coded', description: 'Sets a fact.', schema: {}, apply: (object) => ({ ...object, data }) },
    ];
    await build({ root, traits });
    data.fact = 'two';
    await build({ root, traits });
    expect(readFileSync(join(root, 'rendered/eu-1/shop/manifests.yaml'), 'utf8')).not.toContain('fact: one');
  });

  it('FANFOLD_CACHE moves the cache, which then deletes only its own old entries', async () => {
    const [root, folder] = [makeFolder(source()), makeFolder({ '.gitignore': 'mine', 'notes.txt': 'mine' })];
    const old = ['a', 'b', 'c'].map((digit) => join(folder, digit.repeat(64)));
    for (const file of old) writeFileSync(file, Buffer.alloc(14 * 2 ** 20));
    for (const [index, file] of [...old, join(folder, 'notes.txt')].entries()) utimesSync(file, 9 - index, 9 - index);
    vi.stubEnv('FANFOLD_CACHE', folder);
    await build({ root });
    expect([...old, join(root, CACHE)].map((path) => existsSync(path))).toEqual([true, true, false, false]);
    expect(['.gitignore', 'notes.txt'].map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual([
      'mine',
      'mine',
    ]);
  });
});
