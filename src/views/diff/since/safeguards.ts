import { splitBy, unique } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import { formatDuration } from '../../../core/duration.js';
import type { JsonObject } from '../../../core/json.js';
import type { Declared, Fleet } from '../../../core/model/fleet.js';
import { type SelectorSpec, select } from '../../../core/model/selectors.js';
import { SETTINGS_FILE } from '../../../core/model/settings.js';
import { listSome } from '../../../core/words.js';
import type { Plan } from '../../../deliver/plan/plan.js';
import { compileWavePolicies } from '../../../deliver/rollouts/policies.js';
import { formWaves } from '../../../deliver/rollouts/waves.js';
import type { Output } from '../../../output/output.js';
import { readRollouts } from '../../../output/state/rollouts.js';
import type { RawNotice, Safeguard } from '../review.js';
import { editsInWords, inWords } from './edits.js';

export type RawSafeguard = Omit<Safeguard, 'clusters'> & RawNotice;
type Source = Pick<Plan, 'fleet' | 'placement'>;
type Protection = Declared<{ readonly workloads?: SelectorSpec; readonly clusters?: SelectorSpec }>;

/** The kinds that protect production, and what each does to the workloads and the clusters in its reach. */
const KINDS = [
  { of: (fleet: Fleet) => fleet.rolloutPolicies, workloads: 'applies to' },
  { of: (fleet: Fleet) => fleet.holds, workloads: 'holds', clusters: 'holds' },
  { of: (fleet: Fleet) => fleet.rules, workloads: 'judges', clusters: 'judges' },
  { of: (fleet: Fleet) => fleet.teams, workloads: 'owns', clusters: 'reaches' },
];

/** Each change to what protects production: in its own document, or in what that document selects. */
export function safeguardChanges(earlier: Partial<Source>, now: Source, previous: Output): RawSafeguard[] {
  const { fleet, placement } = earlier;
  if (fleet === undefined || placement === undefined) {
    const message =
      'Not known, since the earlier source cannot be loaded. Read each edit to a gate, Hold, Rule, Team or `validation` yourself';
    return [{ kind: 'Settings', name: SETTINGS_FILE, message }];
  }
  return [
    ...KINDS.flatMap((kind) =>
      pairs<Protection>(kind.of(fleet), kind.of(now.fleet)).flatMap((pair) => changesOf(pair, kind, fleet, now.fleet)),
    ),
    ...waveChanges({ fleet, placement }, now, previous),
    ...healthChanges(fleet, now.fleet),
    ...editsInWords(guardingSettings(fleet), guardingSettings(now.fleet)).map((edit) => ({
      ...{ kind: 'Settings', name: SETTINGS_FILE },
      message: `${SETTINGS_FILE}: ${edit}`,
    })),
    ...pairs(fleet.approvals, now.fleet.approvals).flatMap(approvalChanges),
  ];
}

interface Pair<T> {
  readonly kind: string;
  readonly name: string;
  readonly old?: T;
  readonly now?: T;
}

function pairs<T extends Declared<unknown>>(before: readonly T[], after: readonly T[]): Pair<T>[] {
  const [old, now] = [new Set(before), new Set(after)];
  return splitBy([...before, ...after], ({ name }) => name).map((both) => ({
    ...{ kind: both[0].kind, name: both[0].name },
    old: both.find((each) => old.has(each)),
    now: both.find((each) => now.has(each)),
  }));
}

function changesOf(
  { kind, name, old, now }: Pair<Protection>,
  verbs: { readonly workloads: string; readonly clusters?: string },
  before: Fleet,
  after: Fleet,
): RawSafeguard[] {
  const say = (words: string, more?: Pick<RawSafeguard, 'workloads' | 'clusters'>): RawSafeguard => ({
    ...{ kind, name, message: `${kind} ${name}${words}` },
    ...more,
  });
  const [was, is] = [reachOf(old, before), reachOf(now, after)];
  if (old === undefined || now === undefined) {
    const { workloads, clusters } = now ? is : was;
    const effect = `${now ? 'now' : 'no longer'} ${verbs.workloads} ${listSome(workloads) || 'any workload'}`;
    const words = `${now ? 'added' : 'removed'}${workloads.length > 0 ? `, so it ${effect}` : ''}`;
    const terms = inWords({ ...(now ?? old)?.spec, workloads: undefined, clusters: undefined });
    return [say(` is ${words} (${terms})`, { workloads, ...(verbs.clusters && { clusters }) })];
  }
  // What is new to the fleet, or leaves it, has not gained or lost any protection.
  const moves = (part: 'workloads' | 'clusters', verb: string | undefined): RawSafeguard[] =>
    [
      { word: 'no longer', from: was, to: is, fleet: after },
      { word: 'now', from: is, to: was, fleet: before },
    ].flatMap(({ word, from, to, fleet }) => {
      const [known, reached] = [new Set(fleet[part].map((each) => each.name)), new Set(to[part])];
      const names = from[part].filter((each) => known.has(each) && !reached.has(each));
      if (verb === undefined || names.length === 0) return [];
      const whom = part === 'workloads' ? listSome(names) : names.length === 1 ? 'this cluster' : 'these clusters';
      return say(` ${word} ${verb} ${whom}`, { [part]: names });
    });
  return [
    ...editsInWords(old.spec, now.spec).map((edit) => say(`: ${edit}`, { workloads: is.workloads })),
    ...moves('workloads', verbs.workloads),
    ...moves('clusters', verbs.clusters),
  ];
}

