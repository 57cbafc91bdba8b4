import { getOrCreate } from '../../../core/collections.js';
import { type Diagnostics, failure } from '../../../core/diagnostics.js';
import {
  getIn,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  mergeDeep,
  type Path,
  setIn,
  stringAt,
} from '../../../core/json.js';
import { readDocuments } from '../../../core/kube/yaml/read.js';
import type { ChartRequest, PathReference } from '../../../core/model/sources.js';
import type { SourceFolder } from '../folder.js';
import { type Chart, documentOf } from './chart.js';

/** The values files and the inline values, merged into one map. */
export function valuesFor(request: ChartRequest, chart: Chart, fleet: SourceFolder, problems: Diagnostics): JsonObject {
  const files = request.valuesFiles.filter((file) => !file.optional || fleet.typeOf(file) !== undefined);
  const layers = [...files.flatMap((file) => readValuesFile(file, fleet, problems)), ...request.values];
  const merged = layers.reduce(mergeDeep, {});
  // Helm reads null as a deletion only where the chart has a default. Elsewhere we must delete the value ourselves.
  return nullsIn(merged)
    .filter((path) => layers.some((layer) => (getIn(layer, path) ?? null) !== null) && !hasDefault(chart, path))
    .reduce((values, path) => setIn(values, path, undefined), merged);
}

function readValuesFile(file: PathReference, fleet: SourceFolder, problems: Diagnostics): JsonObject[] {
  return readDocuments(fleet.read(file), file.path, problems).map(({ value, origin }) => {
    if (!isObject(value)) throw failure('these values are not a map', 'Write them as key: value.', origin);
    if (getIn(value, ['sops', 'mac']) === undefined) return value;
    const remedy =
      'Put the secret values in a SOPS-encrypted Secret, list it under files, and give the chart its name.';
    throw failure(`${file.path} is encrypted, and a build never decrypts`, remedy, file.origin);
  });
}

function nullsIn(value: Json | undefined, path: Path = []): Path[] {
  if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => nullsIn(item, [...path, key]));
  return value === null ? [path] : [];
}

const defaults = new WeakMap<Chart, Json>();

/** A subchart's values are under its name or alias. `global` values apply to every subchart. */
function hasDefault(chart: Chart, path: Path): boolean {
  const values = getOrCreate(defaults, chart, () => documentOf(chart, 'values.yaml').value);
  if (getIn(values, path) !== undefined) return true;
  const aliased = listAt(documentOf(chart, 'Chart.yaml').value, 'dependencies').find(
    (dependency) => stringAt(dependency, 'alias') === path[0],
  );
  const name = stringAt(aliased, 'name') ?? path[0];
  return chart.subcharts.some((subchart) =>
    path[0] === 'global' ? hasDefault(subchart, path) : subchart.name === name && hasDefault(subchart, path.slice(1)),
  );
}
