import { approvalKind } from './approval.js';
import { clusterDefaultsKind, clusterKind } from './cluster.js';
import { holdKind } from './hold.js';
import type { Kind } from './kind.js';
import { locationKind } from './location.js';
import { placementPolicyKind } from './placement-policy.js';
import { rolloutPolicyKind } from './rollout-policy.js';
import { ruleKind } from './rule.js';
import { statusCollectorKind } from './status-collector.js';
import { teamKind } from './team.js';
import { traitDefinitionKind } from './trait-definition.js';
import { traitPolicyKind } from './trait-policy.js';
import { workloadKind } from './workload.js';
import { workloadDefinitionKind } from './workload-definition.js';

export const kinds: readonly Kind[] = [
  workloadKind,
  clusterKind,
  clusterDefaultsKind,
  locationKind,
  placementPolicyKind,
  traitPolicyKind,
  rolloutPolicyKind,
  holdKind,
  ruleKind,
  teamKind,
  approvalKind,
  statusCollectorKind,
  traitDefinitionKind,
  workloadDefinitionKind,
];
