import type { Trait } from '../trait.js';
import { annotations } from './annotations.js';
import { autoscale } from './autoscale.js';
import { configHash } from './config-hash.js';
import { controller } from './controller.js';
import { disruptionBudget } from './disruption-budget.js';
import { env } from './env.js';
import { exportService } from './export.js';
import { expose } from './expose.js';
import { image } from './image.js';
import { jsonPatch } from './json-patch.js';
import { keep } from './keep.js';
import { labels } from './labels.js';
import { mergePatch } from './merge-patch.js';
import { namespace } from './namespace.js';
import { placementInfo } from './placement-info.js';
import { remove } from './remove.js';
import { replicas } from './replicas.js';
import { resources } from './resources.js';
import { route } from './route.js';
import { scheduling } from './scheduling.js';
import { sidecar } from './sidecar.js';

export const builtInTraits: readonly Trait[] = [
  replicas,
  image,
  env,
  resources,
  labels,
  annotations,
  namespace,
  mergePatch,
  jsonPatch,
  remove,
  sidecar,
  scheduling,
  autoscale,
  disruptionBudget,
  expose,
  route,
  controller,
  configHash,
  keep,
  placementInfo,
  exportService,
];
