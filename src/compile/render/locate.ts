import { getOrCreate, groupBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import type { Path } from '../../core/json.js';
import { keyOf } from '../../core/kube/object.js';
import type { Origin } from '../../core/origin.js';
import { type ObjectState, originOfFields } from './engine/object-state.js';
import type { Job } from './jobs/jobs.js';
import { type RenderInput, trace } from './render.js';

/** Which line last changed any of these fields of one rendered object? */
export interface FieldQuestion {
  readonly workload: string;
  readonly cluster: string;
  readonly key: string;
  readonly paths: readonly Path[];
}

/** A build forgets how its objects came about, so this renders again the jobs that are asked about. */
export function locate(input: RenderInput, questions: readonly FieldQuestion[]): (Origin | undefined)[] {
  const asked = groupBy(questions.entries(), ([, { workload, cluster }]) => `${cluster}/${workload}`);
  const answers: (Origin | undefined)[] = [];
  const askedOf = ({ workload, cluster }: Job): [number, FieldQuestion][] | undefined =>
    asked.get(`${cluster.name}/${workload}`);
  const indexes = new WeakMap<readonly ObjectState[], Map<string, ObjectState>>();
  trace({ ...input, only: askedOf }, new Diagnostics(), ({ job, objects }) => {
    const byKey = getOrCreate(indexes, objects, () => new Map(objects.map((state) => [keyOf(state.object), state])));
    for (const [index, { key, paths }] of askedOf(job) ?? []) {
      const state = byKey.get(key);
      answers[index] = state && originOfFields(state, paths);
    }
  });
  return answers;
}
