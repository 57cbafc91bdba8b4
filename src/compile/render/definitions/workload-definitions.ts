import type { Diagnostics } from '../../../core/diagnostics.js';
import { stringAt } from '../../../core/json.js';
import { groupKindOf, groupOf } from '../../../core/kube/object.js';
import { builtInKinds, type WorkloadKind, type WorkloadKinds } from '../../../core/kube/workload-kinds.js';
import type { Scope } from '../../../core/model/expressions/expression.js';
import type { Declared } from '../../../core/model/fleet.js';
import { compileHealth, definedKind } from '../../../core/model/health-rule.js';
import type { WorkloadDefinitionSpec } from '../../../core/model/kinds/workload-definition.js';
import { at, fileAndLine } from '../../../core/origin.js';
import { shape } from '../../../core/shape.js';
import { VARIABLES } from '../scopes.js';
import { makeUse, type Use } from '../step.js';
import type { Trait } from '../trait.js';
import { dependenciesFirst, type Link } from './order.js';
import { compileEmitter, orRefusal, readPath, sharedReads } from './templates.js';

type Definition = Declared<WorkloadDefinitionSpec>;

/** Replaces each object of one custom kind with the objects that its definition emits. */
export interface Expansion {
  readonly use: Use;
  readonly trait: Trait;
}

export function compileWorkloadDefinitions(
  definitions: readonly Definition[],
  diagnostics: Diagnostics,
): { kinds: WorkloadKinds; expansions: Expansion[] } {
  const byKind = new Map<string, Definition>();
  for (const definition of definitions) {
    const key = definedKind(definition.spec);
    if (isUsable(definition, key, byKind.get(key), diagnostics)) byKind.set(key, definition);
    // Only `collect` runs these expressions, but a mistake should already fail the build of a pull request.
    compileHealth(definition, diagnostics);
  }
  const custom = [...byKind].filter(([key]) => !builtInKinds.table.has(key) && !key.includes('*'));
  return {
    kinds: builtInKinds.with(custom.map(([key, definition]) => [key, kindOf(definition, diagnostics)])),
    expansions: expansionsOf(new Map(custom.filter(([, { spec }]) => spec.emit !== undefined)), diagnostics),
  };
}

function isUsable(
  { spec, origin }: Definition,
  key: string,
  earlier: Definition | undefined,
  diagnostics: Diagnostics,
): boolean {
  const refuse = (field: string, message: string, remedy: string): false => {
    diagnostics.error(at(origin, 'spec', field), message, remedy);
    return false;
  };
  if (spec.group.includes('/')) {
    return refuse('group', `"${spec.group}" is not an API group`, `Leave out the version: ${groupOf(spec.group)}.`);
  }
  if (earlier !== undefined) {
    return refuse('kind', `${key} is also defined at ${fileAndLine(earlier.origin)}`, 'Merge the two definitions.');
  }
  const layout = Object.keys(spec).find((field) => /Paths?$|^emit$/.test(field));
  if (!/^(\*\.)?[^*]*$/.test(spec.group) || !/^(\*|[^*]+)$/.test(spec.kind)) {
    const remedy = 'Write kind: "*" for every kind of a group, or group: "*.example.com" for every subgroup.';
    return refuse(spec.kind.includes('*') ? 'kind' : 'group', `${key} has a * in the wrong place`, remedy);
  }
  if (layout !== undefined && key.includes('*')) {
    return refuse(layout, `${key} covers several kinds, so it takes no ${layout}`, 'Define each kind by itself.');
  }
  if (layout !== undefined && builtInKinds.table.has(key)) {
    return refuse(layout, `${key} is built in, so it takes no ${layout}`, 'Remove it; only "health" may be given.');
  }
  return true;
}

function kindOf({ spec, origin }: Definition, diagnostics: Diagnostics): WorkloadKind {
  const [podTemplate, podSpec, replicas, selector] = (
    ['podTemplatePath', 'podSpecPath', 'replicasPath', 'selectorPath'] as const
  ).map((field) => readPath(spec[field], at(origin, 'spec', field), diagnostics));
  const images = spec.imagePaths
    ?.map((text, index) => readPath(text, at(origin, 'spec', 'imagePaths', index), diagnostics, true))
    .filter((path) => path !== undefined);
  return { podTemplate, podSpec: podSpec ?? (podTemplate && [...podTemplate, 'spec']), replicas, selector, images };
}

/** A kind is expanded before the kinds that it emits, so one pass is enough. */
function expansionsOf(expanding: ReadonlyMap<string, Definition>, diagnostics: Diagnostics): Expansion[] {
  const graph = new Map([...expanding].map(([key, definition]) => [key, linksOf(definition)]));
  return dependenciesFirst(graph, diagnostics)
    .reverse()
    .flatMap((key) => {
      const definition = expanding.get(key);
      if (definition === undefined) return [];
      const origin = at(definition.origin, 'spec', 'emit');
      const use = makeUse({ type: definition.name, internal: { name: 'expand' }, optional: true, origin }, key);
      return { use, trait: expander(key, definition, diagnostics) };
    });
}

function linksOf({ spec, origin }: Definition): Link[] {
  return (spec.emit ?? []).map((entry, index) => ({
    to: groupKindOf({ apiVersion: stringAt(entry, 'apiVersion') ?? '', kind: stringAt(entry, 'kind') ?? '' }),
    origin: at(origin, 'spec', 'emit', index, 'kind'),
  }));
}

function expander(key: string, { name, spec, origin }: Definition, diagnostics: Diagnostics): Trait {
  const emitter = compileEmitter(spec.emit ?? [], [...VARIABLES, 'object'], at(origin, 'spec', 'emit'), diagnostics);
  return {
    type: name,
    description: `Expands each ${spec.kind}.`,
    schema: shape.object('', {}),
    reads: sharedReads(emitter.reads),
    suits: (object) => groupKindOf(object) === key,
    apply: (object, _properties, { scope }) =>
      orRefusal((problems) => ({
        object: null,
        emit: emitter.emit({ ...(scope as Scope), object }, problems).map((each) => ({ object: each })),
      })),
  };
}
