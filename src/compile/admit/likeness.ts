// Clusters' copies of an object mostly differ in a label or a variable, which few judges look at. So a copy is compared
// with the first one once, and goes only before the judges that the difference can matter to.
import { canonicalJson, equal, getIn, type Path } from '../../core/json.js';
import { isInert } from '../../core/kube/admission/defaults.js';
import { DIGEST_ANNOTATION } from '../../core/kube/marks.js';
import { changedPaths } from '../../core/moulds.js';
import type { Case } from './case.js';
import type { Answer, Finding, Judge } from './judge.js';

/** What one judge says of the copies that differ from the first in one set of fields. */
interface Opinion {
  readonly judge: Judge;
  /** The indexes of the fields that its first answer depends on. */
  readonly heeded: readonly number[];
  /** By their values. */
  readonly known: Map<string, readonly Finding[]>;
}

/** The judges, sorted for the copies that differ in these fields. */
interface Sorting {
  readonly paths: readonly Path[];
  /** The findings of those that do not care. Missing if a field may change others, as by their defaults. */
  readonly unchanged?: readonly Finding[];
  readonly open: readonly Opinion[];
}

const DIGEST = ['metadata', 'annotations', DIGEST_ANNOTATION];
/** When a judge reads a value that differs on every cluster, nothing recurs. */
const MOST_KNOWN = 64;

/** The first copy of an object, with each judge's answer. */
export class Likeness {
  readonly findings: readonly Finding[];
  private readonly answers: readonly Answer[];
  private readonly sortings: Sorting[] = [];

  constructor(
    private readonly first: Case,
    private readonly judges: readonly Judge[],
  ) {
    this.answers = judges.map((judge) => judge.judge(first));
    this.findings = this.answers.flatMap(({ findings }) => findings);
  }

  /** The findings for another copy, or undefined if it is too different. */
  findingsFor(on: Case): readonly Finding[] | undefined {
    const { object, digest } = on.subject;
    const paths = changedPaths(this.first.subject.object, object);
    if (paths === undefined) return undefined;
    paths.push(DIGEST);
    let sorted = this.sortings.find((each) => equal(each.paths, paths));
    if (sorted === undefined) this.sortings.unshift((sorted = this.sort(paths)));
    this.sortings.length = Math.min(this.sortings.length, MOST_KNOWN);
    if (sorted.unchanged === undefined) return undefined;
    let all = sorted.unchanged;
    for (const { judge, heeded, known } of sorted.open) {
      const key = heeded
        .map((index) => (paths[index] === DIGEST ? digest : canonicalJson(getIn(object, paths[index] ?? []))))
        .join();
      let findings = known.get(key);
      if (findings === undefined) {
        const answer = judge.judge(on);
        findings = answer.findings;
        // With other values, the judge may have gone on to read further fields.
        if (known.size < MOST_KNOWN && heededBy(answer, paths).every((index) => heeded.includes(index)))
          known.set(key, findings);
      }
      if (findings.length > 0) all = [...all, ...findings];
    }
    return all;
  }

  private sort(paths: readonly Path[]): Sorting {
    if (!paths.every((path) => isInert(this.first.subject.object, path))) return { paths, open: [] };
    const heeded = this.answers.map((answer) => heededBy(answer, paths));
    return {
      paths,
      unchanged: this.answers.flatMap(({ findings }, index) => (heeded[index]?.length ? [] : findings)),
      open: this.judges.flatMap((judge, index) =>
        heeded[index]?.length ? { judge, heeded: heeded[index], known: new Map() } : [],
      ),
    };
  }
}

function heededBy({ dependsOn }: Answer, paths: readonly Path[]): number[] {
  const heeded: number[] = [];
  for (let index = 0; index < paths.length; index++) if (dependsOn?.(paths[index] ?? []) ?? true) heeded.push(index);
  return heeded;
}
