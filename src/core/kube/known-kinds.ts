import type { Catalogue } from './schemas/catalogue.js';
import type { WorkloadKinds } from './workload-kinds.js';

/** What Fanfold knows about kinds: their schemas, and where they keep pods, images and replicas. */
export interface KnownKinds {
  readonly catalogue: Catalogue;
  readonly kinds: WorkloadKinds;
}
