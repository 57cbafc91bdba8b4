// A CustomResourceDefinition's `x-kubernetes-validations`.
import { getOrCreate } from '../../../core/collections.js';
import { parseFieldPath } from '../../../core/field-path.js';
import {
  equal,
  formatPath,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  own,
  type Path,
  stringAt,
} from '../../../core/json.js';
import { isNeverUpdated } from '../../../core/kube/marks.js';
import { groupOf, type KubeObject } from '../../../core/kube/object.js';
import { resourceOf } from '../../../core/kube/schemas/catalogue.js';
import { itemKey } from '../../../core/kube/schemas/list-keys.js';
import type { SchemaNode } from '../../../core/kube/schemas/node.js';
import { Memory, UNKNOWN } from '../../../core/model/rules/reads.js';
import { compileRule, Evaluation, type Program, type Verdict } from '../../../core/model/rules/rule.js';
import type { Case } from '../case.js';
import { CLUSTER_DECIDES, causesIn, type Finding, type Judge, oneLine } from '../judge.js';
import { crdKeyOf } from '../sites.js';

const VALIDATIONS = 'x-kubernetes-validations';
const programs = new Map<string, Program>();

function programOf(source: string, isCondition = true): Program {
  return getOrCreate(programs, `${isCondition} ${source}`, () => compileRule(source, ['self', 'oldSelf'], isCondition));
}

/** The schemas inside a schema, each with the steps to it. */
function partsOf(schema: Json | undefined): (readonly [Path, JsonObject])[] {
  const fields = Object.entries(objectAt(schema, 'properties') ?? {}).map(
    ([name, part]) => [['properties', name], part] as const,
  );
  const others = ['items', 'additionalProperties'].map((name) => [[name], objectAt(schema, name)] as const);
  return [...fields, ...others].flatMap(([steps, part]) => (isObject(part) ? [[steps, part] as const] : []));
}

const ruled = new WeakMap<object, boolean>();

/** Whether a schema or a part of it has a rule. */
function hasRules(schema: JsonObject): boolean {
  return getOrCreate(
    ruled,
    schema,
    () => schema[VALIDATIONS] !== undefined || partsOf(schema).some(([, part]) => hasRules(part)),
  );
}

/** Each rule of a CRD, with its path there. */
export function rulesIn(crd: KubeObject): { path: Path; source: string; program: Program }[] {
  const visit = (schema: JsonObject, path: Path): ReturnType<typeof rulesIn> => [
    ...listAt(schema, VALIDATIONS).flatMap((rule, index) => {
      const source = stringAt(rule, 'rule');
      return source === undefined
        ? []
        : { path: [...path, VALIDATIONS, index, 'rule'], source, program: programOf(source) };
    }),
    ...partsOf(schema).flatMap(([steps, part]) => (hasRules(part) ? visit(part, [...path, ...steps]) : [])),
  ];
  return listAt(crd, 'spec', 'versions').flatMap((version, index) =>
    visit(objectAt(version, 'schema', 'openAPIV3Schema') ?? {}, [
      'spec',
      'versions',
      index,
      'schema',
      'openAPIV3Schema',
    ]),
  );
}

const sources = new WeakMap<object, ReadonlySet<string>>();

export function hasRule(crd: KubeObject, source: string): boolean {
  const all = getOrCreate(
    sources,
    objectAt(crd, 'spec') ?? crd,
    () => new Set(rulesIn(crd).map((rule) => rule.source)),
  );
  return all.has(source);
}

interface Outcome {
  readonly source: string;
  readonly verdict: Exclude<Verdict, { is: 'true' }>;
  readonly message: string;
  readonly fieldPath: Path;
  readonly isTransition: boolean;
}

const memories = new WeakMap<SchemaNode, Memory<readonly Outcome[]>>();

/** Runs the rules of one field. */
function outcomesOf(self: Json, oldSelf: Json | undefined, node: SchemaNode, key: string): readonly Outcome[] {
  const scope = oldSelf === undefined ? { self } : { self, oldSelf };
  return getOrCreate(memories, node, () => new Memory()).recall(key, scope, (reads) => {
    // Whether there is an old value decides which rules run.
    reads.at('oldSelf');
    return (node.schema[VALIDATIONS] ?? []).flatMap((rule) => {
      const source = stringAt(rule, 'rule') ?? 'true';
      const [program, isOptional] = [programOf(source), rule.optionalOldSelf === true];
      const isTransition = program.uses.has('oldSelf');
      if (isTransition && !isOptional && oldSelf === undefined) return [];
      const evaluation = new Evaluation(scope, reads, { node, optional: isOptional ? 'oldSelf' : undefined });
      const verdict = evaluation.test(program);
      if (verdict.is === 'true') return [];
      const built = stringAt(rule, 'messageExpression');
      const message =
        verdict.is === 'error'
          ? `${verdict.problem}, in ${oneLine(source)}`
          : (evaluation.message(built === undefined ? undefined : programOf(built, false)) ??
            oneLine(stringAt(rule, 'message') || source));
      const fieldPath = parseFieldPath(stringAt(rule, 'fieldPath')?.replace(/^\./, '') ?? '') ?? [];
      return { source, verdict, message, fieldPath, isTransition };
    });
  }).result;
}

