import type { ParsedNode, YAMLMap } from 'yaml';
import { getOrCreate } from '../../collections.js';
import type { Path } from '../../json.js';
import { isMergeKey } from './convert.js';
import { yaml } from './library.js';
import { parse } from './parse.js';
import type { Source } from './source.js';

/** The offset of each field, nested like the value. It is far smaller than a syntax tree. */
type Outline = ReadonlyMap<string | number, Place> | undefined;

interface Place {
  readonly offset: number;
  readonly inside: Outline;
}

const outlines = new WeakMap<Source, { readonly inside: Outline }>();

/** The offset of a field, or of its nearest parent that exists. The text is parsed again on the first call. */
export function offsetOf(source: Source, path: Path): number | undefined {
  if (path.length === 0 || source.text === '') return undefined;
  let place: Partial<Place> = getOrCreate(outlines, source, () => ({ inside: outlineOf(source) }));
  for (const step of path) {
    const next = place.inside?.get(step);
    if (!next) break;
    place = next;
  }
  return place.offset;
}

function outlineOf(source: Source): Outline {
  const anchors = new Map<string, Outline>();

  const visit = (node: ParsedNode | null): Outline => {
    if (yaml().isAlias(node)) return anchors.get(node.source);
    let outline: Outline;
    if (yaml().isMap(node)) outline = visitMap(node);
    if (yaml().isSeq(node))
      outline = new Map(node.items.map((item, index) => [index, { offset: item.range[0], inside: visit(item) }]));
    if (node?.anchor) anchors.set(node.anchor, outline);
    return outline;
  };

  const visitMap = (node: YAMLMap.Parsed): Outline => {
    const outline = new Map<string | number, Place>();
    for (const { key, value } of node.items) {
      const inside = visit(value);
      if (isMergeKey(key)) for (const [name, place] of mergedPlaces(inside)) outline.set(name, place);
      else if (yaml().isScalar(key)) outline.set(key.source, { offset: key.range[0], inside });
    }
    return outline;
  };

  const parsed = parse(source.text);
  return 'root' in parsed ? visit(parsed.root) : undefined;
}

/** The entries that a merge key adds, from one map or a list of maps. Those that win come last. */
function mergedPlaces(outline: Outline): [string | number, Place][] {
  const entries = [...(outline ?? [])];
  return outline?.has(0) ? entries.reverse().flatMap(([, { inside }]) => [...(inside ?? [])]) : entries;
}
