import type { Diagnostic, Diagnostics } from '../../core/diagnostics.js';
import { parseFieldPath } from '../../core/field-path.js';
import { getIn, type Path, stringAt } from '../../core/json.js';
import { isCreateOnly, isHook, ttlOf } from '../../core/kube/marks.js';
import { describeObject, type KubeObject, mayBeCustom } from '../../core/kube/object.js';
import type { SchemaNode } from '../../core/kube/schemas/node.js';
import type { SealedFile, Workload } from '../../core/model/fleet.js';
import { SETTINGS_FILE } from '../../core/model/settings.js';
import { matchesTarget } from '../../core/model/targets.js';
import { at, fileOrigin, type Origin } from '../../core/origin.js';
import { suggest } from '../../core/words.js';
import type { Documents } from '../../output/files.js';
import type { SyncContext } from './adapt.js';
import { isFilledByFlux, isOpenToFlux } from './variables.js';

/** Reports what would keep a rendered object from syncing as its author means it to. */
export function checkSyncable(
  object: KubeObject,
  origin: Origin,
  context: SyncContext,
  diagnostics: Diagnostics,
): void {
  const { output, catalogue } = context;
  if (!object.metadata.namespace && catalogue.kindInfo(object.apiVersion, object.kind)?.namespaced) {
    const remedy = "Set spec.namespace in the workload's workload.yaml, or give the object a namespace.";
    const { argocd, flux } = context.settings.sync;
    const place = stringAt(argocd, 'destination', 'namespace') ?? stringAt(flux, 'targetNamespace') ?? 'default';
    const unseen = place === 'default' ? '' : ', where collect does not look for it';
    diagnostics.warning(
      origin,
      `${describeObject(object)} names no namespace, so it goes to "${place}"${unseen}`,
      remedy,
    );
  }
  if (ttlOf(object) !== undefined && !isHook(object)) {
    diagnostics.warning(
      at(origin, 'spec', 'ttlSecondsAfterFinished'),
      `${describeObject(object)} will run again and again: Argo CD and Flux recreate it whenever its TTL deletes it`,
      `Remove ttlSecondsAfterFinished, or set output.argocd or output.flux in ${SETTINGS_FILE} to have Fanfold do that.`,
    );
  }
  if (output.argocd && isCreateOnly(object)) {
    diagnostics[severityForArgo(context)](
      origin,
      `${describeObject(object)} is create-only, but Argo CD has no such mode and would keep updating it`,
      'Remove createOnly, and list the fields that may change under sync.ignoreDifferences.',
    );
  }
  checkIgnoredFields(object, context, diagnostics);
}

export function checkSealed(
  file: SealedFile,
  hasVariables: boolean,
  context: SyncContext,
  diagnostics: Diagnostics,
): void {
  if (hasVariables && !context.output.flux) {
    const message = 'a build never decrypts, so substitute fills no variable in the encrypted values of this file';
    diagnostics.warning(fileOrigin(file.file), message, `Set output.flux in ${SETTINGS_FILE} to have Flux fill them.`);
  }
  const hasPlugin = getIn(context.settings.sync.argocd, ['source', 'plugin']) !== undefined;
  if (context.output.argocd && !hasPlugin) reportUndecryptable(file, severityForArgo(context), diagnostics);
}

/** In a fleet that is built for both tools, what is left to Flux would reach a cluster of Argo CD's as it is. */
export function checkFilling(
  { origin }: Workload,
  objects: Documents,
  context: SyncContext,
  diagnostics: Diagnostics,
): void {
  if (!context.output.argocd || !isFilledByFlux(context) || !isOpenToFlux(objects, false)) return;
  diagnostics.warning(
    at(origin, 'spec', 'substitute'),
    'some variables are left for Flux, and Argo CD would not fill them',
    'Set sync.flux.postBuild in a TraitPolicy that selects only the clusters that run Flux.',
  );
}

export function reportUndecryptable(
  { file, objects }: SealedFile,
  severity: Diagnostic['severity'],
  diagnostics: Diagnostics,
): void {
  // A custom resource with SOPS data is meant for an operator, which decrypts it in the cluster.
  if (objects.every(({ object }) => mayBeCustom(object))) return;
  diagnostics[severity](
    fileOrigin(file),
    'this file is encrypted with SOPS, which Argo CD cannot decrypt by itself',
    'Install a plugin that can, set output.argocd, and name the plugin under sync.argocd.source.plugin. Or use an operator, such as External Secrets.',
  );
}

/** In a fleet that is built for both tools, this cluster may be one of Flux's. */
function severityForArgo({ output }: SyncContext): 'error' | 'warning' {
  return output.flux ? 'warning' : 'error';
}

/** A misspelt field would be ignored in silence. Only a rule that names a kind says which schema it must fit. */
function checkIgnoredFields(object: KubeObject, { settings, catalogue }: SyncContext, diagnostics: Diagnostics): void {
  const layer = settings.layers.findLast(({ sync }) => sync.ignoreDifferences);
  for (const [index, { target = [], fieldPaths }] of layer?.sync.ignoreDifferences?.entries() ?? []) {
    if (!layer || ![target].flat().some((each) => each.kind && matchesTarget(each, object))) continue;
    for (const [place, text] of fieldPaths.entries()) {
      const remedy = remedyForPath(catalogue.schemaOf(object.apiVersion, object.kind), parseFieldPath(text) ?? []);
      const origin = at(layer.origin, 'ignoreDifferences', index, 'fieldPaths', place);
      if (remedy) diagnostics.error(origin, `${object.kind} has no field ${text}`, remedy);
    }
  }
}

/** Undefined if the schema allows the path. */
function remedyForPath(node: SchemaNode | undefined, [step, ...rest]: Path): string | undefined {
  if (node === undefined || step === undefined) return undefined;
  const isIndex = step === '*' || typeof step === 'number';
  if (node.items) return isIndex ? remedyForPath(node.items, rest) : `Write [*] before .${step}, as that is in a list.`;
  if (['string', 'integer', 'number', 'boolean'].includes(`${node.schema.type}`)) return `End the path before ${step}.`;
  const field = node.field(`${step}`);
  if (node.isClosed && step !== '*' && !field) return suggest(`${step}`, node.fieldNames, 'Correct the path.');
  return remedyForPath(field, rest);
}
