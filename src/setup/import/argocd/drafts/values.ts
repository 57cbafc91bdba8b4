import { Diagnostics, failure } from '../../../../core/diagnostics.js';
import {
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  objectAt,
  type Path,
  setIn,
  stringAt,
} from '../../../../core/json.js';
import { readLeniently } from '../../../../fleet/sources/lenient.js';
import { parseYaml } from '../context.js';
import { fill, generalise } from '../placeholders.js';
import { type Source, withEnvironment } from '../sources/sources.js';

/** Helm's own limit on the index in a parameter's name. */
const LAST_INDEX = 65_536;

/** Argo CD ignores `values` if there is a `valuesObject`. */
export function inlineValues({ spec, general, application: { origin, cluster } }: Source): JsonObject {
  const object = objectAt(general, 'helm', 'valuesObject');
  if (object) return object;
  const real = parseYaml(stringAt(spec, 'helm', 'values') ?? '', 'helm.values', origin) ?? {};
  if (!isObject(real)) throw failure('its helm.values are not a map', 'Write them as key: value.', origin);
  const [document] = readLeniently(stringAt(general, 'helm', 'values') ?? '', '', new Diagnostics());
  return generalise(real, document?.value, cluster);
}

/** The value that `--set` makes of a parameter's text. */
export function parameterValue(parameter: Json, source: Source): Json {
  const { cluster } = source.application;
  const typed = (written: string): Json => {
    const general = written.replace(/\\(.)/gs, '$1');
    const text = fill(general, cluster);
    if (getIn(parameter, ['forceString']) === true) return general;
    if (/^(true|false|null)$/i.test(text)) return generalise(JSON.parse(text.toLowerCase()) as Json, general, cluster);
    if (!/^(0|[1-9]\d*|[-+]\d+)$/.test(text) || BigInt.asIntN(64, BigInt(text)) !== BigInt(text)) return general;
    return Number.isSafeInteger(Number(text)) ? generalise(Number(text), general, cluster) : BigInt(text);
  };
  const written = withEnvironment(stringAt(parameter, 'value') ?? '', source);
  const items = /^\{(.*)\}$/s.exec(fill(written, cluster))?.[1];
  return items === undefined ? typed(written) : items.split(/(?<!\\),/).map(typed);
}

/** A list in `values` replaces one from a file, so a parameter that changes one item must bring the others along. */
export function withParameter(values: JsonObject, name: string, value: Json, below: () => JsonObject): JsonObject {
  const path: Path = [...name.matchAll(/\[(\d+)\]|((?:\\.|[^.[\\])+)/g)].map(([, index, key = '']) =>
    index === undefined ? key.replace(/\\(.)/g, '$1') : Number(index),
  );
  let result = values;
  for (const [depth, step] of path.entries()) {
    if (typeof step !== 'number') continue;
    const above = path.slice(0, depth);
    const found = getIn(result, above) ?? getIn(below(), above);
    const list = isList(found) ? found : [];
    const gap = Array.from({ length: Math.min(step, LAST_INDEX) - list.length }, () => null);
    result = setIn(result, above, [...list, ...gap]);
  }
  return setIn(result, path, value);
}
