// The library: one function for each command, and what a coded trait needs. All of it is released.

export { type ApproveOptions, type ApproveResult, approve } from './api/approve.js';
export {
  type ArgoCdOptions,
  type BootstrapResult,
  bootstrapArgoCd,
  bootstrapCollector,
  bootstrapFlux,
  type CollectorOptions,
  type FluxOptions,
} from './api/bootstrap.js';
export { type BuildOptions, type BuildResult, build } from './api/build.js';
export { type CodeownersOptions, type CodeownersResult, codeowners } from './api/codeowners.js';
export { type CollectOptions, type CollectResult, collect } from './api/collect.js';
export { type CompletionOptions, type CompletionResult, completion } from './api/completion.js';
export { type DescribeOptions, type DescribeResult, describe } from './api/describe.js';
export { type DiffOptions, type DiffResult, diff } from './api/diff.js';
export { type DrillOptions, type DrillResult, drill } from './api/drill.js';
export { type ExplainOptions, type ExplainResult, explain } from './api/explain.js';
export {
  type GetImagesOptions,
  type GetImagesResult,
  type GetObjectsOptions,
  type GetObjectsResult,
  type GetOptions,
  type GetRequestsResult,
  type GetVersionsOptions,
  type GetVersionsResult,
  getImages,
  getObjects,
  getRequests,
  getVersions,
} from './api/get.js';
export { type HistoryEvent, type HistoryOptions, type HistoryResult, history } from './api/history.js';
export { type ImportRepositoryOptions, type ImportRepositoryResult, importRepository } from './api/import.js';
export { type InitOptions, type InitResult, init } from './api/init.js';
export {
  type ImportOptions,
  type InventoryOptions,
  type InventoryResult,
  importInventory,
  syncInventory,
} from './api/inventory.js';
export { type PromoteOptions, type PromoteResult, promote } from './api/promote.js';
export { type PublishOptions, type PublishResult, publish } from './api/publish.js';
export { type RebalanceOptions, type RebalanceResult, rebalance } from './api/rebalance.js';
export { type ReleasesOptions, type ReleasesResult, releases } from './api/releases.js';
export { type RollbackOptions, type RollbackResult, rollback } from './api/rollback.js';
export { type PullOptions, type PullResult, pullSchemas } from './api/schemas.js';
export { type StatusOptions, type StatusResult, status } from './api/status.js';
export { type InstallToolsOptions, type InstallToolsResult, installTools } from './api/tools.js';
export { type VendorOptions, type VendorResult, vendor } from './api/vendor.js';
export type { Trait, TraitContext, TraitResult } from './compile/render/trait.js';
export { type Diagnostic, FanfoldError } from './core/diagnostics.js';
export type { Json, JsonObject } from './core/json.js';
export type { KubeObject } from './core/kube/object.js';
export type { Change } from './core/model/tree.js';
export type { Progress } from './core/progress.js';
export type { Kept, Removal } from './deliver/plan/plan.js';
