// The updates to Kubernetes' own kinds that the API server refuses, or accepts and does not carry out.
import { unique } from '../../collections.js';
import { equal, formatPath, getIn, isList, isObject, type Json, keysOf, own, type Path } from '../../json.js';
import { asStored } from '../admission/stored.js';
import { groupKindOf, groupOf, type KubeObject, type KubeType } from '../object.js';
import { Catalogue } from './catalogue.js';
import { addressOf, hasAddress, IMMUTABLE, type Rule } from './immutable-fields.js';
import type { SchemaProblem } from './problem.js';

export const namesIn = (path: Path): string[] => path.filter((step) => typeof step === 'string');

/** Where two values differ. Lists of different lengths differ as a whole. */
function differences(before: Json | undefined, after: Json | undefined, path: Path): Path[] {
  if (equal(before, after)) return [];
  const hasParts = isList(before)
    ? isList(after) && before.length === after.length
    : isObject(before ?? {}) && isObject(after ?? {});
  const steps = hasParts ? unique([...keysOf(before), ...keysOf(after)]) : [];
  const parts = steps.flatMap((step) => differences(getIn(before, [step]), getIn(after, [step]), [...path, step]));
  return parts.length > 0 ? parts : [path];
}

/** Whether the server stores something else at the path, rather than a default that is spelt out, or `0.5` for `500m`. */
function isStoredOtherwise(before: KubeObject, after: KubeObject, path: Path): boolean {
  if (path[0] === 'stringData') return true;
  const schema = Catalogue.builtIn().schemaOf(after.apiVersion, after.kind);
  const [old, now] = [before, after].map((object) => getIn(asStored(object, schema), path));
  return !equal(old, now);
}

/** Each rule that the update breaks, with the fields that break it. */
function brokenRules(before: KubeObject, after: KubeObject): (readonly [Rule, Path[]])[] {
  return (own(IMMUTABLE, groupKindOf(after)) ?? []).flatMap((rule) => {
    const field = rule.field.split('.');
    const paths = differences(getIn(before, field), getIn(after, field), field).filter(
      (path) =>
        !rule.except?.test(namesIn(path.slice(field.length)).join('.')) && isStoredOtherwise(before, after, path),
    );
    return paths.length > 0 && (rule.when?.(before, after) ?? true) ? [[rule, paths] as const] : [];
  });
}

/** The fields of this object's kind that may refuse a change, such as `spec.selector`. */
export function immutableFieldsOf(type: KubeType): string[] {
  return (own(IMMUTABLE, groupKindOf(type)) ?? []).map(({ field }) => field);
}

/** Every field whose change the API server refuses. The objects are as rendered, without defaults. */
export function refusedFields(before: KubeObject, after: KubeObject): Path[] {
  return brokenRules(before, after).flatMap(([, paths]) => paths);
}

/** The same as problems, one for each immutable field however many of its parts have changed. */
export function refusedUpdates(before: KubeObject, after: KubeObject): SchemaProblem[] {
  return brokenRules(before, after).map(([{ field, says, remedy }, [path = []]]) => ({
    path,
    message: says ? `${field} ${says}` : `${formatPath(path)} cannot be changed once the object exists`,
    remedy: remedy ?? 'Undo the change, give the object a new name, or have it deleted and made anew.',
    isWarning: true,
  }));
}

const ACCOUNT_NAMES: readonly Path[] = ['spec', 'spec.template.spec', 'spec.jobTemplate.spec.template.spec'].map(
  (pod) => [...pod.split('.'), 'serviceAccountName'],
);

/** The fields that this update removes, and that stay as they were on the cluster. */
export function ignoredRemovals(before: KubeObject, after: KubeObject): Path[] {
  const isRemoved = (path: Path): boolean => Boolean(getIn(before, path)) && !getIn(after, path);
  switch (groupKindOf(after)) {
    case 'Service':
      return hasAddress(before, after) && !addressOf(after)
        ? [
            ['spec', 'clusterIP'],
            ['spec', 'clusterIPs'],
          ].filter(isRemoved)
        : [];
    case 'Secret':
      return keysOf(before.stringData)
        .filter((key) => [after.data, after.stringData].every((map) => getIn(map, [key]) === undefined))
        .map((key) => ['stringData', key]);
    default:
      // The server has copied the name into the older field, serviceAccount, and now copies it back.
      return ACCOUNT_NAMES.filter(
        (path) =>
          isRemoved(path) &&
          !getIn(after, path.with(-1, 'serviceAccount')) &&
          !getIn(before, path.with(-1, 'serviceAccount')) &&
          !groupOf(after.apiVersion).includes('.'),
      );
  }
}