function reachOf(protection: Protection | undefined, fleet: Fleet): { workloads: string[]; clusters: string[] } {
  if (protection === undefined) return { workloads: [], clusters: [] };
  const { kind, name, spec, origin } = protection;
  const workloads =
    kind === 'Team'
      ? fleet.workloads.filter(({ team }) => team === name)
      : select(spec.workloads, 'workload', fleet.workloads, origin, new Diagnostics());
  const clusters = select(spec.clusters, 'cluster', fleet.clusters, origin, new Diagnostics());
  return { workloads: workloads.map((each) => each.name), clusters: clusters.map((each) => each.name) };
}

/** The clusters that change their wave, and the waves that lose their last cluster, whatever the cause. */
function waveChanges(before: Source, after: Source, previous: Output): RawSafeguard[] {
  const ignored = new Diagnostics();
  const [old, now] = [before, after].map(({ fleet }) => compileWavePolicies(fleet, [], ignored));
  const records = old?.size ? readRollouts(previous, ignored) : undefined;
  const found = [...(now ?? [])].flatMap(([workload, policy]) => {
    const former = old?.get(workload);
    if (former === undefined || former.name !== policy.name) return [];
    const clustersIn = ({ placement }: Source): string[] => [...(placement.assignments.get(workload)?.keys() ?? [])];
    const were = formWaves(former, clustersIn(before), records?.get(workload)?.waves ?? []);
    const are = formWaves(policy, clustersIn(after), were);
    const waveOf = new Map(are.flatMap(({ name, clusters }) => clusters.map((each) => [each, name])));
    const order = policy.waves.map(({ name }) => name);
    const entry = { name: policy.name ?? '', workload };
    return were.flatMap(({ name: from, clusters }, index) => {
      const moved = clusters.flatMap((cluster) => {
        const to = waveOf.get(cluster) ?? from;
        const which = !order.includes(from)
          ? ''
          : order.indexOf(to) < order.indexOf(from)
            ? 'the earlier '
            : 'the later ';
        return to === from ? [] : { ...entry, words: `${which}wave ${to} takes over from wave ${from}`, cluster };
      });
      const remains = (wave: { readonly name: string }): boolean => are.some(({ name }) => name === wave.name);
      const isSkipped = order.includes(from) && !remains({ name: from }) && were.slice(index + 1).some(remains);
      const words = `wave ${from} has no cluster left, so later waves no longer wait for it`;
      return [...moved, ...(isSkipped ? [{ ...entry, words, cluster: undefined }] : [])];
    });
  });
  return splitBy(found, ({ name, words }) => `${name} ${words}`).map((alike) => {
    const { name, words } = alike[0];
    const [workloads, clusters] = [
      unique(alike.map((each) => each.workload)),
      unique(alike.flatMap((each) => each.cluster ?? [])),
    ];
    const message = `RolloutPolicy ${name}, for ${listSome(workloads)}: ${words}`;
    return { kind: 'RolloutPolicy', name, message, workloads, ...(clusters.length > 0 && { clusters }) };
  });
}

/** A wave waits for health, so a rule for health is part of its gate. */
function healthChanges(before: Fleet, after: Fleet): RawSafeguard[] {
  return pairs(before.workloadDefinitions, after.workloadDefinitions).flatMap(({ kind, name, old, now }) =>
    editsInWords({ health: old?.spec.health }, { health: now?.spec.health }).map((edit) => ({
      ...{ kind, name },
      message: `${kind} ${name}: ${edit}`,
    })),
  );
}

function guardingSettings({ settings: { validation, approvals, collect, output, paths } }: Fleet): JsonObject {
  return {
    validation,
    approvals,
    'collect.heartbeat': formatDuration(collect.heartbeat),
    'paths.status': paths.status,
    'output.branch': output.branch,
  };
}

function approvalChanges({ kind, name, old, now }: Pair<Fleet['approvals'][number]>): RawSafeguard[] {
  if (now === undefined) return [{ kind, name, message: `Approval ${name} is removed` }];
  if (old?.spec.checksum === now.spec.checksum) return [];
  return now.spec.removals.map(({ remove, object, workload, clusters }) => {
    const what = remove === 'cluster' ? 'everything' : (object ?? `workload ${workload}`);
    return { kind, name, message: `Approval ${name} lets ${what} be removed`, clusters };
  });
}
