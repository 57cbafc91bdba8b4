import { type Diagnostics, failure } from '../../core/diagnostics.js';
import { type Json, mapChildren } from '../../core/json.js';
import { annotate, UNOBSERVED_ANNOTATION, WORKLOAD_LABEL, withoutMarks } from '../../core/kube/marks.js';
import { isSecret, type KubeObject } from '../../core/kube/object.js';
import { limits } from '../../core/limits.js';
import { findLive, type Snapshot } from '../../core/model/observation.js';
import { fileOrigin } from '../../core/origin.js';
import { count, listSome, suggest } from '../../core/words.js';
import { appliedObjects } from '../../output/applied.js';
import { isToolUnit, isWorkloadUnit } from '../../output/layout.js';
import type { StoredObject } from '../../output/output.js';
import { isOurs } from '../../status/judge/cluster.js';
import { type DriftRules, driftOf, driftRulesFor, withDrift } from '../../status/judge/drift.js';
import { type Dump, findDumps, readDump } from '../../status/observe/dumps.js';
import { Findings } from './findings.js';
import type { Compared } from './make-review.js';
import { compareObjects } from './objects.js';
import { type DiffContext, presenceFinding } from './outputs.js';

/** Compares the planned output with the live objects in a folder of dumps. */
export function compareWithLive(folder: Dump, context: DiffContext, diagnostics: Diagnostics): Compared {
  const known = context.after.clusters;
  const dumps = findDumps(folder.path, diagnostics, folder.shown);
  for (const [cluster, { shown }] of dumps) {
    if (known.includes(cluster)) continue;
    const remedy = suggest(cluster, known, 'Name each dump after its cluster.');
    diagnostics.warning(fileOrigin(shown), `the fleet has no cluster named ${cluster}`, remedy);
  }
  const asked = known.filter(context.includes);
  const withoutDump = asked.filter((cluster) => !dumps.has(cluster));
  if (withoutDump.length === asked.length) {
    const remedy = `Put the output of kubectl get <kinds> --all-namespaces -o json there, as ${asked[0] ?? '<cluster>'}.json.`;
    throw failure(`${folder.shown} holds no dump of a cluster to compare`, remedy);
  }

  const comparer = new LiveComparer(context, diagnostics);
  for (const cluster of asked) {
    const dump = dumps.get(cluster);
    const snapshot = dump && readDump(dump, diagnostics);
    if (snapshot) comparer.compare(cluster, snapshot);
  }
  const messages = [
    withoutDump.length > 0 &&
      `${count(withoutDump.length, 'cluster')} had no dump to compare with: ${listSome(withoutDump)}`,
    comparer.unmarked > 0 && `Fanfold's label and digest are added to ${count(comparer.unmarked, 'live object')}`,
    comparer.skippedSecrets && 'Secrets and SOPS files are not compared',
  ];
  return {
    against: `the live objects in ${folder.shown}`,
    findings: comparer.findings,
    includes: (cluster) => context.includes(cluster) && dumps.has(cluster),
    notices: messages.flatMap((message) => (message ? { message } : [])),
  };
}

class LiveComparer {
  readonly findings = new Findings();
  unmarked = 0;
  skippedSecrets = false;

  constructor(
    private readonly context: DiffContext,
    private readonly diagnostics: Diagnostics,
  ) {}

  compare(cluster: string, { objects }: Snapshot): void {
    const { after, known } = this.context;
    const objectsOf = appliedObjects(after, this.diagnostics);
    const units = [...after.units(cluster).keys()].map((unit) => ({
      unit,
      pairs: objectsOf(cluster, unit).map((stored) => ({
        stored,
        live: findLive(objects, stored.object, stored.key),
      })),
    }));
    const pairs = units.flatMap((each) => each.pairs);
    const rendered = pairs.map(({ stored }) => stored.object);
    const rules = driftRulesFor(rendered, objects.values(), (object) => known.kinds.of(object)?.replicas);
    const record = (unit: string, before: KubeObject | undefined, wanted: KubeObject | undefined): void => {
      for (const finding of compareObjects(unit, before, wanted, known)) this.findings.add(finding, cluster);
    };

    for (const { unit, pairs } of units.filter((each) => !isToolUnit(each.unit))) {
      const readable = pairs.filter(({ stored }) => isReadable(stored));
      this.skippedSecrets ||= readable.length < pairs.length;
      if (isWorkloadUnit(unit) && readable.length > 0 && readable.every(({ live }) => live === undefined)) {
        const change = { workload: unit, cluster, action: 'add', risk: 'placement' } as const;
        this.findings.add(presenceFinding(change, after, this.context), cluster);
        continue;
      }
      for (const { stored, live } of readable) {
        if (live && !isOurs(live)) this.unmarked++;
        const wanted = withoutMarks(annotate(stored.object, UNOBSERVED_ANNOTATION, undefined));
        const before = live && withLiveValues(wanted, live, rules);
        if (before !== wanted) record(unit, before, wanted);
      }
    }
    const matched = new Set(pairs.map(({ live }) => live));
    for (const live of objects.values()) {
      if (!matched.has(live) && isOurs(live)) record(live.metadata.labels?.[WORKLOAD_LABEL] ?? '', live, undefined);
    }
  }
}

/** A dump's Secrets are never read, and an object in a SOPS file has no digest and no readable fields. */
function isReadable({ object, digest }: StoredObject): boolean {
  return digest !== '' && !isSecret(object);
}

/** The wanted object, with the live values wherever the collector would find drift. */
function withLiveValues(wanted: KubeObject, live: KubeObject, rules: DriftRules): KubeObject {
  const drift = driftOf(wanted, live, rules);
  return withDrift(
    wanted,
    drift.map((each) => ({ ...each, live: each.live && cutOff(each.live, limits.nesting) })),
  );
}

/** A dump can nest values deeply enough to overflow the stack. */
function cutOff(value: Json, levels: number): Json {
  return levels === 0 ? '…' : mapChildren(value, (child) => cutOff(child, levels - 1));
}
