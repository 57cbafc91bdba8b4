import { getOrCreate, sortBy } from '../core/collections.js';
import type { Diagnostics } from '../core/diagnostics.js';
import { isObject, type JsonObject, type StringMap, stringAt } from '../core/json.js';
import { isLabelKey, isLabelValue, LABEL_FORM } from '../core/kube/labels.js';
import type { KubeObject } from '../core/kube/object.js';
import type { Document } from '../core/kube/yaml/read.js';
import { checkShape } from '../core/model/check.js';
import type { Declared } from '../core/model/fleet.js';
import { API_VERSION, documentShape, type Kind } from '../core/model/kinds/kind.js';
import { kinds } from '../core/model/kinds/table.js';
import { isName, NAME_RULE } from '../core/model/names.js';
import type { Settings } from '../core/model/settings.js';
import { at, fileAndLine, type Origin } from '../core/origin.js';
import { suggest } from '../core/words.js';

const shapes = new Map(kinds.map((kind) => [kind, documentShape(kind)]));

/** Definitions are named after the trait or kind that they define, and never become a label or a folder. */
const FREELY_NAMED = ['TraitDefinition', 'WorkloadDefinition'];

/** Checks a document of one of our kinds, found in the given folder. */
export function declare(
  { value, origin }: Document,
  where: { folder: Kind['folder']; paths: Settings['paths'] },
  diagnostics: Diagnostics,
): Declared | undefined {
  const kind = findKind({ value, origin }, where, diagnostics);
  return kind && declareAs(kind, { value, origin }, diagnostics);
}

/** Checks a document whose kind is known. */
export function declareAs(kind: Kind, { value, origin }: Document, diagnostics: Diagnostics): Declared | undefined {
  const what = `${kind.kind} ${stringAt(value, 'metadata', 'name') ?? ''}`.trim();
  if (!checkShape(shapes.get(kind) ?? {}, value, origin, what, diagnostics)) return undefined;

  const { metadata, spec = {} } = value as KubeObject & { spec?: JsonObject };
  const { name, labels = {}, annotations = {} } = metadata;
  checkLabels(labels, at(origin, 'metadata', 'labels'), diagnostics);
  if (!(FREELY_NAMED.includes(kind.kind) ? /^[A-Za-z][\w.-]*$/.test(name) : isName(name))) {
    diagnostics.error(at(origin, 'metadata', 'name'), `"${name}" cannot be the name of a ${kind.kind}`, NAME_RULE);
    return undefined;
  }
  return { kind: kind.kind, name, labels, annotations, spec, origin };
}

function findKind(
  { value, origin }: Document,
  { folder, paths }: { folder: Kind['folder']; paths: Settings['paths'] },
  diagnostics: Diagnostics,
): Kind | undefined {
  const here = kinds.filter((kind) => kind.folder === folder).map(({ kind }) => kind);
  const expected = `${paths[folder]}/ holds ${here.join(', ')}, with apiVersion: ${API_VERSION}.`;
  const name = stringAt(value, 'kind');
  const kind = kinds.find((each) => each.kind === name);
  if (!isObject(value) || name === undefined) {
    diagnostics.error(origin, `this document ${isObject(value) ? 'has no kind' : 'is not a map'}`, expected);
  } else if (!kind) {
    const known = kinds.map((each) => each.kind);
    diagnostics.error(at(origin, 'kind'), `unknown kind "${name}"`, suggest(name, known, expected));
  } else if (kind.folder !== folder) {
    const message = `a ${name} does not belong in ${paths[folder]}/`;
    diagnostics.error(at(origin, 'kind'), message, `Move it to ${paths[kind.folder]}/.`);
  } else return kind;
  return undefined;
}

function checkLabels(labels: StringMap, origin: Origin, diagnostics: Diagnostics): void {
  for (const [key, value] of Object.entries(labels)) {
    if (!isLabelKey(key)) {
      const remedy = `Use ${LABEL_FORM}, after an optional "domain/".`;
      diagnostics.error(at(origin, key), `"${key}" is not a label key`, remedy);
    } else if (!isLabelValue(value)) {
      diagnostics.error(at(origin, key), `the label ${key} has an invalid value`, `Use ${LABEL_FORM}.`);
    }
  }
}

/**
 * The documents of one kind, in name order. A name that is used twice is an error, and the platform keeps it. Two teams
 * both keep theirs, so that `--keep-going` need not stop the one that had it first.
 */
export function ofKind<Spec>(declared: readonly Declared[], kind: string, diagnostics: Diagnostics): Declared<Spec>[] {
  const byName = new Map<string, Declared[]>();
  const all = declared.filter((each) => each.kind === kind);
  for (const each of sortBy(all, ({ team = '' }) => team)) {
    const namesakes = getOrCreate(byName, each.name, () => []);
    const [first] = namesakes;
    if (namesakes.every(({ team }) => team !== undefined && team !== each.team)) namesakes.push(each);
    if (first === undefined) continue;
    const message = `${kind} "${each.name}" is already defined at ${fileAndLine(first.origin)}`;
    diagnostics.error(at(each.origin, 'metadata', 'name'), message, 'Rename or remove one of them.');
  }
  return sortBy([...byName.values()].flat(), ({ name }) => name) as Declared<Spec>[];
}
