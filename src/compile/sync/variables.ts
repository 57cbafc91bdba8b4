import {
  equal,
  formatPath,
  type JsonObject,
  listAt,
  mergeDeep,
  objectAt,
  type StringMap,
  stringAt,
} from '../../core/json.js';
import { annotate } from '../../core/kube/marks.js';
import { groupOf, isCrd, type KubeObject } from '../../core/kube/object.js';
import type { SchemaProblem } from '../../core/kube/schemas/catalogue.js';
import { escapeObject, FLUX_SUBSTITUTE, type variablesIn } from '../../core/kube/substitute.js';
import type { Documents } from '../../output/files.js';
import { textOf } from '../../output/manifest.js';
import type { SyncContext } from './adapt.js';

/** Whether the sync settings have Flux fill variables in the cluster. */
export function isFilledByFlux({ output, settings }: Pick<SyncContext, 'output' | 'settings'>): boolean {
  const postBuild = output.flux && objectAt(settings.sync.flux, 'postBuild');
  return (
    listAt(postBuild, 'substituteFrom').length > 0 ||
    Object.keys(objectAt(postBuild, 'substitute') ?? {}).length > 0 ||
    stringAt(postBuild, 'substituteStrategy') === 'Always'
  );
}

/** Whether Flux's pass could change a unit's objects. */
export function isOpenToFlux(plain: Documents, hasSealed: boolean): boolean {
  return hasSealed || plain.some((each) => /\$[${]/.test(textOf(each)));
}

/**
 * The `postBuild` that must go with the files of a workload that has `substitute`, also while a rollout holds them.
 * Undefined if it makes no difference to them.
 */
export function passOfFlux(
  variables: StringMap,
  plain: Documents,
  hasSealed: boolean,
  context: SyncContext,
): { postBuild: JsonObject; isOnlyForSealed?: true } | undefined {
  if (!context.output.flux || !isOpenToFlux(plain, hasSealed)) return undefined;
  const given = Object.keys(variables).length > 0 ? { substitute: variables } : undefined;
  if (isFilledByFlux(context))
    return { postBuild: mergeDeep(objectAt(context.settings.sync.flux, 'postBuild') ?? {}, given ?? {}) };
  // A variable may hide in ciphertext. Flux fills nothing, not even defaults, unless it has some variable.
  return hasSealed
    ? { postBuild: given ?? { substitute: { _fanfold: '' } }, isOnlyForSealed: true }
    : { postBuild: {} };
}

/** Makes a finished object come through Flux's pass as it is. Argo CD would not undo an escape. */
export function shieldFromFlux(object: KubeObject, { output }: SyncContext): KubeObject {
  const escaped = escapeObject(object);
  return escaped !== object && output.argocd ? annotate(object, FLUX_SUBSTITUTE, 'disabled') : escaped;
}

/** Other kinds may have a `${…}` of their own, and so may scripts, arguments and configuration. */
const KNOWN_GROUP = /^[^.]*$|(^|\.)(k8s\.io|cert-manager\.io|toolkit\.fluxcd\.io|istio\.io|traefik\.io)$/;
const FREE_TEXT = /^(data|stringData|annotations|env|command|args|values|postBuild|patches|postRenderers)$/;
const NEVER_A_SCRIPT =
  /^(image|(host|hostname|name|namespace|server|url|cidr|ip|schedule|timeZone|storage|tag|version|email)s?)$|(Names?|IPs?|Ranges)$/;
/** Fields that are never a script either, although they lie in free text or in another kind, by their keys. */
const NEVER_A_SCRIPT_AT = [
  /^metadata annotations \S+\/\S*(hostname|target|[iI][pP]s|issuer|arn)$/,
  /^spec (interval|image|imageName|routes match|storage storageClass)$/,
  /^spec values (.* )?((ingress|route) (.* )?host(name)?s?|image (tag|repository)|storageClass(Name)?)$/,
  /^spec (template spec )?nodeSelector \S+$/,
];

/** The variables that are left where they cannot be meant, and that validation has not already `found`. */
export function leftUnfilled(
  object: KubeObject,
  uses: ReturnType<typeof variablesIn>,
  found: readonly SchemaProblem[],
): SchemaProblem[] {
  if (uses.length === 0 || isCrd(object)) return [];
  const isKnown = KNOWN_GROUP.test(groupOf(object.apiVersion));
  const cannotBeMeant = (keys: readonly string[]): boolean =>
    NEVER_A_SCRIPT_AT.some((pattern) => pattern.test(keys.join(' '))) ||
    (isKnown && NEVER_A_SCRIPT.test(keys.at(-1) ?? '') && !keys.some((key) => FREE_TEXT.test(key)));
  return uses
    .filter(({ path }) => cannotBeMeant(path.filter((step) => typeof step === 'string')))
    .filter(({ path }) => !found.some((problem) => equal(problem.path, path)))
    .map(({ path, names: [name] }) => ({
      path,
      message: `${formatPath(path)} holds the variable \${${name}}, which nothing fills`,
      remedy: `Give it a value in the workload's workload.yaml, as in spec.substitute: {${name}: …}.`,
    }));
}
