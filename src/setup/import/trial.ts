import { rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { type Diagnostic, FanfoldError } from '../../core/diagnostics.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import { SETTINGS_FILE } from '../../core/model/settings.js';
import type { Plan, Planner } from '../../deliver/plan/plan.js';
import { VENDOR_FOLDER } from '../../fleet/sources/folder.js';
import { writeTree } from '../../system/store/scratch.js';
import { type Checkout, reasonOf } from './checkout.js';
import { fleetOf, type NewFleet } from './fleet-files.js';
import type { OldRepository, OldUnit, Skipped } from './model.js';

/** The stages that `import` runs on the fleet that it writes. */
export interface Builder {
  readonly plan: Planner;
  /** Missing if nothing may be downloaded. */
  readonly vendor?: (root: string) => Promise<unknown>;
}

/** A fleet that was written to `folder`, and that builds there. */
export interface Trial extends NewFleet {
  readonly folder: string;
  readonly plan: Plan;
}

type Attempt = Trial | (NewFleet & { readonly errors: readonly Diagnostic[] });

const LENIENT = `# Some objects break their schemas. Correct those that a build warns of, then remove this line.
validation: warn
`;

/** Builds the new fleet in a temporary folder, and leaves out the units that keep it from building. */
export async function tryFleet(
  repository: OldRepository,
  checkout: Checkout,
  builder: Builder,
): Promise<Trial & { skipped: Skipped[] }> {
  // One folder for all attempts, so that they share the cache and the vendored copies.
  const folder = checkout.scratch.make();
  const attempt = async (units: readonly OldUnit[], isStrict = false): Promise<Attempt> => {
    const fleet = fleetOf(repository.clusters, units, checkout);
    const settings = toYaml({ output: repository.output }) + (isStrict ? '' : LENIENT);
    const files = new Map([...fleet.files, [SETTINGS_FILE, settings]]);
    for (const each of ['templates', 'clusters', 'policies'])
      rmSync(join(folder, each), { recursive: true, force: true });
    writeTree(folder, files);
    try {
      await builder.vendor?.(folder);
      return { ...fleet, files, folder, plan: await builder.plan({ root: folder }) };
    } catch (error) {
      if (!(error instanceof FanfoldError)) throw error;
      return { ...fleet, errors: error.diagnostics.filter(({ severity }) => severity === 'error') };
    }
  };

  const first = await attempt(repository.units, true);
  if ('plan' in first) return { ...first, skipped: [] };
  const failed = new Map<OldUnit, Diagnostic>();
  for (;;) {
    const units = repository.units.filter((unit) => !failed.has(unit));
    const lenient = await attempt(units);
    if ('plan' in lenient) {
      const strict = failed.size > 0 ? await attempt(units, true) : first;
      return { ...('plan' in strict ? strict : lenient), skipped: [...failed].map(skippedFor) };
    }
    if (units.length === 0) throw new FanfoldError(lenient.errors);
    const cleared = new Set<OldUnit>();
    for (const error of lenient.errors) {
      const suspects = suspectsOf(error, lenient);
      if (suspects.length > 1) {
        // A file that several workloads read says nothing of which is at fault, so each is tried alone.
        for (const group of suspects.filter(([unit]) => unit && !failed.has(unit) && !cleared.has(unit))) {
          const alone = await attempt(group);
          const [cause] = 'errors' in alone ? alone.errors : [];
          for (const unit of group) {
            if (cause) failed.set(unit, cause);
            else cleared.add(unit);
          }
        }
        if (suspects.flat().some((unit) => failed.has(unit))) continue;
      }
      for (const unit of suspects.at(-1) ?? []) if (!failed.has(unit)) failed.set(unit, error);
    }
  }
}

/** The units that may have caused an error, by workload. */
function suspectsOf({ file = '', message, clusters }: Diagnostic, { workloads, read }: NewFleet): OldUnit[][] {
  const narrow = (from: typeof workloads, test: (unit: OldUnit) => unknown): typeof workloads => {
    const left = from.flatMap((workload) => {
      const [first, ...others] = workload.units.filter(test);
      return first ? { ...workload, units: [first, ...others] as const } : [];
    });
    return left.length > 0 ? left : from;
  };
  const name = /\bworkload ([a-z0-9.-]*[a-z0-9])/.exec(message)?.[1];
  const named = workloads.filter((workload) => workload.name === name);
  const onClusters = narrow(named.length > 0 ? named : workloads, ({ cluster }) => clusters?.includes(cluster));
  const isOwnChart = ({ draft }: OldUnit): boolean =>
    file.startsWith(`${VENDOR_FOLDER}/charts/${posix.basename(draft.spec.helm?.chart ?? '')}-`);
  const readers = narrow(onClusters, (unit) => read.get(unit)?.includes(file) === true || isOwnChart(unit));
  return readers.map(({ units }) => [...units]);
}

function skippedFor([{ id, cluster, file }, error]: readonly [OldUnit, Diagnostic]): Skipped {
  return { file, reason: `${id} on cluster ${cluster} would not build: ${reasonOf([error])}` };
}
