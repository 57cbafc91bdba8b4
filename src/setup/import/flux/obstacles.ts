import { Diagnostics, failure } from '../../../core/diagnostics.js';
import { canonicalJson } from '../../../core/json.js';
import { describeObject } from '../../../core/kube/object.js';
import { checkShape } from '../../../core/model/check.js';
import { kustomizationOverlay } from '../../../core/model/sync-overlays.js';
import { fileOrigin } from '../../../core/origin.js';
import { usedBy } from './applier.js';
import type { Known } from './known.js';
import { holdsEncryptedFile, idOf, needsKey } from './kustomization.js';
import { sopsKeyOf } from './settings.js';
import { hasLeftVariable } from './variables.js';
import { ancestorsOf, type Node } from './walk.js';

// The reasons why a Kustomization cannot become a workload.

/** Throws for one that is not even built. */
export function refuseUnfollowable(node: Node): void {
  const trail = [node, ...ancestorsOf(node)].map(({ id }) => id);
  if (trail.includes(node.id, 1)) {
    const cycle = trail.slice(0, trail.indexOf(node.id, 1) + 1).reverse();
    throw failure(`it is in a cycle of Kustomizations, where ${cycle.join(' applies ')}`, 'Declare each in one place.');
  }
  if (node.spec.kubeConfig) {
    const remedy = 'To import it, install Flux on that cluster, and give the cluster a folder of its own.';
    throw failure('it applies its objects to another cluster, through kubeConfig', remedy);
  }
  if (hasLeftVariable(canonicalJson(node.object))) {
    const remedy = 'Let it read the Secret itself, with postBuild.substituteFrom.';
    throw failure('its parent fills in a part of it with a value that only the cluster has', remedy);
  }
  const problems = new Diagnostics();
  checkShape(kustomizationOverlay, node.misfits, fileOrigin(node.file), 'its spec', problems);
  problems.stopOnErrors();
}

/** What is wrong with a Kustomization's place among the others. */
export function conflictOf(node: Node, byId: ReadonlyMap<string, readonly Node[]>): string | undefined {
  const twin = byId.get(node.id)?.find((other) => other !== node);
  if (twin && node.parent) return `it is also declared in ${twin.file}. Declare it in one place, or rename one.`;
  const seen = new Set<Node>();
  const wayBack = (from: Node): string[] | undefined => {
    const awaited = (from.spec.dependsOn ?? []).flatMap((each) => byId.get(idOf(each, from)) ?? []);
    for (const next of awaited) {
      const way = next === node ? [] : seen.has(next) ? undefined : seen.add(next) && wayBack(next);
      if (way) return [next.id, ...way];
    }
    return undefined;
  };
  const cycle = wayBack(node);
  return (
    cycle && `it is in a cycle, where ${[node.id, ...cycle].join(' waits for ')}. Remove one of these from dependsOn.`
  );
}

/** What a workload could not do as the Kustomization does. */
export function obstacleOf(node: Node, known: Known, home: string): string | undefined {
  const generated =
    node.spec.decryption &&
    node.built?.objects.find((each) => holdsEncryptedFile(each) && /-\w{10}$/.test(each.metadata.name));
  if (generated)
    return `${describeObject(generated)} is named after the content of an encrypted file, and a build never decrypts. Encrypt a whole Secret manifest instead.`;
  const local = localNeedOf(node, known, home);
  const flux = [known.get('Deployment', `${home}/kustomize-controller`), known.get('FluxInstance', `${home}/flux`)];
  if (!local || !/--no-cross-namespace-refs(=true)?"|"multitenant":true/.test(JSON.stringify(flux))) return undefined;
  return `it needs ${local}, and this Flux lets nothing outside ${home} read the fleet's source. To import it, move both there.`;
}

/** What it uses in its own namespace that a Kustomization in Flux's could not. Its successor must then live there too. */
export function localNeedOf(node: Node, known: Known, home: string): string | undefined {
  const { built, spec, namespace } = node;
  if (!built || namespace === home) return undefined;
  const { objects, variables, inputs } = built;
  const isSealed = objects.some(needsKey);
  const needed = isSealed ? variables.sources : usedBy(inputs).flatMap((name) => [variables.fillingOf(name)].flat());
  const source = variables.liveSources.find((each) => !each.isAtHome && needed.includes(each));
  return [
    source?.title,
    spec.serviceAccountName && `ServiceAccount ${namespace}/${spec.serviceAccountName}`,
    isSealed && sopsKeyOf(node, known, home)?.startsWith(`${namespace}/`) && `the SOPS key in ${namespace}`,
  ].find((each) => typeof each === 'string');
}