/** Calls `visit` for each value that has rules. `isKept` says that it, or something around it, has not changed. */
function walk(
  value: Json | undefined,
  old: Json | undefined,
  node: SchemaNode | undefined,
  { path, wasKept }: { path: Path; wasKept: boolean },
  visit: (value: Json, old: Json | undefined, node: SchemaNode, path: Path, isKept: boolean) => void,
): void {
  if (value === undefined || value === null || value === UNKNOWN || !node || !hasRules(node.schema as JsonObject))
    return;
  const isKept = wasKept || equal(value, old);
  if (node.schema[VALIDATIONS]) visit(value, old ?? undefined, node, path, isKept);
  if (isList(value)) {
    // Only the items of a list with keys can be paired with the old ones.
    const keys = node.schema['x-kubernetes-list-type'] === 'map' ? node.listKeys : [];
    const olds = new Map(keys.length > 0 ? listAt(old).map((item) => [itemKey(item, keys), item]) : []);
    for (const [index, item] of value.entries())
      walk(item, olds.get(itemKey(item, keys)), node.items, { path: [...path, index], wasKept: isKept }, visit);
  } else if (isObject(value)) {
    for (const name of Object.keys(value))
      walk(value[name], own(objectAt(old), name), node.field(name), { path: [...path, name], wasKept: isKept }, visit);
  }
}

function judge({ subject, now, old, site }: Case): Finding[] {
  const { object } = subject;
  const crd = `${resourceOf(object, site.catalogue)}.${groupOf(object.apiVersion)}`;
  const key = crdKeyOf(crd);
  // The server converts the old object to the new one's version, which we cannot do.
  const before = old?.stored.apiVersion === object.apiVersion ? { ...old.stored, status: UNKNOWN } : undefined;
  const findings: Finding[] = [];
  const root = site.catalogue.schemaOf(object.apiVersion, object.kind);
  walk(
    old ? { ...now.stored, status: UNKNOWN } : now.stored,
    before,
    root,
    { path: [], wasKept: false },
    (self, oldSelf, node, path, isKept) => {
      for (const { source, verdict, message, fieldPath, isTransition } of outcomesOf(
        self,
        oldSelf,
        node,
        `${subject.key} ${path.join()}`,
      )) {
        if (isTransition && old && (!before || isNeverUpdated(object))) continue;
        if (verdict.is === 'unknown') {
          const { mistake, lack } = programOf(source);
          // A mistake is reported in the CRD, unless that was pulled from a cluster, which must have compiled it.
          if (mistake && site.find(key)) continue;
          // A rule that needs the live object, such as its status, has nothing to refuse while the object stays the same.
          if (old === now && !lack && !mistake) continue;
          const title = `a rule of the CRD ${crd}`;
          findings.push({ title, why: verdict.why, remedy: CLUSTER_DECIDES, at: { key, source } });
          continue;
        }
        // A value of the wrong type has been reported, and the server would not run the rules.
        if (verdict.is === 'error' && site.catalogue.validate(object).problems.length > 0) continue;
        const field = [...path, ...fieldPath];
        const id = `${formatPath(field) || 'the object'} breaks a rule of its CRD`;
        const causes = fieldPath.length > 0 ? [] : causesIn('self', verdict.causes).map((cause) => [...path, ...cause]);
        findings.push({
          ...{ weight: 'new', id: `${id} ${source}`, message: `${id}: ${message}`, judges: [key], mutable: true },
          remedy: isTransition
            ? 'The API server refuses this change. Undo it, or give the object a new name.'
            : `Change it, so that it meets the rule in ${crd}.`,
          causes: causes.length > 0 ? causes : [field],
          rule: { crd, source, isKept: isKept && !isTransition },
        });
      }
    },
  );
  return findings;
}

export const crdRules: Judge = {
  readsOld: true,
  concerns({ apiVersion, kind }, catalogue) {
    const root = catalogue.schemaOf(apiVersion, kind);
    return root?.dialect.source === 'custom' && hasRules(root.schema as JsonObject);
  },
  judge: (on) => ({ findings: judge(on) }),
};
