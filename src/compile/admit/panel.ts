import { firstResult, getOrCreate, groupBy, splitBy } from '../../core/collections.js';
import type { KubeType } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { typeOf } from '../../output/manifest.js';
import { Case } from './case.js';
import { Forms } from './forms.js';
import type { Finding, Judge } from './judge.js';
import { Likeness } from './likeness.js';
import type { Published } from './published.js';
import type { Found } from './report.js';
import type { Site, Subject } from './sites.js';

/** What is known of one object's copies, on the clusters that share a catalogue. */
interface Copies {
  readonly judges: readonly Judge[];
  /** For copies that are new, and for those that are published as they are. */
  readonly likenesses: Map<string, Likeness[]>;
  readonly judged: Map<Subject, { readonly old: string | undefined; readonly findings: readonly Finding[] }>;
}

type ByVersion = Map<string, readonly Judge[]>;

/** The judges that the same clusters have, all of which either read old objects or do not. */
export class Panel {
  private readonly concerned = new Map<Catalogue, Map<string, ByVersion>>();
  private latest?: { catalogue: Catalogue; type: KubeType; judges: readonly Judge[] };

  constructor(
    private readonly judges: readonly Judge[],
    private readonly sites: readonly Site[],
    private readonly published: Published,
  ) {}

  judge(unit: string, forms: Map<Subject, Forms>, found: Found[]): void {
    const { published } = this;
    const readsOld = this.judges[0]?.readsOld;
    const known = new Map<readonly Judge[], Map<string, Copies>>();
    for (const [all = [], alike] of groupBy(this.sites, (site) => site.units.get(unit))) {
      const [{ catalogue }] = alike as [Site];
      const subjects = all.filter((subject) => this.judgesOf(subject, catalogue).length > 0);
      if (subjects.length === 0) continue;
      for (const sites of splitBy(alike, (site) => readsOld && published.versionOf(site, unit))) {
        for (const subject of subjects) {
          const judges = this.judgesOf(subject, catalogue);
          const byKey = getOrCreate(known, judges, () => new Map<string, Copies>());
          const copies = getOrCreate(
            byKey,
            subject.key,
            (): Copies => ({ judges, likenesses: new Map(), judged: new Map() }),
          );
          const earlier = readsOld ? published.find(sites[0], subject) : undefined;
          let result = copies.judged.get(subject);
          if (result === undefined || result.old !== earlier?.digest) {
            const on = new Case(
              subject,
              getOrCreate(forms, subject, () => new Forms(subject, catalogue)),
              sites[0],
              earlier,
            );
            result = { old: earlier?.digest, findings: findingsOn(on, earlier?.digest, copies) };
            copies.judged.set(subject, result);
          }
          for (const finding of result.findings) found.push({ finding, subject, sites });
        }
      }
    }
  }

  private judgesOf(subject: Subject, catalogue: Catalogue): readonly Judge[] {
    const type = typeOf(subject);
    // Objects of one kind lie together.
    const { latest } = this;
    if (latest?.catalogue === catalogue && latest.type.kind === type.kind && latest.type.apiVersion === type.apiVersion)
      return latest.judges;
    const byKind = getOrCreate(this.concerned, catalogue, () => new Map<string, ByVersion>());
    const byVersion = getOrCreate(byKind, type.kind, (): ByVersion => new Map());
    const judges = getOrCreate(byVersion, type.apiVersion, () =>
      this.judges.filter((judge) => judge.concerns(type, catalogue)),
    );
    this.latest = { catalogue, type, judges };
    return judges;
  }
}

/** Enough for the forms that an object has in different environments, and few enough to try in turn. */
const MOST_LIKENESSES = 6;

function findingsOn(on: Case, old: string | undefined, { judges, likenesses }: Copies): readonly Finding[] {
  const { digest, workload, isSealed, isFilledLater } = on.subject;
  const judgeAfresh = (): Finding[] => judges.flatMap((judge) => judge.judge(on).findings);
  if (isSealed || isFilledLater || (old ?? digest) !== digest) return judgeAfresh();
  const firsts = getOrCreate(likenesses, `${workload} ${old === undefined}`, () => []);
  const findings = firstResult(firsts, (first) => first.findingsFor(on));
  if (findings || firsts.length === MOST_LIKENESSES) return findings ?? judgeAfresh();
  const first = new Likeness(on, judges);
  firsts.unshift(first);
  return first.findings;
}
