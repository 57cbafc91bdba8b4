import { compareText, getOrCreate, unique } from '../core/collections.js';
import { own, type StringMap } from '../core/json.js';
import { count, listSome } from '../core/words.js';

export interface LabelledCluster {
  readonly name: string;
  readonly labels: StringMap;
}

export interface ClusterSet {
  /** Such as `env=prod, 412 clusters`. */
  readonly description: string;
  /** Sorted. */
  readonly names: readonly string[];
}

/** A remark. One with `clusters` holds only there. */
export interface Notice {
  readonly message: string;
  readonly clusters?: ClusterSet;
}

/** A condition on one label, or several joined, with the clusters that meet it. */
interface Term {
  readonly text: string;
  readonly matches: ReadonlySet<string>;
}

/** More names, values or conditions than this are no longer read at a glance. */
const FEW = 3;
/** Only the most telling conditions are tried in combination. */
const COMBINED_TERMS = 6;

/** Names sets of a fleet's clusters by their shortest true description. */
export class ClusterSets {
  private readonly all: ReadonlySet<string>;
  /** By label key, then by value. */
  private readonly byLabel = new Map<string, Map<string, string[]>>();
  private readonly labels: ReadonlyMap<string, StringMap>;

  /** `fresh` are the clusters that have only just joined the fleet. */
  constructor(
    clusters: readonly LabelledCluster[],
    private readonly fresh: ReadonlySet<string> = new Set(),
  ) {
    this.labels = new Map(clusters.map(({ name, labels }) => [name, labels]));
    this.all = new Set(this.labels.keys());
    for (const { name, labels } of clusters) {
      for (const [key, value] of Object.entries(labels)) {
        const values = getOrCreate(this.byLabel, key, () => new Map<string, string[]>());
        getOrCreate(values, value, () => []).push(name);
      }
    }
  }

  /** `running` are the clusters that have the workload in question, which makes `all that run it` a description. */
  of(members: Iterable<string>, running?: ReadonlySet<string>): ClusterSet {
    const names = unique(members).sort();
    return { description: this.describe(names, running), names };
  }

  /** For the clusters that remain once the others have been told of. */
  rest(members: readonly string[]): ClusterSet {
    const set = this.of(members);
    const description = `the other ${count(members.length, 'cluster')}`;
    return members.length > FEW && description.length < set.description.length ? { ...set, description } : set;
  }

  private describe(names: readonly string[], running: ReadonlySet<string> | undefined): string {
    if (names.length < 2) return names[0] ?? 'no cluster';
    const amount = count(names.length, 'cluster');
    const members = new Set(names);
    const known = names.every((name) => this.all.has(name));
    if (known && names.length === this.all.size) return `all ${amount}`;

    const wholes = known ? [{ text: 'all', matches: this.all }, ...this.conjunctions(names)] : [];
    if (running && names.every((name) => running.has(name))) wholes.push({ text: 'all that run it', matches: running });
    const rules = [...wholes.flatMap((term) => this.narrowed(term, members)), ...this.widened(members)];
    const candidates = rules.map((rule) => `${rule}, ${amount}`);
    if (names.length <= FEW + 1) candidates.push(listSome(names));
    return candidates.sort((a, b) => a.length - b.length || compareText(a, b))[0] ?? `${listSome(names)}, ${amount}`;
  }

  /** Conditions that every one of `names` meets, alone and in combination. */
  private conjunctions(names: readonly string[]): Term[] {
    const terms = this.sharedTerms(names).filter(({ matches }) => matches.size < this.all.size);
    const telling = terms.toSorted((a, b) => a.matches.size - b.matches.size).slice(0, COMBINED_TERMS);
    const combine = (base: Term, rest: readonly Term[], size: number): Term[] =>
      size === FEW || base.matches.size === names.length
        ? []
        : rest.flatMap((term, index) => {
            const matches = new Set([...base.matches].filter((name) => term.matches.has(name)));
            const joined = { text: `${base.text},${term.text}`, matches };
            return [joined, ...combine(joined, rest.slice(index + 1), size + 1)];
          });
    const ordered = terms.filter((term) => telling.includes(term));
    return [...terms, ...ordered.flatMap((term, index) => combine(term, ordered.slice(index + 1), 1))];
  }

  private sharedTerms(names: readonly string[]): Term[] {
    return [...this.byLabel.keys()].sort().flatMap((key) => {
      const found = unique(names.map((name) => own(this.labels.get(name), key)));
      const values = found.filter((value) => value !== undefined).sort();
      if (values.length < found.length || values.length > FEW) return [];
      const matches = new Set(values.flatMap((value) => this.byLabel.get(key)?.get(value) ?? []));
      return { text: values.length === 1 ? `${key}=${values.join()}` : `${key} in (${values.join()})`, matches };
    });
  }

  /** The term, with the exceptions that make it exact. */
  private narrowed({ text, matches }: Term, members: ReadonlySet<string>): string[] {
    const others = [...matches].filter((name) => !members.has(name)).sort();
    if (others.length === 0) return [text];
    const exceptions = this.sharedTerms(others)
      .filter((term) => ![...term.matches].some((name) => members.has(name)))
      .map((term) => term.text);
    if (others.length <= FEW) exceptions.push(listSome(others));
    if (others.every((name) => this.fresh.has(name))) exceptions.push('the new ones');
    return exceptions.map((exception) => `${text} except ${exception}`);
  }

  /** A label that covers most of the set, with the names of the rest. */
  private widened(members: ReadonlySet<string>): string[] {
    return [...this.byLabel].flatMap(([key, values]) =>
      [...values].flatMap(([value, names]) => {
        const left = members.size - names.length;
        if (left < 1 || left > FEW || names.length <= FEW || !names.every((name) => members.has(name))) return [];
        const rest = [...members].filter((name) => !names.includes(name));
        return `${key}=${value} plus ${listSome(rest)}`;
      }),
    );
  }
}
