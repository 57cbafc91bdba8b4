import { groupBy, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { equal, getIn, type Json, type JsonObject, objectAt, type Path, setIn } from '../../core/json.js';
import { isLabelValue } from '../../core/kube/labels.js';
import { opener } from '../../core/model/expressions/scan.js';
import { type SelectorSpec, select } from '../../core/model/selectors.js';
import { fileOrigin } from '../../core/origin.js';
import type { OldCluster } from './model.js';

/** A text for each of some clusters, by the cluster's name. */
export type ByCluster = ReadonlyMap<string, string>;

/** Says which of the old clusters a cluster is set up like, where no other label tells them apart. */
const PROFILE = 'profile';

/**
 * The clusters of the new fleet. It finds the label or the property that accounts for a difference between them, and
 * adds one if there is none. So a copy of a Cluster under a new name gets what the original gets.
 */
export class Inventory {
  /** By cluster, what expressions see of it. */
  private readonly facts: Map<string, JsonObject>;
  /** A selector relies on these labels, so no further cluster may get them. */
  private readonly closed: Set<string>;

  constructor(private readonly old: readonly OldCluster[]) {
    this.facts = new Map(
      old.map(({ name, labels, spec }) => [name, { name, labels, properties: objectAt(spec, 'properties') ?? {} }]),
    );
    this.closed = new Set(old.flatMap(({ labels }) => Object.keys(labels)));
  }

  get clusters(): OldCluster[] {
    return this.old.map(({ name, spec }) => {
      const properties = objectAt(this.facts.get(name), 'properties') ?? {};
      const labels = this.labelsOf(name);
      return { name, labels, spec: Object.keys(properties).length > 0 ? { ...spec, properties } : spec };
    });
  }

  /** One text that gives each cluster its own, if something that is known of the clusters accounts for them. */
  explain(texts: ByCluster, { byName = true } = {}): string | undefined {
    if (unique(texts.values()).length === 1) return [...texts.values()][0];
    const first = this.facts.get([...texts.keys()][0] ?? '');
    const known = ['labels', 'properties'].flatMap((map) =>
      Object.keys(objectAt(first, map) ?? {}).map((key): Path => [map, key]),
    );
    for (const path of byName ? [['name'], ...known] : known) {
      const templates = [...texts].map(([cluster, text]) => {
        const value = getIn(this.facts.get(cluster), path);
        return typeof value === 'string' && value !== '' ? replaceWord(text, value, expressionOf(path)) : undefined;
      });
      if (unique(templates).length === 1 && templates[0] !== undefined) return templates[0];
    }
    return undefined;
  }

  /** The same for paths. The part that differs becomes a label, since a new cluster has no folder of its own yet. */
  varyPath(paths: ByCluster, names: readonly string[]): string {
    const explained = this.explain(paths, { byName: false });
    if (explained !== undefined) return explained;
    const { start, end, middles } = commonEnds(paths);
    const isLabel = [...middles.values()].every((text) => text !== '' && isLabelValue(text));
    return start + expressionOf(this.add(isLabel ? 'labels' : 'properties', names, middles)) + end;
  }

  /** The same for any other text, which becomes a property with the first of `names` that is free. */
  vary(texts: ByCluster, names: readonly string[]): string {
    return this.explain(texts) ?? expressionOf(this.add('properties', names, texts));
  }

  /** A selector for exactly these clusters: the original's if that still fits, or else one by a label. */
  selector(names: readonly string[], original?: SelectorSpec): SelectorSpec {
    const all = [...this.facts].map(([name, facts]) => ({ name, labels: this.labelsOf(name), facts }));
    const fits = (spec: SelectorSpec): boolean => {
      const problems = new Diagnostics();
      const chosen = select(spec, 'cluster', all, fileOrigin(''), problems).map(({ name }) => name);
      return !problems.hasErrors && equal(chosen.sort(), names.toSorted());
    };
    const valuesOf = (key: string): string[] => unique(names.map((name) => this.labelsOf(name)[key] ?? '')).sort();
    const byLabel = (key: string, values = valuesOf(key)): SelectorSpec =>
      values.length === 1
        ? { matchLabels: { [key]: values[0] ?? '' } }
        : { matchExpressions: [{ key, operator: 'In', values }] };
    const given = [...(original ? [original] : []), {}].find(fits);
    if (given) return given;
    const keys = Object.keys(this.labelsOf(names[0] ?? '')).sort((a, b) => valuesOf(a).length - valuesOf(b).length);
    const profiles = (): ByCluster => new Map(all.map(({ name }) => [name, name]));
    const key = keys.find((each) => fits(byLabel(each))) ?? `${this.add('labels', [PROFILE], profiles())[1]}`;
    this.closed.add(key);
    return byLabel(key);
  }

  private labelsOf(cluster: string): OldCluster['labels'] {
    return (objectAt(this.facts.get(cluster), 'labels') ?? {}) as OldCluster['labels'];
  }

  /** Gives the clusters these values, under a name at which none of them has another. */
  private add(map: 'labels' | 'properties', names: readonly string[], values: ByCluster): Path {
    const isFree = (name: string): boolean =>
      [...values].every(([cluster, value]) => {
        const present = getIn(this.facts.get(cluster), [map, name]);
        return present === value || (present === undefined && !(map === 'labels' && this.closed.has(name)));
      });
    let name = names.find(isFree);
    for (let number = 2; name === undefined; number++) name = [`${names[0]}${number}`].find(isFree);
    for (const [cluster, value] of values) {
      const text: Json = value.split(`$${opener}`).join(opener);
      this.facts.set(cluster, setIn(this.facts.get(cluster) ?? {}, [map, name], text));
    }
    return [map, name];
  }
}

function expressionOf(path: Path): string {
  const steps = path.map((step) => (/^[A-Za-z_]\w*$/.test(`${step}`) ? `.${step}` : `['${step}']`));
  return `${opener} cluster${steps.join('')} }}`;
}

/** Replaces `word` wherever it is not part of a longer word, or of an expression. */
function replaceWord(text: string, word: string, replacement: string): string {
  const escaped = word.replace(/\W/g, '\\$&');
  const syntax = new RegExp(`\\$\\{\\{.*?\\}\\}|(?<![A-Za-z0-9$])(${escaped})(?![A-Za-z0-9])`, 'g');
  return text.replace(syntax, (whole, found) => (found === undefined ? whole : replacement));
}

/** Splits texts, between words, into the start and the end that they share and the middles that differ. */
function commonEnds(texts: ByCluster): { start: string; end: string; middles: ByCluster } {
  const words = new Map([...texts].map(([cluster, text]) => [cluster, text.split(/(?<=[/._-])|(?=[/._-])/)]));
  const lists = [...words.values()];
  const room = Math.min(...lists.map(({ length }) => length)) - 1;
  const isShared = (index: number): boolean => groupBy(lists, (list) => list.at(index)).size === 1;
  let [before, after] = [0, 0];
  while (before < room && isShared(before)) before++;
  while (before + after < room && isShared(-1 - after)) after++;
  const [first = []] = lists;
  return {
    start: first.slice(0, before).join(''),
    end: first.slice(first.length - after).join(''),
    middles: new Map([...words].map(([cluster, list]) => [cluster, list.slice(before, list.length - after).join('')])),
  };
}
