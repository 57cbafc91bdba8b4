import {
  canonicalJson,
  compact,
  filterFields,
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  mapChildren,
  objectAt,
  stringAt,
} from '../../core/json.js';
import { PULLED_FORMAT, type PulledSchema } from './pulled.js';

/** Keywords that validation never reads, and that are most of a CRD's size. */
const UNREAD = new Set(['description', 'title', 'example', 'externalDocs']);
const NESTING = new Set(['items', 'additionalProperties', 'not', 'allOf', 'anyOf', 'oneOf']);
/** Strict, since the name becomes a file name. */
const CRD_NAME = /^[a-z0-9][a-z0-9-]*\.[a-z0-9.-]+$/;
const LINE_WIDTH = 120;

/** What validation needs of a CRD: no metadata, no conversion webhook, no prose. Nothing if it is not a CRD. */
export function toPulledSchema(definition: JsonObject, cluster: string): PulledSchema | undefined {
  const text = (...path: string[]): string | undefined => stringAt(definition, 'spec', ...path);
  const [group, kind, plural] = [text('group'), text('names', 'kind'), text('names', 'plural')];
  const name = `${plural}.${group}`;
  if (!group || !kind || !plural || !CRD_NAME.test(name)) return undefined;
  const versions = listAt(definition, 'spec', 'versions').map((version) => {
    const schema = objectAt(version, 'schema', 'openAPIV3Schema');
    return compact({
      name: stringAt(version, 'name'),
      served: getIn(version, ['served']) === true,
      // With this subresource the server drops an object's status, so no rule sees it.
      subresources: objectAt(version, 'subresources', 'status') && { status: {} },
      schema: schema && { openAPIV3Schema: slimSchema(schema) },
    });
  });
  return { name, cluster, spec: compact({ group, names: { kind, plural }, scope: text('scope'), versions }) };
}

/** Drops unread keywords. A field that is itself named `description` is not a keyword, and stays. */
function slimSchema(schema: Json): Json {
  if (!isObject(schema)) return mapChildren(schema, slimSchema);
  const kept = filterFields(schema, (keyword) => !UNREAD.has(keyword));
  return mapChildren(kept, (value, keyword) => {
    if (keyword === 'properties' && isObject(value)) return mapChildren(value, slimSchema);
    return NESTING.has(String(keyword)) ? slimSchema(value) : value;
  });
}

export function storedText(pulled: PulledSchema): string {
  return `${layOut({ format: PULLED_FORMAT, ...pulled }, '')}\n`;
}

/** Sorted JSON with each short value on one line, so that files are small and diffs readable. */
function layOut(value: Json | undefined, indent: string): string {
  const line = canonicalJson(value);
  if (line.length <= LINE_WIDTH || !(isList(value) || isObject(value))) return line;
  const inner = `${indent} `;
  if (isList(value)) return `[\n${value.map((item) => inner + layOut(item, inner)).join(',\n')}\n${indent}]`;
  const keys = Object.keys(value).sort();
  return `{\n${keys.map((key) => `${inner}${JSON.stringify(key)}:${layOut(value[key], inner)}`).join(',\n')}\n${indent}}`;
}
