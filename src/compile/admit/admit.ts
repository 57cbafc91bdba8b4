import { getOrCreate, groupBy, splitBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Output } from '../../output/output.js';
import type { Forms } from './forms.js';
import type { Judge } from './judge.js';
import { admissionPolicies } from './judges/bindings.js';
import { crdRules } from './judges/crd-rules.js';
import { podSecurity } from './judges/pod-security.js';
import { fleetRules } from './judges/rules.js';
import { asViolation, written } from './judges/written.js';
import { Panel } from './panel.js';
import { Published } from './published.js';
import { type Found, type ReportInput, report } from './report.js';
import { type Rendered, type Site, type Subject, sitesOf } from './sites.js';
import { refusedUpdatesIn } from './updates.js';

export interface AdmitInput extends Rendered, Pick<ReportInput, 'locate' | 'isQueued'> {
  readonly kinds: WorkloadKinds;
  readonly previous: Output;
}

export type Rendering = Pick<AdmitInput, 'catalogueOf' | 'locate'>;

export interface Admission {
  /** Warns of changes to immutable fields. Reading the old files is costly, so it is told where they may differ. */
  checkUpdates(mayDiffer: (cluster: string, unit: string) => boolean): void;
}

/** Rehearses admission on every cluster: reports what its API server would refuse, and what the fleet's Rules do. */
export function admit(input: AdmitInput, diagnostics: Diagnostics): Admission {
  const { fleet, kinds } = input;
  const isChecked = fleet.settings.validation !== 'off';
  const sites = sitesOf(input);
  const published = new Published(input.previous);
  const ofServers = [() => [written, crdRules], podSecurity(kinds), admissionPolicies()];
  const sources = [...(isChecked ? ofServers : []), fleetRules(fleet, sites, diagnostics)];

  const reach = new Map<Judge, Site[]>();
  for (const site of sites) {
    for (const judgesOn of sources) for (const judge of judgesOn(site)) getOrCreate(reach, judge, () => []).push(site);
  }
  const panels = splitBy(reach, ([judge, own]) =>
    [judge.readsOld, ...own.map(({ cluster }) => cluster.name)].join(),
  ).map(
    (alike) =>
      new Panel(
        alike.map(([judge]) => judge),
        alike[0][1],
        published,
      ),
  );
  const found: Found[] = [];
  for (const unit of new Set(sites.flatMap((site) => [...site.units.keys()]))) {
    // Kept for one unit at a time, since a fleet can have millions of different objects.
    const forms = new Map<Subject, Forms>();
    for (const panel of panels) panel.judge(unit, forms, found);
    for (const [subjects = [], alike] of groupBy(sites, (site) => site.units.get(unit))) {
      for (const subject of subjects.filter(({ recent }) => recent))
        for (const problem of subject.recent ?? [])
          found.push({ finding: asViolation(problem), subject, sites: alike });
    }
  }
  const context = { ...input, sites, published };
  report(found, context, diagnostics);
  return {
    checkUpdates: (mayDiffer) =>
      isChecked ? report(refusedUpdatesIn(sites, published, mayDiffer), context, diagnostics) : undefined,
  };
}
