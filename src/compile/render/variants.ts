import { getOrCreate, groupBy, sortBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { sha256 } from '../../core/hash.js';
import type { StringMap } from '../../core/json.js';
import type { Scope } from '../../core/model/expressions/expression.js';
import type { Cluster, Content, Fleet, Workload } from '../../core/model/fleet.js';
import type { Sources } from '../../core/model/sources.js';
import type { ObjectSelection } from '../place/placement.js';
import { type SyncSettings, syncSettings } from '../sync/settings.js';
import { isFilledByFlux } from '../sync/variables.js';
import { contentsOf, type Schemas } from './catalogues.js';
import { ObjectTemplates, scopeFor } from './engine/object-templates.js';
import type { Job } from './jobs/jobs.js';
import type { Step } from './step.js';

/** What decides the objects that a workload's traits start from. */
export interface Start extends Pick<Job, 'namespace' | 'isBroken'> {
  readonly contents: readonly Pick<Content, 'objects' | 'sealed'>[];
  readonly selections: readonly ObjectSelection[];
  readonly variables: StringMap | undefined;
  /** Flux fills variables once more, in the cluster. */
  readonly isFilledAgain: boolean;
  /** A Location hides some of the cluster's attributes. */
  readonly isPartlyHidden: boolean;
  /** Only if an object has expressions: what they see, on the first of the clusters. */
  readonly scope?: Scope;
}

/** All that decides what a cluster gets of a workload. Equal parts of two variants are the same object. */
export interface Variant {
  readonly start: Start;
  readonly steps: readonly Step[];
  readonly sync: SyncSettings;
}

/** Some variants of one workload, which are rendered, cached and sent to a thread together. */
export interface Batch {
  readonly workload: Workload;
  readonly schemas: Schemas;
  readonly variants: readonly Variant[];
}

export interface Lot {
  readonly batch: Batch;
  /** All of its workload's. */
  readonly jobs: readonly Job[];
  /** The jobs that each variant stands for, by their place in that list. */
  readonly places: readonly (readonly number[])[];
}

interface Input {
  readonly fleet: Fleet;
  readonly sources: Sources;
  readonly schemasOf: (cluster: Cluster) => Schemas;
  readonly fingerprint: (value: unknown) => string;
}

/** Finds the different results that the jobs will have. So the work grows with those, not with the clusters. */
export function lotsOf(jobs: readonly Job[], input: Input, diagnostics: Diagnostics): Lot[] {
  const syncOf = syncSettings(input.fleet);
  const seen = new Map<unknown, number>();
  const numberOf = (part: unknown): number => getOrCreate(seen, part, () => seen.size);
  const byWorkload = groupBy(jobs, (job) => job.workload);
  return input.fleet.workloads.flatMap((workload) => {
    const own = byWorkload.get(workload.name) ?? [];
    const startOf = starts(workload, input, diagnostics.about(workload.name));
    const bySchemas = groupBy(own.keys(), (place) => input.schemasOf((own[place] as Job).cluster));
    return [...bySchemas].flatMap(([schemas, alike]) => {
      const variants = new Map<string, { name: string; variant: Variant; places: number[] }>();
      for (const place of alike) {
        const job = own[place] as Job;
        const [{ steps }, sync] = [job, syncOf(workload.name, job.cluster.name)];
        const { start, key } = startOf(job, sync);
        let numbers = `${numberOf(key)} ${numberOf(sync)}`;
        for (const step of steps) numbers += ` ${numberOf(step.key)}`;
        const { places } = getOrCreate(variants, numbers, () => ({
          name: [key, input.fingerprint(sync), ...steps.map((step) => step.key)].join(''),
          variant: { start, steps, sync },
          places: [],
        }));
        places.push(place);
      }
      return inBatches([...variants.values()]).map((some) => ({
        batch: { workload, schemas, variants: some.map(({ variant }) => variant) },
        jobs: own,
        places: some.map(({ places }) => places),
      }));
    });
  });
}

function starts(
  workload: Workload,
  { fleet, sources, fingerprint }: Input,
  diagnostics: Diagnostics,
): (job: Job, sync: SyncSettings) => { start: Start; key: string } {
  const templates = new ObjectTemplates(diagnostics);
  const known = new Map<string, { start: Start; key: string }>();
  return (job, settings) => {
    const { namespace, isBroken, variables, requests, assignment } = job;
    const { selections, visibleFacts } = assignment;
    const contents = contentsOf(workload, job, sources);
    const isFilledAgain = variables !== undefined && isFilledByFlux({ settings, output: fleet.settings.output });
    const isPartlyHidden = visibleFacts !== undefined;
    let scope: Scope | undefined;
    let key = `${namespace ?? ''} ${isBroken} ${isFilledAgain} ${isPartlyHidden} ${variables && JSON.stringify(variables)}`;
    for (const request of requests) key += `\0${request.key}`;
    for (const { policy } of selections) key += `\0${policy}`;
    for (const content of contents) {
      for (const source of templates.in(content))
        key += `\0${fingerprint(templates.partRead(source, (scope ??= scopeFor(job))))}`;
    }
    return getOrCreate(known, key, () => ({
      key,
      start: {
        ...{ namespace, isBroken, variables, isFilledAgain, isPartlyHidden, selections, scope },
        contents: contents.map(({ objects, sealed }) => ({ objects, sealed })),
      },
    }));
  };
}

const SMALLEST_BATCH = 128;

/**
 * Sorted, so that a batch holds variants that share their first steps. A variant's own name decides whether a batch ends
 * with it, so one more cluster changes one batch, and the others stay in the cache.
 */
function inBatches<T extends { readonly name: string }>(all: T[]): T[][] {
  if (all.length <= SMALLEST_BATCH) return [all];
  const batches: T[][] = [];
  let open: T[] | undefined;
  for (const each of sortBy(all, ({ name }) => name)) {
    if (open === undefined) batches.push((open = []));
    if (open.push(each) >= SMALLEST_BATCH && sha256(each.name) < '08') open = undefined;
  }
  return batches;
}
