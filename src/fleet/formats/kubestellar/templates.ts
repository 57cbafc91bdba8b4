import type { Diagnostics } from '../../../core/diagnostics.js';
import { type Json, mapChildren, own } from '../../../core/json.js';
import { EXPAND_ANNOTATION } from '../../../core/kube/marks.js';
import type { SourceObject } from '../../../core/model/fleet.js';
import { at, type Origin } from '../../../core/origin.js';

const ANNOTATION = 'control.kubestellar.io/expand-templates';

/**
 * `{{ .name }}`, with the white space that its trim markers remove, and any `$` before it, which would escape our
 * `${{`.
 */
const LOOKUP = /(\$*)(?:\s*\{\{-\s|\{\{)\s*\.([\p{L}_][\p{L}\p{N}_]*)(?:\s+-\}\}\s*|\s*\}\})/gu;

/** A CEL example for each Go template construct. The remedy shows the first that applies. */
const EQUIVALENTS: readonly (readonly [RegExp, string])[] = [
  [/\{\{-?\s*(if|with)\b/, '${{ cluster.labels.env == "prod" ? "this" : "that" }}'],
  [/\{\{-?\s*range\b/, '${{ cluster.properties.hosts.map(host, "https://" + host).join(",") }}'],
  [/\{\{[^}]*\b(or|default)\b/, '${{ has(cluster.labels.tier) ? cluster.labels.tier : "standard" }}'],
  [/\{\{[^}]*\bprint[fl]?n?\b/, '${{ cluster.name + "-" + cluster.labels.region }}'],
  [/\{\{/, '${{ cluster.labels["example.com/key"] }} or ${{ cluster.properties.key }}'],
];

/** Rewrites an object's Go templates as our expressions, if it asks KubeStellar to expand them. */
export function adaptTemplates(source: SourceObject, diagnostics: Diagnostics): SourceObject {
  const { object, origin, template } = source;
  if (own(object.metadata.annotations, ANNOTATION) !== 'true') return source;
  if (template) {
    const message = `this object has both ${ANNOTATION} and ${EXPAND_ANNOTATION}`;
    diagnostics.error(at(origin, 'metadata', 'annotations', ANNOTATION), message, 'Keep one of the two syntaxes.');
    return source;
  }
  return { ...source, template: { value: rewrite(object, origin, diagnostics), usesLookup: true } };
}

function rewrite(value: Json, origin: Origin, diagnostics: Diagnostics): Json {
  if (typeof value === 'string') return value.includes('{{') ? rewriteText(value, origin, diagnostics) : value;
  return mapChildren(value, (child, step) => rewrite(child, at(origin, step), diagnostics));
}

function rewriteText(text: string, origin: Origin, diagnostics: Diagnostics): string {
  const rest = text.replace(LOOKUP, ' ');
  const equivalent = EQUIVALENTS.find(([construct]) => construct.test(rest))?.[1];
  if (equivalent === undefined) {
    return text.replace(
      LOOKUP,
      (_whole, dollars: string, key: string) => `\${{ ${dollars && `"${dollars}" + `}string(lookup["${key}"]) }}`,
    );
  }
  // The text is not quoted, as it may be a Secret's.
  diagnostics.error(
    origin,
    'this Go template is more than a plain {{ .name }} lookup',
    `Replace the annotation ${ANNOTATION} with ${EXPAND_ANNOTATION}: "true", and write it as in ${equivalent}.`,
  );
  return '';
}
