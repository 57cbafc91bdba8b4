import type { Diagnostics } from '../../../core/diagnostics.js';
import { formatPath, type Path } from '../../../core/json.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import type { FieldRemoval } from '../../../core/model/fleet.js';
import { at, type Origin } from '../../../core/origin.js';
import { shape } from '../../../core/shape.js';
import { documentReader } from './documents.js';

const SEGMENT = /\.([\p{L}_][\p{L}\p{N}_]*)|\["((?:[^"\\]|\\["\\/])*)"\]/guy;
const IDENTIFYING = ['apiVersion', 'kind', 'metadata', 'metadata.name'];

const readDocument = documentReader(
  'CustomTransform',
  shape.object(
    '',
    { apiGroup: shape.string(''), resource: shape.string('', { pattern: '^[a-z0-9-]+$' }), remove: shape.strings('') },
    ['apiGroup', 'resource'],
  ),
);

export function readCustomTransform(document: Document, diagnostics: Diagnostics): FieldRemoval | undefined {
  const theirs = readDocument(document, diagnostics);
  if (theirs === undefined) return undefined;
  const { name, spec, origin } = theirs;
  const paths = (spec.remove ?? []).flatMap((text, index) =>
    readPath(text, at(origin, 'spec', 'remove', index), diagnostics),
  );
  return { name, group: spec.apiGroup, resource: spec.resource, paths, origin: at(origin, 'spec', 'remove') };
}

function readPath(text: string, origin: Origin, diagnostics: Diagnostics): Path[] {
  const segments = [...text.slice(1).matchAll(SEGMENT)];
  const path = segments.map(([, name, quoted = '']) => name ?? quoted.replace(/\\(.)/g, '$1'));
  if (path.length === 0 || text !== `$${segments.map(([whole]) => whole).join('')}`) {
    const remedy = 'Write $ and then .name or ["name"] for each step. To reach into a list, use the jsonPatch trait.';
    diagnostics.error(origin, `"${text}" is not a path that a CustomTransform can remove`, remedy);
  } else if (IDENTIFYING.includes(formatPath(path))) {
    diagnostics.error(origin, `an object cannot do without ${formatPath(path)}`, 'Remove this entry.');
  } else return [path];
  return [];
}
