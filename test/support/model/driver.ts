import { planFleet } from '../../../src/api/plan-fleet.js';
import { FanfoldError } from '../../../src/core/diagnostics.js';
import { toYaml } from '../../../src/core/kube/yaml/write.js';
import { releaseOn, stateOf } from '../../../src/deliver/releases/ledger.js';
import { plannedTree } from '../../../src/output/files.js';
import { soaksIn } from '../../../src/output/state/rollouts.js';
import { rewriteOf } from '../../../src/status/judge/rewrite.js';
import { minute } from '../dumps.js';
import { makeFolder, writeFiles } from '../folders.js';
import { treeOf } from '../trees.js';
import { documentsOf, FIXED_FILES, HEARTBEAT, lookIn, replicasIn } from './source.js';

/** Runs Fanfold for the model, with the output and the reports in memory, and shows it only what a user can see. */
export class Driver {
  #root = makeFolder(FIXED_FILES);
  #written = {};
  #files = new Map();
  #reports = new Map();
  #last;
  view = viewOf(this.#files, undefined);

  write(source) {
    for (const [path, documents] of Object.entries(documentsOf(source))) {
      const text = documents.map((each) => toYaml(JSON.parse(JSON.stringify(each)))).join('---\n');
      if (this.#written[path] !== text) writeFiles(this.#root, { [path]: text });
      this.#written[path] = text;
    }
  }

  /** `left` is what a build straight afterwards would change. */
  async run(command, options, now) {
    const status = treeOf(new Map([...this.#reports].map(([name, { text }]) => [`clusters/${name}.yaml`, text])));
    const request = {
      promote: { promote: { ...options, workload: 'shop', now: minute(now), status } },
      rollback: { rollback: { ...options, workload: 'shop' } },
    }[command];
    const plan = await this.#plan(this.#files, request).catch((error) => {
      if (error instanceof FanfoldError) return { refusal: error.diagnostics.map(({ message }) => message).join('\n') };
      throw error;
    });
    if (plan.refusal) return { ...plan, rollbacks: [], left: [] };
    const rollbacks = plan.promotion?.rolledBack ?? [plan.rollback ?? []].flat();
    if (plan.changes.length === 0) return { rollbacks, left: [] };

    const [next, files] = [plannedTree(plan.files), new Map(this.#files)];
    for (const { action, path } of plan.changes)
      if (action === 'delete') files.delete(path);
      else files.set(path, next.read(path));
    this.#files = files;
    this.#last = await this.#plan(files);
    this.view = viewOf(files, plan.rollouts.get('shop'));
    const rebuilt = plannedTree(this.#last.files);
    const left = this.#last.changes
      .slice(-2)
      .map(({ path }) => `${path}: ${firstDifference(files.get(path), rebuilt.read(path))}`);
    return { rollbacks, left };
  }

  /** Stores what a collector saw, as `collect` does. It returns the time of the report that then stands. */
  report(name, { reachable = true, sync, health }, now) {
    const observedAt = minute(now).toISOString();
    const revision = this.#last.previous.revision(name, 'shop');
    const fresh = {
      ...{ apiVersion: 'fanfold.dev/v1', kind: 'ClusterReport', metadata: { name }, observedAt, reachable, facts: {} },
      workloads: this.view.on(name).text ? { shop: { revision, sync, health, since: observedAt, objects: [] } } : {},
    };
    const rules = { heartbeat: HEARTBEAT * 60_000, soakOf: soaksIn(this.#last.rollouts), isTracked: () => true };
    const { report } = rewriteOf(this.#reports.get(name)?.report, fresh, rules) ?? {};
    if (report) this.#reports.set(name, { report, text: toYaml(report), at: now });
    return this.#reports.get(name).at;
  }

  /** What a first build of a source gives, where nothing is held. */
  static async fresh(source) {
    const driver = new Driver();
    driver.write({ ...source, terms: { ...source.terms, covers: ['updates'], pick: undefined }, holds: [] });
    await driver.run('build');
    return driver.view;
  }

  #plan(files, request = {}) {
    return planFleet({ root: this.#root, previous: treeOf(files), ...request });
  }
}

/** The clusters' files, the waves that `status` shows, and the list that `releases` prints. */
function viewOf(files, rollout) {
  const waves = (rollout?.waves ?? []).map(({ name, clusters }) => ({ name, clusters }));
  const known = new Map();
  const read = (name) => {
    const text = files.get(`${name}/shop/manifests.yaml`);
    return {
      ...{ text, look: lookIn(text), replicas: replicasIn(text) },
      // A cluster's empty list comes with the cluster, and not with a workload.
      files: [...files]
        .filter(([path]) => path.startsWith(`${name}/`) && (text || path !== `${name}/kustomization.yaml`))
        .sort()
        .join(),
      wave: waves.find(({ clusters }) => clusters.includes(name))?.name,
      id: rollout && releaseOn(rollout, name)?.id,
    };
  };
  return {
    waves,
    members: waves.flatMap(({ clusters }) => clusters),
    running: [...files.keys()].flatMap((path) => /^([^/]+)\/shop\/manifests\.yaml$/.exec(path)?.[1] ?? []),
    listed: (rollout?.releases ?? []).map((release) => ({
      id: release.id,
      state: stateOf(rollout, release),
      isFailing: release.failing !== undefined,
    })),
    on: (name) => known.get(name) ?? known.set(name, read(name)).get(name),
  };
}

function firstDifference(...texts) {
  const [a, b] = texts.map((text = '') => text.split('\n').slice(1));
  const at = a.findIndex((line, index) => line !== b[index]);
  return [a, b].map((lines) => JSON.stringify(lines.slice(at, at + 2))).join(' becomes ');
}
