import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { build } from '../../src/api/build.js';
import { collect } from '../../src/api/collect.js';
import { promote } from '../../src/api/promote.js';
import { releases } from '../../src/api/releases.js';
import { rollback } from '../../src/api/rollback.js';
import { promotionLines } from '../../src/deliver/rollouts/wording.js';
import { objectsIn } from './builds.js';
import { makeDumps, minute, ofKind } from './dumps.js';
import { cluster, deployment, ours, service, smallFleet, yaml } from './fleets.js';
import { makeFolder, readFiles, writeFiles } from './folders.js';

export const inEnv = (env) => ({ matchLabels: { env } });

export const threeWaves = [
  { name: 'dev', clusters: inEnv('dev'), soak: '30m' },
  { name: 'canary', clusters: { names: ['eu-1'] } },
  { name: 'prod', clusters: inEnv('prod') },
];

// Each of these is files to write over a `smallFleet`.
export const waves = (list = threeWaves, workloads = { names: ['shop'] }, more = {}) => ({
  'policies/rollout.yaml': yaml(ours('RolloutPolicy', 'careful', { workloads, waves: list, ...more })),
});
/** A policy for shop with more fields, such as `overlap`. */
export const policy = (more, list = threeWaves) => waves(list, undefined, more);
export const release = (tag) => ({
  'templates/shop/web.yaml': yaml(deployment('web', { image: `example.com/web:${tag}` }), service('web')),
});
export const inventory = (envs) => ({
  'clusters/all.yaml': yaml(...Object.entries(envs).map(([name, env]) => cluster(name, { env }))),
});

/** For `collect`: the Deployment of these clusters has given up. */
export const failingOn =
  (...names) =>
  (objects, name) => {
    if (!names.includes(name)) return;
    const condition = { type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' };
    ofKind(objects, 'Deployment').status.conditions = [condition];
  };

/** A built `smallFleet` that is driven as a user would drive it. Every build and promotion must leave `--check` content. */
export async function drive(more = waves()) {
  const root = makeFolder(smallFleet(more));
  const checked = async (result) => {
    if (result.outcome !== 'needsApproval') expect((await build({ root, dryRun: true })).changes).toEqual([]);
    return result;
  };
  const output = () => readFiles(join(root, 'rendered'));
  const each = (read) =>
    Object.fromEntries(
      Object.keys(output())
        .flatMap((path) => /^([^/]+)\/shop\/manifests\.yaml$/.exec(path)?.[1] ?? [])
        .map((name) => [name, read(objectsIn(root, name, 'shop'))]),
    );
  const fleet = {
    root,
    output,
    each,
    edit: (files) => writeFiles(root, files),
    text: (path) => readFileSync(join(root, path), 'utf8'),
    filesOf: (name) => readFiles(join(root, 'rendered', name)),
    tags: () => each((objects) => objects['Deployment/web'].spec.template.spec.containers[0].image.split(':')[1]),
    async build(files = {}, options = {}) {
      writeFiles(root, files);
      return checked(await build({ root, ...options }));
    },
    /** Every cluster, or those in `only`, runs what is rendered, but for what `change` does to it. */
    collect(minutes, { change = undefined, only = undefined, fromDir = makeDumps(root, change) } = {}) {
      return collect({ root, fromDir, now: minute(minutes), clusters: only });
    },
    async promote(minutes, options = {}) {
      const result = await checked(await promote({ root, now: minute(minutes), ...options }));
      const opened = result.promotion.opened.map(({ wave }) => wave);
      return { ...result, opened, text: promotionLines(result.promotion).join('\n') };
    },
    async rollback(options = {}) {
      return checked(await rollback({ root, workload: 'shop', ...options }));
    },
    /** The tracked releases of shop, by the tag of their first image. */
    async releases() {
      const listed = (await releases({ root, workload: 'shop' })).releases;
      return Object.fromEntries(listed.map((each) => [each.images[0]?.split(':')[1], each]));
    },
    states: async () => Object.entries(await fleet.releases()).map(([tag, { state }]) => `${tag} ${state}`),
    /** The errors of a promotion that must fail and leave every file as it was. */
    refusal: (minutes, options = {}) => fleet.errorsOf(() => promote({ root, now: minute(minutes), ...options })),
    /** The same for any command. */
    async errorsOf(command) {
      const before = readFiles(root);
      const { diagnostics } = await command().catch((error) => error);
      expect(readFiles(root)).toEqual(before);
      return diagnostics
        .filter(({ severity }) => severity === 'error')
        .map(({ file, message, remedy }) => `${file}: ${message} | ${remedy}`);
    },
  };
  await fleet.build();
  return fleet;
}
