import { compareText, getOrCreate, unique } from '../core/collections.js';
import { own, type StringMap } from '../core/json.js';
import { count, listSome } from '../core/words.js';

export interface LabelledCluster {
  readonly name: string;
  readonly labels: StringMap;
}

export interface ClusterGroup {
  /** Such as `env=prod, 412 clusters`. */
  readonly description: string;
  /** Sorted. */
  readonly names: readonly string[];
}

/** A message. If it has `clusters`, it applies only to those. */
export interface Notice {
  readonly message: string;
  readonly clusters?: ClusterGroup;
}

/** A condition on one label, or several joined, with the clusters that meet it. */
interface Term {
  readonly text: string;
  readonly matches: ReadonlySet<string>;
}

/** The most names, values or conditions that are easy to read in one description. */
const FEW = 3;
/** Only this many of the narrowest conditions are tried in combination. */
const COMBINED_TERMS = 6;

/** Finds the shortest exact description of any group of a fleet's clusters. */
export class ClusterDescriber {
  private readonly all: ReadonlySet<string>;
  /** By label key, then by value. */
  private readonly byLabel = new Map<string, Map<string, string[]>>();
  private readonly labels: ReadonlyMap<string, StringMap>;

  /** `fresh` are the clusters that this change adds to the fleet. */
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

  /** `running` are the clusters that have the workload. With it, the description can be `all that run it`. */
  of(members: Iterable<string>, running?: ReadonlySet<string>): ClusterGroup {
    const names = unique(members).sort();
    return { description: this.describe(names, running), names };
  }

  /** For the clusters that remain after the others have been listed. */
  rest(members: readonly string[]): ClusterGroup {
    const group = this.of(members);
    const description = `the other ${count(members.length, 'cluster')}`;
    return members.length > FEW && description.length < group.description.length ? { ...group, description } : group;
  }

  /** A message about `names`. It lists them only if they are fewer than the `total` that the reader has in view. */
  notice(message: string, names: readonly string[], total = Infinity): Notice {
    return names.length < total ? { message, clusters: this.of(names) } : { message };
  }

  private describe(names: readonly string[], running: ReadonlySet<string> | undefined): string {
    if (names.length < 2) return names[0] ?? 'no cluster';
    const amount = count(names.length, 'cluster');
    const members = new Set(names);
    const known = names.every((name) => this.all.has(name));
    if (known && names.length === this.all.size) return `all ${amount}`;

    const supersets = known ? [{ text: 'all', matches: this.all }, ...this.conjunctions(names)] : [];
    if (running && names.every((name) => running.has(name)))
      supersets.push({ text: 'all that run it', matches: running });
    const rules = [...supersets.flatMap((term) => this.withExceptions(term, members)), ...this.withAdditions(members)];
    const candidates = rules.map((rule) => `${rule}, ${amount}`);
    if (names.length <= FEW + 1) candidates.push(listSome(names));
    return candidates.sort((a, b) => a.length - b.length || compareText(a, b))[0] ?? `${listSome(names)}, ${amount}`;
  }

  /** Conditions that every one of `names` meets, alone and in combination. */
  private conjunctions(names: readonly string[]): Term[] {
    const terms = this.sharedTerms(names).filter(({ matches }) => matches.size < this.all.size);
    const narrowest = terms.toSorted((a, b) => a.matches.size - b.matches.size).slice(0, COMBINED_TERMS);
    const combine = (base: Term, rest: readonly Term[], size: number): Term[] =>
      size === FEW || base.matches.size === names.length
        ? []
        : rest.flatMap((term, index) => {
            const matches = new Set([...base.matches].filter((name) => term.matches.has(name)));
            const joined = { text: `${base.text},${term.text}`, matches };
            return [joined, ...combine(joined, rest.slice(index + 1), size + 1)];
          });
    const ordered = terms.filter((term) => narrowest.includes(term));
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
  private withExceptions({ text, matches }: Term, members: ReadonlySet<string>): string[] {
    const others = [...matches].filter((name) => !members.has(name)).sort();
    if (others.length === 0) return [text];
    const exceptions = this.sharedTerms(others)
      .filter((term) => ![...term.matches].some((name) => members.has(name)))
      .map((term) => term.text);
    if (others.length <= FEW) exceptions.push(listSome(others));
    if (others.every((name) => this.fresh.has(name))) exceptions.push('the new ones');
    return exceptions.map((exception) => `${text} except ${exception}`);
  }

  /** A label that covers most of the group, with the names of the rest. */
  private withAdditions(members: ReadonlySet<string>): string[] {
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
