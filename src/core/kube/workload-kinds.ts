import { pathsMatching } from '../field-path.js';
import type { Path } from '../json.js';
import { groupKindOf, type KubeObject } from './object.js';
import type { Catalogue } from './schemas/catalogue.js';

/** Where one kind keeps the parts that traits change. */
export interface WorkloadKind {
  /** The map that holds the pods' `metadata` and `spec`. */
  readonly podTemplate?: Path;
  readonly podSpec?: Path;
  readonly replicas?: Path;
  /** What picks its pods: a LabelSelector, or a plain map of labels. */
  readonly selector?: Path;
  /** Images outside the pod spec. The step `*` stands for every item of a list or map. */
  readonly images?: readonly Path[];
}

const IN_POD_SPEC: readonly Path[] = [
  ['initContainers', '*', 'image'],
  ['containers', '*', 'image'],
  ['volumes', '*', 'image', 'reference'],
];

/** The kinds that run pods or can be scaled, by `Kind.group`. */
export class WorkloadKinds {
  constructor(readonly table: ReadonlyMap<string, WorkloadKind>) {}

  of(object: Pick<KubeObject, 'apiVersion' | 'kind'>): WorkloadKind | undefined {
    return this.table.get(groupKindOf(object));
  }

  /** Where an object names its images. */
  imagePaths(object: KubeObject): Path[] {
    const { podSpec, images = [] } = this.of(object) ?? {};
    const patterns = podSpec ? [...IN_POD_SPEC.map((path) => [...podSpec, ...path]), ...images] : images;
    return patterns.flatMap((pattern) => pathsMatching(object, pattern));
  }

  with(more: Iterable<readonly [string, WorkloadKind]>): WorkloadKinds {
    return new WorkloadKinds(new Map([...this.table, ...more]));
  }
}

const podsAt = (...podTemplate: Path): WorkloadKind => ({ podTemplate, podSpec: [...podTemplate, 'spec'] });
const controller: WorkloadKind = { ...podsAt('spec', 'template'), selector: ['spec', 'selector'] };
const scalable: WorkloadKind = { ...controller, replicas: ['spec', 'replicas'] };

export const builtInKinds = new WorkloadKinds(
  new Map([
    ['CronJob.batch', podsAt('spec', 'jobTemplate', 'spec', 'template')],
    ['DaemonSet.apps', controller],
    ['Deployment.apps', scalable],
    ['Job.batch', controller],
    ['Pod', podsAt()],
    ['PodTemplate', podsAt('template')],
    ['ReplicaSet.apps', scalable],
    ['ReplicationController', scalable],
    ['StatefulSet.apps', scalable],
  ]),
);

/** What Fanfold knows about kinds: their schemas, and where they keep pods, images and replicas. */
export interface KnownKinds {
  readonly catalogue: Catalogue;
  readonly kinds: WorkloadKinds;
}
