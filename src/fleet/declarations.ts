import { groupBy, sortBy } from '../core/collections.js';
import type { Diagnostics } from '../core/diagnostics.js';
import { isObject, type JsonObject, type StringMap, stringAt } from '../core/json.js';
import { isLabelKey, isLabelValue } from '../core/kube/labels.js';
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
  if (!kind) return undefined;
  const what = `${kind.kind} ${stringAt(value, 'metadata', 'name') ?? ''}`.trim();
  if (!checkShape(shapes.get(kind) ?? {}, value, origin, what, diagnostics)) return undefined;

  const { metadata, spec = {} } = value as {
    metadata: { name: string; labels?: StringMap; annotations?: StringMap };
    spec?: JsonObject;
  };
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
    const remedy = suggest(
      name,
      kinds.map((each) => each.kind),
      expected,
    );
    diagnostics.error(at(origin, 'kind'), `unknown kind "${name}"`, remedy);
  } else if (kind.folder !== folder) {
    diagnostics.error(
      at(origin, 'kind'),
      `a ${name} does not belong in ${paths[folder]}/`,
      `Move it to ${paths[kind.folder]}/.`,
    );
  } else return kind;
  return undefined;
}

function checkLabels(labels: StringMap, origin: Origin, diagnostics: Diagnostics): void {
  const rule = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';
  for (const [key, value] of Object.entries(labels)) {
    if (!isLabelKey(key))
      diagnostics.error(at(origin, key), `"${key}" is not a label key`, `Use ${rule}, after an optional "domain/".`);
    else if (!isLabelValue(value))
      diagnostics.error(at(origin, key), `the label ${key} has an invalid value`, `Use ${rule}.`);
  }
}

/** The documents of one kind, in name order. A name that is used twice is an error. */
export function ofKind<Spec>(declared: readonly Declared[], kind: string, diagnostics: Diagnostics): Declared<Spec>[] {
  const byName = groupBy(
    declared.filter((each) => each.kind === kind),
    ({ name }) => name,
  );
  const firsts = [...byName.values()].flatMap(([first, ...others]) => {
    if (first === undefined) return [];
    for (const { name, origin } of others) {
      const message = `${kind} "${name}" is already defined at ${fileAndLine(first.origin)}`;
      diagnostics.error(at(origin, 'metadata', 'name'), message, 'Rename or remove one of them.');
    }
    return first;
  });
  return sortBy(firsts, ({ name }) => name) as Declared<Spec>[];
}
