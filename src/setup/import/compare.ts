import { groupBy, sortBy, unique } from '../../core/collections.js';
import {
  canonicalJson,
  equal,
  formatPath,
  getIn,
  isList,
  isObject,
  type Json,
  keysOf,
  mergeDeep,
  type Path,
} from '../../core/json.js';
import { isProtected } from '../../core/kube/marks.js';
import { describeObject, isNamespace, isSecret, type KubeObject, keyOf } from '../../core/kube/object.js';
import { comparable, isCarrier, withoutAdditions } from './marks.js';
import type { OldUnit, SyncedUnit, SyncTool } from './model.js';

export interface Difference {
  /** Such as `Deployment shop/web`, or the old unit for a sync setting. */
  readonly subject: string;
  /** Missing when the whole object is on one side only. */
  readonly field?: string;
  readonly message: string;
  /** Where the old unit is declared, from the top of the checkout. */
  readonly file?: string;
}

interface FieldChange {
  readonly path: Path;
  readonly old?: Json;
  readonly now?: Json;
}

const LONGEST_VALUE = 80;

/** Compares one cluster. Units are matched by their objects, so the fleet's workloads may have any names. */
export function compareCluster(
  old: readonly OldUnit[],
  now: readonly SyncedUnit[],
  tool: SyncTool,
): { objects: number; differences: Difference[] } {
  const [before, after] = [objectsOf(old), objectsOf(now)];
  const objects = sortBy(unique([...before.keys(), ...after.keys()]), String).flatMap((key): Difference[] => {
    const [was, is] = [before.get(key), after.get(key)];
    if (!was)
      return is && !isCarrier(is.object)
        ? [{ subject: describeObject(is.object), message: 'is only in the fleet' }]
        : [];
    const place = { subject: describeObject(was.object), file: was.unit.file };
    if (!is) return [{ ...place, message: 'is missing from the fleet' }];
    const changes = changesIn(comparable(was.object), comparable(withoutAdditions(is.object, was.object)));
    return changes.map((change) => ({ ...place, ...describe(change, isSecret(was.object)) }));
  });

  const successors = successorsIn(now);
  const byId = new Map(old.map((unit) => [unit.id, unit]));
  const awaited = (unit: SyncedUnit, seen = new Set<string>()): Set<string> => {
    for (const other of now.filter(({ id }) => unit.after.includes(id) && !seen.has(id)))
      awaited(other, seen.add(other.id));
    return seen;
  };
  const settings = old.flatMap((unit) =>
    successors(unit).flatMap((successor): Difference[] => {
      const place = { subject: `the sync settings of ${unit.id}`, file: unit.file };
      const changes = changesIn(unit.settings, successor.settings).filter((change) => !tool.isHarmless(change));
      const waits = unit.after.length > 0 ? awaited(successor).add(successor.id) : new Set();
      const lost = unit.after.filter((id) => successors(byId.get(id)).some((other) => !waits.has(other.id)));
      return [
        ...changes.map((change) => ({ ...place, ...describe(change, false) })),
        ...lost.map((id) => ({ ...place, field: 'dependsOn', message: `no longer waits for ${id}` })),
      ];
    }),
  );
  // One unit syncs all the Namespaces, so each must itself say that it stays.
  const exposed = old
    .filter((unit) => unit.settings.prune === false)
    .flatMap(({ objects, file }) =>
      objects.filter(isNamespace).flatMap((object) => {
        const is = after.get(keyOf(object));
        const isPruned = is?.unit.settings.prune === true && !isProtected(is.object);
        return isPruned
          ? { subject: describeObject(object), file, field: 'prune', message: 'was false, and is true' }
          : [];
      }),
    );
  return { objects: before.size, differences: [...objects, ...settings, ...exposed] };
}

/** Gives the new units that hold an old one's objects. Namespaces do not count, since one unit has them all. */
export function successorsIn(now: readonly SyncedUnit[]): (unit: SyncedUnit | undefined) => SyncedUnit[] {
  const holders = objectsOf(now);
  return (unit) =>
    unique((unit?.objects ?? []).flatMap((each) => (isNamespace(each) ? [] : (holders.get(keyOf(each))?.unit ?? []))));
}

/** Several units may each apply their own part of one Namespace. */
function objectsOf<T extends SyncedUnit>(units: readonly T[]): Map<string, { object: KubeObject; unit: T }> {
  const all = units.flatMap((unit) => unit.objects.map((object) => ({ object, unit })));
  return new Map(
    [...groupBy(all, ({ object }) => keyOf(object))].map(([key, alike]) => [
      key,
      alike.reduce((a, b) => ({ ...a, object: mergeDeep(a.object, b.object) as KubeObject })),
    ]),
  );
}

function changesIn(old: Json | undefined, now: Json | undefined, path: Path = []): FieldChange[] {
  if (equal(old, now)) return [];
  const bothMaps = [old, now].every((side) => side === undefined || isObject(side));
  const steps = bothMaps || (isList(old) && isList(now) && old.length === now.length) ? [old, now].flatMap(keysOf) : [];
  const parts = unique(steps).flatMap((step) => changesIn(getIn(old, [step]), getIn(now, [step]), [...path, step]));
  return steps.length > 0 ? parts : [{ path, old, now }];
}

function describe({ path, old, now }: FieldChange, isHidden: boolean): Pick<Difference, 'field' | 'message'> {
  const [was, is] = [old, now].map((value) => (value === undefined ? 'not set' : canonicalJson(value)));
  const isShown = !isHidden && [was, is].every((text = '') => text.length <= LONGEST_VALUE);
  return { field: formatPath(path), message: isShown ? `was ${was}, and is ${is}` : 'differs' };
}
