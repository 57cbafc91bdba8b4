import { FanfoldError, failure } from '../../../../core/diagnostics.js';
import {
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  mapChildren,
  mergeDeep,
  objectAt,
  setIn,
  stringAt,
} from '../../../../core/json.js';
import { FINALIZER } from '../../../../deliver/sync/argocd.js';
import { mergePatch, parseYaml } from '../context.js';
import type { ArgoCluster } from '../model.js';
import { CLUSTER_NAME, generalise } from '../placeholders.js';
import { generate, kindOf, type Row } from './generators.js';
import { flatten, renderEach, renderGeneral, type SetContext } from './templates.js';

/** One Application of a set. */
export interface Generated {
  readonly object: JsonObject;
  readonly general: JsonObject;
  readonly selector?: JsonObject;
}

/** The Applications that one generator of an ApplicationSet makes. */
export async function expand(
  spec: JsonObject,
  generator: Json,
  set: SetContext,
  clusterOf: (application: JsonObject, hint?: string) => ArgoCluster | undefined,
): Promise<Generated[]> {
  const rows = await generate(generator, set);
  const own = withoutEmpty(objectAt(generator, kindOf(generator), 'template') ?? {});
  const template = {
    application: mergeDeep(objectAt(spec, 'template') ?? {}, objectAt(own) ?? {}),
    patch: stringAt(spec, 'templatePatch') ?? '',
  };
  const finish = ({ application, patch }: typeof template): JsonObject => {
    const isPreserved = getIn(spec, ['syncPolicy', 'preserveResourcesOnDeletion']) === true;
    const hasFinalizers = isPreserved || listAt(application, 'metadata', 'finalizers').length > 0;
    const made = hasFinalizers ? application : setIn(application, ['metadata', 'finalizers'], [FINALIZER]);
    return patched(made, patch, set);
  };
  const params = rows.map(({ real }) => real);
  const objects = (await renderEach(template, params, set)).map(finish);
  const clusters = objects.map((object, index) => clusterOf(object, clusterNameIn(params[index])));
  const general = await renderGeneral(template, withClusterNames(rows, clusters), set);
  return objects.map((object, index) => {
    const [cluster, rendered] = [clusters[index], general[index]];
    const { selector } = rows[index] ?? {};
    if (!cluster || !rendered) return { object, general: object, selector };
    try {
      return { object, general: generalise(object, finish(rendered), cluster), selector };
    } catch (error) {
      // A placeholder has spoilt the patch's YAML.
      if (!(error instanceof FanfoldError)) throw error;
      return { object, general: object, selector };
    }
  });
}

/** A list or a file that gives a cluster's address usually gives its name too. */
function clusterNameIn(params: JsonObject | undefined): string | undefined {
  const flat = flatten(params);
  return flat.cluster ?? flat['cluster.name'] ?? flat.clusterName;
}

/** A generator's template overrides the set's only where it says something. */
function withoutEmpty(value: Json): Json | undefined {
  if (!isObject(value)) return (isList(value) ? value.length > 0 : value) ? value : undefined;
  const entries = Object.entries(value).map(([key, child]) => [key, withoutEmpty(child ?? null)] as const);
  const kept = entries.filter(([key, child]) => child !== undefined || key === 'automated');
  return kept.length > 0 ? Object.fromEntries(kept.map(([key, child]) => [key, child ?? {}])) : undefined;
}

function patched(application: JsonObject, text: string, { origin }: SetContext): JsonObject {
  const patch = parseYaml(text, 'its templatePatch', origin) ?? {};
  if (!isObject(patch)) throw failure('its templatePatch is not a map', 'Correct the template.', origin);
  const finalizers = [application, patch].flatMap((each) => listAt(each, 'metadata', 'finalizers'));
  const merged = mergePatch(application, setIn(patch, ['spec', 'project'], undefined));
  return listAt(patch, 'metadata', 'finalizers').length > 0
    ? setIn(merged, ['metadata', 'finalizers'], finalizers)
    : merged;
}

/** A parameter that names the destination in every row, or has a folder of that name, stands for the cluster's name. */
function withClusterNames(rows: readonly Row[], clusters: readonly (ArgoCluster | undefined)[]): JsonObject[] {
  const mark = (value: Json | undefined, index: number): string | undefined => {
    const parts = typeof value === 'string' ? value.split('/') : [];
    const name = clusters[index]?.name ?? '/';
    return parts.includes(name) ? parts.map((part) => (part === name ? CLUSTER_NAME : part)).join('/') : undefined;
  };
  const everywhere = new Map<string, boolean>();
  const visit = (value: Json, path: readonly (string | number)[], index: number): Json => {
    const marked = mark(value, index);
    if (marked === undefined) return mapChildren(value, (child, step) => visit(child, [...path, step], index));
    const holds =
      everywhere.get(path.join()) ??
      rows.every(({ general }, row) => !clusters[row] || mark(getIn(general, path), row));
    everywhere.set(path.join(), holds);
    return holds ? marked : value;
  };
  return rows.map(({ general }, index) => visit(general, [], index) as JsonObject);
}
