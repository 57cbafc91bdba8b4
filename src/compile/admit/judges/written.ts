// What is wrong with an object whatever cluster has it.
import { getOrCreate } from '../../../core/collections.js';
import { formatPath, getIn, isObject } from '../../../core/json.js';
import { labelProblems } from '../../../core/kube/admission/pod-security.js';
import { groupKindOf, isCrd, isNamespace, type KubeObject } from '../../../core/kube/object.js';
import type { SchemaProblem } from '../../../core/kube/schemas/problem.js';
import type { Judge, Violation } from '../judge.js';
import { ADMISSION } from '../requests.js';
import { rulesIn } from './crd-rules.js';
import { POLICY, policyOf } from './policy.js';

export function asViolation({ path, message, remedy, mayStay }: SchemaProblem): Violation {
  return { weight: 'new', message, remedy, causes: [path], mayStay };
}

/** Labels of Pod Security that no API server would take, and rules that none would compile. */
export const written: Judge = {
  readsOld: false,
  concerns: (sample) => isNamespace(sample) || isCrd(sample) || groupKindOf(sample) === `${POLICY}.${ADMISSION}`,
  judge({ subject: { object }, now }) {
    const problems = isNamespace(object) ? labelProblems(now.applied.metadata.labels) : mistakesIn(object);
    // An expression may compile once SOPS or Flux has filled it in.
    const isFinal = ({ path }: SchemaProblem): boolean => getIn(now.applied, path) === getIn(object, path);
    return { findings: problems.filter(isFinal).map(asViolation) };
  },
};

/** By an object's `spec`, which its copies on other clusters share. */
const known = new WeakMap<object, readonly SchemaProblem[]>();

function mistakesIn(object: KubeObject): readonly SchemaProblem[] {
  const { spec } = object;
  if (!isObject(spec)) return [];
  return getOrCreate(known, spec, () =>
    (isCrd(object) ? rulesIn(object) : policyOf(spec).expressions).flatMap(({ path, program: { mistake } }) =>
      mistake
        ? {
            path,
            message: `${formatPath(path.slice(isCrd(object) ? -3 : 0))} does not compile: ${mistake.problem}`,
            remedy: mistake.remedy,
          }
        : [],
    ),
  );
}
