// What is wrong with an object whatever cluster has it.
import { getOrCreate } from '../../../core/collections.js';
import { formatPath, isObject } from '../../../core/json.js';
import { labelProblems } from '../../../core/kube/admission/pod-security.js';
import { groupKindOf, isCrd, isNamespace, type KubeObject } from '../../../core/kube/object.js';
import type { SchemaProblem } from '../../../core/kube/schemas/problem.js';
import { type Judge, type Violation } from '../judge.js';
import { ADMISSION } from '../requests.js';
import { rulesIn } from './crd-rules.js';
import { POLICY, policyOf } from './policy.js';

/** The checks of validation that are newer than the first release, and rules that no API server would compile. */
export const written: Judge = {
  readsOld: false,
  concerns: () => true,
  judge({ subject: { object, recent = [], isSealed }, now }) {
    const more = isSealed ? [] : isNamespace(object) ? labelProblems(now.applied.metadata.labels) : mistakesIn(object);
    const toViolation = ({ path, message, remedy }: SchemaProblem): Violation => ({
      weight: 'new',
      message,
      remedy,
      causes: [path],
    });
    return { findings: [...recent, ...more].map(toViolation) };
  },
};

/** By an object's `spec`, which its copies on other clusters share. */
const known = new WeakMap<object, readonly SchemaProblem[]>();

function mistakesIn(object: KubeObject): readonly SchemaProblem[] {
  const { spec } = object;
  if (!isObject(spec) || !(isCrd(object) || groupKindOf(object) === `${POLICY}.${ADMISSION}`)) return [];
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
