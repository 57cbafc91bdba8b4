import type { Json, JsonObject, Path, StringMap } from '../json.js';
import type { KubeObject } from '../kube/object.js';
import type { ShippedSchemas } from '../kube/schemas/open-api.js';
import type { Origin } from '../origin.js';
import type { ApprovalSpec } from './kinds/approval.js';
import type { Capacity, Taint } from './kinds/cluster.js';
import type { HoldSpec } from './kinds/hold.js';
import type { LocationSpec } from './kinds/location.js';
import type { PlacementPolicySpec } from './kinds/placement-policy.js';
import type { RolloutPolicySpec } from './kinds/rollout-policy.js';
import type { RuleSpec } from './kinds/rule.js';
import type { StatusCollectorSpec } from './kinds/status-collector.js';
import type { TeamSpec } from './kinds/team.js';
import type { TraitDefinitionSpec } from './kinds/trait-definition.js';
import type { TraitPolicySpec, TraitUseSpec } from './kinds/trait-policy.js';
import type { WorkloadSpec } from './kinds/workload.js';
import type { WorkloadDefinitionSpec } from './kinds/workload-definition.js';
import type { Candidate } from './selectors.js';
import type { Settings } from './settings.js';

/** A fleet's source files, loaded. Each list is sorted by name. */
export interface Fleet {
  /** An absolute path with no links in it. */
  readonly root: string;
  readonly settings: Settings;
  readonly workloads: readonly Workload[];
  readonly clusters: readonly Cluster[];
  readonly locations: readonly Declared<LocationSpec>[];
  readonly placementPolicies: readonly Declared<PlacementPolicySpec>[];
  readonly traitPolicies: readonly Declared<TraitPolicySpec>[];
  readonly rolloutPolicies: readonly Declared<RolloutPolicySpec>[];
  readonly holds: readonly Declared<HoldSpec>[];
  readonly teams: readonly Declared<TeamSpec>[];
  readonly rules: readonly Declared<RuleSpec>[];
  readonly approvals: readonly Declared<ApprovalSpec>[];
  readonly statusCollectors: readonly Declared<StatusCollectorSpec>[];
  readonly traitDefinitions: readonly Declared<TraitDefinitionSpec>[];
  readonly workloadDefinitions: readonly Declared<WorkloadDefinitionSpec>[];
  readonly fieldRemovals: readonly FieldRemoval[];
  /** CRDs that were pulled from a cluster, for validation only. */
  readonly pulledSchemas: readonly KubeObject[];
  /** The schemas of Kubernetes' own kinds that were pulled from clusters, by minor version. */
  readonly pulledBuiltIn?: Readonly<Record<string, ShippedSchemas>>;
}

/** A document of one of our kinds that has passed its schema. `origin` is the whole document's. */
export interface Declared<Spec = JsonObject> {
  readonly kind: string;
  readonly name: string;
  readonly labels: StringMap;
  readonly annotations: StringMap;
  readonly spec: Spec;
  readonly origin: Origin;
  /** The team whose file it is in. Missing for the platform's. */
  readonly team?: string;
}

/** A Cluster with its defaults merged in. `facts` is what expressions see as `cluster`. */
export interface Cluster extends Candidate {
  readonly annotations: StringMap;
  readonly properties: JsonObject;
  readonly kubernetesVersion: string | undefined;
  readonly capabilities: readonly string[];
  readonly apis: readonly string[];
  readonly capacity?: Capacity;
  readonly taints: readonly Taint[];
  readonly unschedulable: boolean;
  readonly clusterSet: string;
  readonly context: string;
  readonly origin: Origin;
}

/** `facts` is what expressions see as `workload`. */
export interface Workload extends Candidate {
  /** From the fleet's root: the folder that the spec's paths start from. */
  readonly folder: string;
  /** A folder that is itself a chart or a Kustomize base has `helm` or `kustomize` set. */
  readonly spec: WorkloadSpec;
  /** The position of the Workload document, or else of the first file. */
  readonly origin: Origin;
  /** The plain manifests, which every cluster gets. */
  readonly content: Content;
  /** Its kustomizations may have `helmCharts`, so what they give may depend on the cluster. */
  readonly mayInflate?: boolean;
  /** The team that owns it. Missing for the platform's. */
  readonly team?: string;
  /** Set by `--keep-going` when its CRDs broke another team's objects. Its published ones count instead. */
  readonly hasWithdrawnCrds?: boolean;
}

export interface Content {
  readonly objects: readonly SourceObject[];
  readonly sealed: readonly SealedFile[];
  /** Traits that came with the manifests; they apply before the Workload's. */
  readonly traits: readonly TraitUse[];
}

export interface SourceObject {
  readonly object: KubeObject;
  readonly origin: Origin;
  /** True if it is a whole document in one of this workload's plain files, so that its status can be written there. */
  readonly ownDocument: boolean;
  /** The object, as a template, when it opted into expressions. */
  readonly template?: ObjectTemplate;
}

export interface ObjectTemplate {
  /** The object with `${{ }}` in its strings. */
  readonly value: Json;
  /** Expressions also see `lookup`: the cluster's identifier-like properties, annotations and labels, and `clusterName`. */
  readonly usesLookup?: boolean;
}

/** A SOPS file, which passes through byte for byte. */
export interface SealedFile {
  /** From the fleet's root. */
  readonly file: string;
  readonly text: string;
  /** Its documents, of which only the type and metadata can be read. They are as the cluster gets them. */
  readonly objects: readonly SourceObject[];
  /** The same documents as the file has them, where the cluster is to get other metadata. */
  readonly written?: readonly KubeObject[];
}

export interface TraitUse {
  readonly spec: TraitUseSpec;
  readonly origin: Origin;
}

/** Fields to drop from every object of one resource, on every cluster. */
export interface FieldRemoval {
  readonly name: string;
  readonly group: string;
  /** The lower-case plural. */
  readonly resource: string;
  readonly paths: readonly Path[];
  readonly origin: Origin;
}

/** Where `schemas pull` stores what it takes from clusters. */
export const PULLED_FOLDER = 'pulled-schemas';
