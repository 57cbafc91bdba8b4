import type { Diagnostics } from '../../core/diagnostics.js';
import { formatPath, getIn, isList, isObject, type JsonObject, objectAt, setIn, stringAt } from '../../core/json.js';
import { LAST_APPLIED, leftoversIn, withoutClusterValues } from '../../core/kube/copied.js';
import { DIGEST_ANNOTATION, EXPAND_ANNOTATION, WORKLOAD_LABEL } from '../../core/kube/marks.js';
import { describeObject, isKubeObject, type KubeObject } from '../../core/kube/object.js';
import type { Document } from '../../core/kube/yaml/read.js';
import type { SourceObject } from '../../core/model/fleet.js';
import { at, type Origin } from '../../core/origin.js';

const SERVER_SET = [
  'creationTimestamp',
  'deletionGracePeriodSeconds',
  'deletionTimestamp',
  'generation',
  'managedFields',
  'resourceVersion',
  'selfLink',
  'uid',
];

/** Metadata that is left on an object copied from a cluster or from our own output. */
const LEFT_BY_TOOLS = [
  ['annotations', LAST_APPLIED],
  ['annotations', DIGEST_ANNOTATION],
  ['labels', WORKLOAD_LABEL],
] as const;

/** The objects in one document, with lists flattened and what a server sets dropped. */
export function objectsIn({ value, origin }: Document, ownDocument: boolean, diagnostics: Diagnostics): SourceObject[] {
  if (isObject(value) && isListDocument(value)) {
    if (!isList(value.items)) checkEmptyList(value, origin, diagnostics);
    const items = isList(value.items) ? value.items : [];
    return items.flatMap((item, index) => {
      const document = { value: isObject(item) ? typed(item, value) : item, origin: at(origin, 'items', index) };
      return objectsIn(document, false, diagnostics);
    });
  }
  if (!isKubeObject(value) || value.apiVersion === '' || value.kind === '' || value.metadata.name === '') {
    reportMalformed({ value, origin }, diagnostics);
    return [];
  }
  const object = withoutServerFields(value);
  for (const { path, problem, remedy } of leftoversIn(value))
    diagnostics.warning(at(origin, ...path), `${describeObject(object)}: ${formatPath(path)} ${problem}`, remedy);
  const expand = getIn(object, ['metadata', 'annotations', EXPAND_ANNOTATION]);
  if (expand !== undefined && expand !== 'true' && expand !== 'false') {
    const place = at(origin, 'metadata', 'annotations', EXPAND_ANNOTATION);
    diagnostics.error(place, `${EXPAND_ANNOTATION} must be the string "true" or "false"`, 'Write "true", in quotes.');
  }
  return [{ object, origin, ownDocument, ...(expand === 'true' && { template: { value: object } }) }];
}

/** kubectl takes anything with `items` for a list, whatever its kind. */
function isListDocument(value: JsonObject): boolean {
  const kind = stringAt(value, 'kind');
  if (kind === undefined) return false;
  return isList(value.items) || kind === 'List' || (value.items === null && kind.endsWith('List'));
}

/** Objects under a misspelt `items`, or without their dash, would otherwise vanish from every cluster. */
function checkEmptyList(list: JsonObject, origin: Origin, diagnostics: Diagnostics): void {
  const stray = Object.keys(list).find(
    (key) => list[key] !== null && !['apiVersion', 'kind', 'metadata'].includes(key),
  );
  if (stray === undefined) return;
  diagnostics.error(
    at(origin, stray),
    'this List has no list of items',
    'Put its objects under "items:", each after "- ".',
  );
}

/** The items of a typed list, such as a RoleList, need not repeat their type. */
function typed(item: JsonObject, list: JsonObject): JsonObject {
  const kind = stringAt(list, 'kind')?.replace(/List$/, '');
  if (item.kind !== undefined || item.apiVersion !== undefined || !kind || list.apiVersion === undefined) return item;
  return { ...item, apiVersion: list.apiVersion, kind };
}

export function withoutServerFields(written: KubeObject): KubeObject {
  let object = setIn(withoutClusterValues(written), ['status'], undefined);
  for (const field of SERVER_SET) object = setIn(object, ['metadata', field], undefined);
  // Charts often leave these with nothing below, which means the same as leaving them out.
  for (const map of ['labels', 'annotations'])
    if (written.metadata[map] === null) object = setIn(object, ['metadata', map], undefined);
  for (const [map, key] of LEFT_BY_TOOLS) {
    const rest = setIn(object, ['metadata', map, key], undefined);
    const emptied = rest !== object && Object.keys(objectAt(rest, 'metadata', map) ?? {}).length === 0;
    object = emptied ? setIn(rest, ['metadata', map], undefined) : rest;
  }
  return object;
}

function reportMalformed({ value, origin }: Document, diagnostics: Diagnostics): void {
  const elsewhere = 'If it is not a manifest, move it into a folder whose name starts with "_".';
  const kind = stringAt(value, 'kind');
  const name = getIn(value, ['metadata', 'name']);
  if (!isObject(value)) {
    diagnostics.error(origin, 'this document is not a Kubernetes object', elsewhere);
  } else if (!kind || !stringAt(value, 'apiVersion')) {
    diagnostics.error(origin, `this document has no ${kind ? 'apiVersion' : 'kind'}`, `Add it. ${elsewhere}`);
  } else if (name !== undefined && name !== null && name !== '') {
    diagnostics.error(at(origin, 'metadata', 'name'), `the name of this ${kind} is not a string`, 'Put it in quotes.');
  } else {
    const generated = getIn(value, ['metadata', 'generateName']) !== undefined;
    const remedy = generated
      ? 'Replace generateName with a name: a sync must find the object again.'
      : 'Add metadata.name.';
    diagnostics.error(at(origin, 'metadata'), `this ${kind} has no name`, remedy);
  }
}
