import { sortBy } from '../../../../core/collections.js';
import { failure } from '../../../../core/diagnostics.js';
import {
  canonicalJson,
  compact,
  filterFields,
  isObject,
  type Json,
  type JsonObject,
  keysOf,
  listAt,
  mapChildren,
  mergeDeep,
  objectAt,
  own,
  setIn,
  stringAt,
} from '../../../../core/json.js';
import { type LabelSelector, matchesLabels, requirementsOf } from '../../../../core/kube/labels.js';
import { parseYaml } from '../context.js';
import type { ArgoCluster } from '../model.js';
import { CLUSTER_NAME, placeholder } from '../placeholders.js';
import { gitParameters, normalize } from './git.js';
import { flatten, NO_VALUE, renderEach, renderGeneral, type SetContext } from './templates.js';

/** The parameters of one Application. */
export interface Row {
  readonly real: JsonObject;
  /** The same, with placeholders for the cluster's name, labels and annotations. */
  readonly general: JsonObject;
  /** Of the cluster generator that gave them. */
  readonly selector?: LabelSelector;
}

type Generator = (spec: JsonObject, set: SetContext) => Row[] | Promise<Row[]>;

const generators: Readonly<Record<string, Generator>> = {
  list,
  clusters,
  git: async (spec, set) => withValues((await gitParameters(spec, set)).map(rowOf), spec, set),
  matrix,
  merge,
};

/** The kind of an entry of `generators`, such as `list`. */
export function kindOf(generator: Json | undefined): string {
  return `${keysOf(generator).find((key) => key !== 'selector') ?? 'empty'}`;
}

export async function generate(generator: Json | undefined, set: SetContext): Promise<Row[]> {
  const kind = kindOf(generator);
  const run = own(generators, kind);
  if (!run) {
    const isKnown = ['scmProvider', 'pullRequest', 'clusterDecisionResource', 'plugin'].includes(kind);
    const cause = `the ${kind} generator ${isKnown ? 'needs a live service' : 'is unknown'}`;
    throw failure(cause, 'Leave it to Argo CD, or write what it gives as a list generator.', set.origin);
  }
  const rows = await run(objectAt(generator, kind) ?? {}, set);
  const selector = objectAt(generator, 'selector');
  return selector ? rows.filter(({ real }) => matchesLabels(selector, flatten(real))) : rows;
}

function rowOf(real: JsonObject): Row {
  return { real, general: real };
}

function list(spec: JsonObject, { usesGo, origin }: SetContext): Row[] {
  const written = listAt(spec, 'elements').filter(isObject);
  const more = listAt(parseYaml(stringAt(spec, 'elementsYaml') ?? '', 'elementsYaml', origin)).filter(isObject);
  if (usesGo) return [...written, ...more].map(rowOf);
  const texts = written.flatMap(({ values, ...rest }) => [
    ...Object.values(rest),
    ...Object.values(objectAt(values) ?? {}),
  ]);
  if (texts.some((text) => typeof text !== 'string'))
    throw failure("without goTemplate, a list's values must be strings", 'Put them in quotes.', origin);
  return [...written.map((element) => flatten(element)), ...more].map(rowOf);
}

async function clusters(spec: JsonObject, set: SetContext): Promise<Row[]> {
  const selector: LabelSelector = objectAt(spec, 'selector') ?? {};
  // Any selector leaves out Argo CD's own cluster, unless that has a Secret.
  const chosen = (set.host ? [set.host] : sortBy(set.context.clusters.all, ({ name }) => name)).filter(
    ({ secretLabels }) =>
      secretLabels ? matchesLabels(selector, secretLabels) : requirementsOf(selector).length === 0,
  );
  const rows = await withValues(
    chosen.map((cluster) => ({ ...clusterRow(cluster, set), selector })),
    spec,
    set,
  );
  return spec.flatList === true ? [rowOf({ clusters: rows.map(({ real }) => real) })] : rows;
}

function clusterRow({ alias, server, project, secretLabels, spec }: ArgoCluster, { usesGo }: SetContext): Row {
  const [labels, annotations] = [secretLabels, objectAt(spec, 'properties')];
  const placeholders = (map: JsonObject | undefined, name: string): Json | undefined =>
    map && mapChildren(map, (_value, key) => placeholder({ path: [name, key] }));
  const params = (name: string, nameNormalized: string, metadata: JsonObject): JsonObject => {
    const nested = { name, nameNormalized, server, project, metadata: compact(metadata) };
    return usesGo ? nested : flatten(nested);
  };
  return {
    real: params(alias, normalize(alias), { labels, annotations }),
    general: params(CLUSTER_NAME, CLUSTER_NAME, {
      labels: placeholders(labels, 'labels'),
      annotations: placeholders(annotations, 'properties'),
    }),
  };
}

