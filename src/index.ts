// The library: one function for each command, and what a coded trait needs. All of it is released.

export { type BuildOptions, type BuildResult, build } from './api/build.js';
export { type CollectOptions, type CollectResult, collect } from './api/collect.js';
export { type DescribeOptions, type DescribeResult, describe } from './api/describe.js';
export { type DiffOptions, type DiffResult, diff } from './api/diff.js';
export { type ExplainOptions, type ExplainResult, explain } from './api/explain.js';
export { type InitOptions, type InitResult, init } from './api/init.js';
export { type PromoteOptions, type PromoteResult, promote } from './api/promote.js';
export { type PublishOptions, type PublishResult, publish } from './api/publish.js';
export { type RebalanceOptions, type RebalanceResult, rebalance } from './api/rebalance.js';
export { type PullOptions, type PullResult, pullSchemas } from './api/schemas.js';
export { type StatusOptions, type StatusResult, status } from './api/status.js';
export { type VendorOptions, type VendorResult, vendor } from './api/vendor.js';
export type { Trait, TraitContext, TraitResult } from './compile/render/trait.js';
export { type Diagnostic, FanfoldError } from './core/diagnostics.js';
export type { Json, JsonObject } from './core/json.js';
export type { KubeObject } from './core/kube/object.js';
export type { Progress } from './core/progress.js';
export type { Change, Removal } from './deliver/plan/plan.js';
export { type ImportOptions, importInventory } from './fleet/inventory/import.js';
export { syncInventory } from './fleet/inventory/sync.js';
export type { InventoryOptions, InventoryResult } from './fleet/inventory/update.js';
export { type ArgoCdOptions, bootstrapArgoCd } from './setup/bootstrap/argocd.js';
export { bootstrapCollector, type CollectorOptions } from './setup/bootstrap/collector.js';
export type { BootstrapResult } from './setup/bootstrap/connection.js';
export { bootstrapFlux, type FluxOptions } from './setup/bootstrap/flux.js';
