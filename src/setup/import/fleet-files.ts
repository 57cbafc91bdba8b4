import { posix } from 'node:path';
import { mapValues, splitBy, unique } from '../../core/collections.js';
import {
  canonicalJson,
  compact,
  filterFields,
  type JsonObject,
  keysOf,
  objectAt,
  setIn,
  stringAt,
} from '../../core/json.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import type { SelectorSpec } from '../../core/model/selectors.js';
import type { Checkout } from './checkout.js';
import { Inventory } from './inventory.js';
import { layOut } from './layout.js';
import { type Merged, mergeDrafts } from './merge.js';
import type { OldCluster, OldUnit } from './model.js';
import { groupUnits, type NewWorkload, validName } from './workloads.js';

export interface NewFleet {
  /** Everything but `fanfold.yaml`, by path from the fleet's root. */
  readonly files: ReadonlyMap<string, string | Buffer>;
  readonly workloads: readonly NewWorkload[];
  /** The files that each unit's workload needs on that unit's cluster. */
  readonly read: ReadonlyMap<OldUnit, readonly string[]>;
}

/** The source of a fleet that gives the clusters what these units give them. */
export function fleetOf(clusters: readonly OldCluster[], units: readonly OldUnit[], checkout: Checkout): NewFleet {
  const workloads = groupUnits(units);
  const layout = layOut(workloads, checkout);
  const inventory = new Inventory(clusters);
  // Expressions first, so that selectors can use the labels that those add.
  const merged = workloads.map((workload) => ({ ...workload, ...mergeDrafts(workload, layout, inventory) }));

  const files = new Map<string, string | Buffer>(layout.files);
  for (const workload of merged) {
    const { name, variants } = workload;
    files.set(workloadFile(name), document('Workload', { name }, specOf(workload, inventory)));
    const selectors = variants.map((variant) => inventory.selector(variant.clusters));
    const names = distinct(
      variants.map((variant, index) => `${name}-${wordFor(selectors[index]) ?? variant.clusters[0]}`),
    );
    const policies = variants.map(({ spec }, index) =>
      document(
        'TraitPolicy',
        { name: names[index] },
        { workloads: { names: [name] }, clusters: selectors[index], ...spec },
      ),
    );
    if (policies.length > 0) files.set(policyFile(name), policies.join('---\n'));
  }
  files.set('policies/placement.yaml', placements(workloads, inventory).join('---\n') || '# Nothing is placed yet.\n');
  if (workloads.length === 0) files.set('templates/.gitkeep', '');
  for (const { name, labels, spec } of inventory.clusters) {
    const metadata = { name, ...(keysOf(labels).length > 0 && { labels }) };
    files.set(`clusters/${name}.yaml`, document('Cluster', metadata, spec));
  }

  const nameOf = new Map(workloads.flatMap(({ name, units }) => units.map((unit) => [unit, name])));
  const own = (name = ''): string[] => [workloadFile(name), policyFile(name)];
  return { files, workloads, read: mapValues(layout.read, (paths, unit) => [...paths, ...own(nameOf.get(unit))]) };
}

const workloadFile = (name: string): string => `templates/${name}/workload.yaml`;
const policyFile = (name: string): string => `policies/workloads/${name}.yaml`;

function specOf({ name, units, spec, listed }: NewWorkload & Merged, inventory: Inventory): JsonObject {
  const files = [...listed].map(([path, clusters]) => ({
    path: posix.relative(`templates/${name}`, path),
    ...(clusters.length < units.length && { clusters: inventory.selector(clusters) }),
  }));
  if (files.length > 0) return { ...spec, files };
  // A chart or a kustomization in the workload's own folder needs no mention, nor does a release of its name.
  const defaults: JsonObject = { chart: '.', releaseName: name };
  const helm = objectAt(spec, 'helm');
  const stated = helm && filterFields(helm, (key, value) => value !== defaults[key]);
  if (stated) return setIn(spec, ['helm'], keysOf(stated).length > 0 || spec.kustomize ? stated : undefined);
  return stringAt(spec, 'kustomize', 'path') === '.' ? setIn(spec, ['kustomize'], undefined) : spec;
}

/** One policy for each selector. */
function placements(workloads: readonly NewWorkload[], inventory: Inventory): string[] {
  const placed = workloads.map(({ name, units }) => {
    const originals = splitBy(units, ({ draft }) => canonicalJson(draft.clusters)).map(([{ draft }]) => draft.clusters);
    const original = originals.includes(undefined)
      ? undefined
      : originals.length === 1
        ? originals[0]
        : originals.flat();
    const names = units.map(({ cluster }) => cluster);
    return { name, clusters: inventory.selector(names, original as SelectorSpec | undefined) };
  });
  const groups = splitBy(placed, ({ clusters }) => canonicalJson(clusters));
  const names = distinct(groups.map(([{ name, clusters }]) => wordFor(clusters) ?? name));
  return groups.map((group, index) => {
    const spec = { workloads: { names: group.map(({ name }) => name) }, clusters: group[0].clusters };
    return document('PlacementPolicy', { name: names[index] }, spec);
  });
}

/** A word for a simple selector, to name its policy by. */
function wordFor(selector: SelectorSpec | undefined): string | undefined {
  if (keysOf(selector).length === 0) return 'everywhere';
  const labels = Object.entries((objectAt(selector, 'matchLabels') ?? {}) as OldCluster['labels']);
  const words = labels.map(([key, value]) => (value === 'true' || value === '' ? posix.basename(key) : value));
  return words.join('-') || undefined;
}

function distinct(words: readonly string[]): string[] {
  const names = words.map(validName);
  const isRepeated = unique(names).length < names.length;
  return names.map((name, index) =>
    isRepeated && names.indexOf(name) < index ? validName(`${name}-${index + 1}`) : name,
  );
}

function document(kind: string, metadata: JsonObject, spec: JsonObject): string {
  const written = compact(spec);
  return toYaml({ apiVersion: API_VERSION, kind, metadata, ...(keysOf(written).length > 0 && { spec: written }) });
}