/** Adds a generator's `values`, which may read its other parameters. */
async function withValues(rows: readonly Row[], spec: JsonObject, set: SetContext): Promise<Row[]> {
  const template = objectAt(spec, 'values');
  if (!template) return [...rows];
  const [real, general] = await renderRows(template, rows, set);
  const add = (params: JsonObject, values: JsonObject = {}): JsonObject => ({
    ...params,
    ...(set.usesGo ? { values } : flatten({ values })),
  });
  return rows.map((row, index) => ({
    ...row,
    real: add(row.real, real[index]),
    general: add(row.general, general[index] ?? real[index]),
  }));
}

export function renderRows<T extends Json>(template: T, rows: readonly Row[], set: SetContext): Promise<[T[], T[]]> {
  const [real, general] = [rows.map((row) => row.real), rows.map((row) => row.general)];
  return Promise.all([renderEach(template, real, set), renderGeneral(template, general, set)]);
}

async function matrix(spec: JsonObject, set: SetContext): Promise<Row[]> {
  const [first, second, third] = listAt(spec, 'generators');
  if (!isObject(second) || third !== undefined)
    throw failure('a matrix must have two generators', 'Nest one matrix in another for more.', set.origin);
  const outer = await generate(first, set);
  const params = outer.map(({ real }) => real);
  const valuesPath = [kindOf(second), 'values'];
  const rendered = await renderEach(setIn(second, valuesPath, undefined), params, set);
  const rows = outer.map(async (a, index) => {
    const values = objectAt(second, ...valuesPath);
    const inner = setIn(rendered[index] ?? {}, valuesPath, values && (await valuesSoFar(values, a, set)));
    return (await generate(inner, set)).map((b) => {
      const clash = keysOf(a.real).find((key) => !set.usesGo && (b.real[key] ?? a.real[key]) !== a.real[key]);
      if (clash !== undefined)
        throw failure(`both generators of a matrix give the parameter ${clash}`, 'Rename one.', set.origin);
      return { ...combine(b, a), selector: a.selector ?? b.selector };
    });
  });
  return (await Promise.all(rows)).flat();
}

/** The `values` of a matrix's second generator may read either generator. This fills in those that read the first. */
async function valuesSoFar(values: JsonObject, row: Row, set: SetContext): Promise<JsonObject> {
  const entries = Object.entries(values).map(async ([key, text = '']) => {
    const fields = [...canonicalJson(text).matchAll(/(?<![\w)])\.(\w+)/g)].map(([, field = '']) => field);
    const readsSecond = set.usesGo && !fields.some((field) => field in row.real);
    const [filled = text] = readsSecond ? [] : await renderEach(text, [row.real], set).catch(() => []);
    return [key, canonicalJson(filled).includes(NO_VALUE) ? text : filled] as const;
  });
  return Object.fromEntries(await Promise.all(entries));
}

async function merge(spec: JsonObject, set: SetContext): Promise<Row[]> {
  const [keys, children] = [listAt(spec, 'mergeKeys'), listAt(spec, 'generators')];
  if (keys.length === 0 || children.length < 2)
    throw failure('a merge must have mergeKeys and at least two generators', 'Add them.', set.origin);
  const keyOf = ({ real }: Row): string => canonicalJson(filterFields(real, (key) => keys.includes(key)));
  const [base = [], ...overrides] = await Promise.all(children.map((child) => generate(child, set)));
  const indexes = [base, ...overrides].map((rows) => {
    const index = new Map(rows.map((row) => [keyOf(row), row]));
    if (index.size === rows.length) return index;
    throw failure('a generator of a merge gives the same mergeKeys twice', 'Choose keys that differ.', set.origin);
  });
  return base.map((row) => indexes.flatMap((index) => index.get(keyOf(row)) ?? []).reduce(combine));
}

function combine(base: Row, over: Row): Row {
  return { ...base, real: mergeDeep(base.real, over.real), general: mergeDeep(base.general, over.general) };
}
