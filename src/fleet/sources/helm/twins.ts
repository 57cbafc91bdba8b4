import { splitBy, unique } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { equal, filterFields, setIn, stringAt } from '../../../core/json.js';
import { describeObject, identityKey, identityOf, isCrd, type KubeObject } from '../../../core/kube/object.js';
import type { SourceObject } from '../../../core/model/fleet.js';

const HOOK = ['metadata', 'annotations', 'helm.sh/hook'];
const hookOf = ({ object }: SourceObject): string => stringAt(object, ...HOOK) ?? '';

/** One copy of each object that Helm can install although the chart has it twice. Other twins are refused later. */
export function withoutTwins(
  objects: readonly SourceObject[],
  namespace: string,
  problems: Diagnostics,
): SourceObject[] {
  const keyOf = ({ object }: SourceObject): string =>
    identityKey({ ...identityOf(object), namespace: object.metadata.namespace || namespace });
  const groups = splitBy(objects, keyOf);
  if (groups.length === objects.length) return [...objects];
  const hasEarlyPods = objects.some((each) => /pre-/.test(hookOf(each)) && /^(Job|Pod)$/.test(each.object.kind));

  return groups.flatMap((all) => {
    const twins = all.filter(({ object }, index) => all.findIndex((each) => equal(each.object, object)) === index);
    const [first, second] = twins;
    if (!first || !second) return twins;
    const warn = ({ origin, object }: SourceObject, what: string, remedy: string): void =>
      problems.warning(origin, `${describeObject(object)} ${what}`, remedy);
    if (twins.every(({ object, origin }) => isCrd(object) && /(^|\/)crds\//.test(origin.source.file))) {
      const what = `differs from its copy in ${first.origin.source.file}, which is used, as Helm would use it`;
      warn(second, what, 'Use versions of the two charts that agree, or check that this copy is not needed.');
      return first;
    }
    const lasting = twins.filter((each) => hookOf(each) === '');
    if (lasting.length > 0) {
      const early = twins.find((each) => /pre-/.test(hookOf(each)));
      const remedy = 'Argo CD runs the other hooks before it exists. If they need it, patch it into a hook that stays.';
      if (early && hasEarlyPods)
        warn(early, 'is both a hook and an ordinary object, and only the latter is kept', remedy);
      return lasting;
    }
    const events = twins.flatMap((each) => hookOf(each).split(',')).map((event) => event.trim());
    if (twins.every(({ object }) => equal(withoutHook(object), withoutHook(first.object))))
      return { ...first, object: setIn(first.object, HOOK, unique(events).join(',')) };
    const [install, another] = twins.filter((each) => /install/.test(hookOf(each)));
    if (!install || another) return twins;
    const what = 'is one hook for an install and another for an upgrade, and only the former is kept';
    warn(install, what, 'A sync cannot tell the two apart. Check that it is safe to run on every sync.');
    return install;
  });
}

function withoutHook(object: KubeObject): KubeObject {
  const rest = filterFields(object.metadata.annotations ?? {}, (key) => !key.startsWith('helm.sh/hook'));
  return setIn(object, ['metadata', 'annotations'], rest);
}
