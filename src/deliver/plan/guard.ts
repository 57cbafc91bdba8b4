import { getOrCreate, groupBy, sortBy, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { shortHash } from '../../core/hash.js';
import { own, stringAt } from '../../core/json.js';
import { INSTALLERS } from '../../core/kube/installers.js';
import { HELM_RESOURCE_POLICY, isKeptByHelm, isProtected } from '../../core/kube/marks.js';
import { describeObject, groupKindOf, type KubeObject, keyOf } from '../../core/kube/object.js';
import { splitDocuments } from '../../core/kube/yaml/read-own.js';
import type { ChangeSet } from '../../core/model/tree.js';
import { count } from '../../core/words.js';
import { FLUX_UNIT, isToolUnit, isWorkloadUnit, MANIFESTS, STATE_FOLDER } from '../../output/layout.js';
import type { ManifestsFile } from '../../output/manifests-reader.js';
import type { Output, StoredObject } from '../../output/output.js';
import { asPatched } from '../../output/unit-kustomization.js';
import type { Guard, Permit, Removal, RemovalSubject } from './plan.js';

const HOLDS_DATA = 'deleting it deletes data';
const INSTALLS = 'deleting it deletes what it installed';
const REINSTALLS = "Flux uninstalls its release, because the release's name or namespace changes";
/** The kinds whose removal needs approval, and why. */
const GUARDED: Readonly<Record<string, string>> = {
  Namespace: HOLDS_DATA,
  PersistentVolume: HOLDS_DATA,
  PersistentVolumeClaim: HOLDS_DATA,
  'StatefulSet.apps': HOLDS_DATA,
  'CustomResourceDefinition.apiextensions.k8s.io': HOLDS_DATA,
  ...Object.fromEntries(INSTALLERS.map((kind) => [kind, INSTALLS])),
};
const GUARDED_KINDS = Object.keys(GUARDED).map((each) => each.split('.')[0]);
/**
 * A quick test of a file's text, so that most files need no parsing. It also matches JSON, which a SOPS file may be.
 */
const MAY_BE_GUARDED = new RegExp(`kind(: |":\\s*)["']?(${GUARDED_KINDS.join('|')})\\b|${HELM_RESOURCE_POLICY}`);

const KUSTOMIZATION_NAME = /^metadata:\r?\n {2}name: .*\r?\n {2}namespace: .*/gm;

/**
 * A removal with a digest of what goes. The token covers the digest, so it cannot approve a later, different removal.
 */
type Loss = Removal & { readonly digest: string };

export function guard(
  previous: Output,
  next: Output,
  changes: ChangeSet,
  tokens: readonly string[],
  permits: readonly Permit[],
): Guard {
  const remaining = new Set(next.clusters);
  const losses = [
    ...previous.clusters.filter((cluster) => !remaining.has(cluster)).map((cluster) => lostCluster(cluster, previous)),
    ...lostWorkloads(previous, next, changes).filter(({ cluster }) => remaining.has(cluster)),
    ...lostObjects(previous, next, changes),
    ...movedKustomizations(previous, next, changes),
  ];
  if (losses.length === 0) return { removals: [], approved: true };
  const line = ({ type, cluster, workload, object, digest }: Loss): string =>
    [cluster, type, workload, object, digest].join(' ');
  const sorted = sortBy(losses, line);
  const permitted = new Map(permits.map((permit) => [removalKey(permit), permit.approval]));
  const uncovered = sorted.filter((loss) => !permitted.has(removalKey(loss)));
  const tokenOf = (some: readonly Loss[]): string => shortHash(some.map(line).join('\n'));
  const token = tokenOf(uncovered.length > 0 ? uncovered : sorted);
  return {
    removals: sorted.map(({ digest, ...removal }) => {
      const approvedBy = permitted.get(removalKey(removal));
      return { ...removal, ...(approvedBy !== undefined && { approvedBy }) };
    }),
    token,
    approved: uncovered.length === 0 || [token, tokenOf(sorted), 'all'].some((each) => tokens.includes(each)),
  };
}

/** It leaves out what the subject holds, so that an Approval survives other changes to it. */
export function removalKey({ type, cluster, workload, object }: RemovalSubject): string {
  return [cluster, type, workload, object].join(' ');
}

/** Whether an output has something that the guard could be asked to let go. */
export function isPresent({ type, cluster, workload, object }: RemovalSubject, output: Output): boolean {
  if (type === 'cluster') return output.clusters.includes(cluster);
  if (type === 'workload') return output.units(cluster).has(workload ?? '');
  const isIt = (stored: StoredObject): boolean => describeObject(stored.object) === object;
  if (workload !== undefined) return guardedIn(output, cluster, workload).some(isIt);
  const units = [...output.units(cluster).keys()].filter((unit) => !isWorkloadUnit(unit));
  return units.some((unit) => output.objects(cluster, unit).some(isIt));
}

function lostCluster(cluster: string, previous: Output): Loss {
  const revisions = [...previous.units(cluster).keys()].map((unit) => `${unit}@${previous.revision(cluster, unit)}`);
  return { type: 'cluster', cluster, reason: 'the cluster is no longer in the inventory', digest: revisions.join() };
}

/**
 * The workloads that leave a cluster, if a workload loses over half its clusters or a cluster over half its workloads.
 * Arrivals count against departures, so a move needs no approval.
 */
function lostWorkloads(previous: Output, next: Output, changes: ChangeSet): Loss[] {
  if (!changes.some(({ action }) => action === 'delete')) return [];
  const [before, after] = [previous.places(), next.places()];
  const shrinkage = (side: 'cluster' | 'workload', other: string): ((name: string) => string | undefined) => {
    const [was, is] = [groupBy(before, (place) => place[side]), groupBy(after, (place) => place[side])];
    return (name) => {
      const [old, now] = [was.get(name)?.length ?? 0, is.get(name)?.length ?? 0];
      return now * 2 < old ? `${side} ${name} goes from ${count(old, other)} to ${now}` : undefined;
    };
  };
  const [ofWorkload, ofCluster] = [shrinkage('workload', 'cluster'), shrinkage('cluster', 'workload')];
  return before.flatMap(({ cluster, workload }) => {
    const reason = next.units(cluster).has(workload) ? undefined : (ofWorkload(workload) ?? ofCluster(cluster));
    return reason
      ? { type: 'workload' as const, cluster, workload, reason, digest: previous.revision(cluster, workload) }
      : [];
  });
}

/** Each folder syncs and prunes by itself, so an object that moves to another counts as removed. */
function lostObjects(previous: Output, next: Output, changes: ChangeSet): Loss[] {
  const touched = changes.filter(({ action, path }) => action !== 'create' && !path.startsWith(`${STATE_FOLDER}/`));
  const units = unique(
    touched
      .map(({ path }) => path.split('/', 3))
      .flatMap((parts) => (parts.length > 2 ? `${parts[0]}/${parts[1]}` : [])),
  );
  const digests = new Map<StoredObject, string>();
  return units.flatMap((path) => {
    const [cluster = '', unit = ''] = path.split('/');
    const atRisk = guardedIn(previous, cluster, unit, next).filter(
      ({ object }) => !isProtected(object) || releaseOf(object),
    );
    const kept = new Map(
      atRisk.length > 0 ? guardedIn(next, cluster, unit).map(({ key, object }) => [key, object]) : [],
    );
    // An object may stay, and only lose Helm's annotation.
    const stays = ({ object, key }: StoredObject): boolean =>
      isKeptByHelm(object) && next.allObjects(cluster, unit, new Diagnostics()).some((each) => each.key === key);
    const isLost = (stored: StoredObject, now = kept.get(stored.key)): boolean =>
      now ? releaseOf(now) !== releaseOf(stored.object) : !isProtected(stored.object) && !stays(stored);
    return atRisk
      .filter((stored) => isLost(stored))
      .map((stored) => ({
        type: 'object' as const,
        cluster,
        ...(isWorkloadUnit(unit) && { workload: unit }),
        object: describeObject(stored.object),
        reason: kept.has(stored.key) ? REINSTALLS : (reasonToGuard(stored.object) ?? ''),
        digest: stored.digest || getOrCreate(digests, stored, () => shortHash(stored.text)),
      }));
  });
}

/** For a HelmRelease, what Helm knows its release by. */
function releaseOf(object: KubeObject): string | undefined {
  if (groupKindOf(object) !== 'HelmRelease.helm.toolkit.fluxcd.io') return undefined;
  const { name, namespace } = object.metadata;
  const [release, target, storage] = ['releaseName', 'targetNamespace', 'storageNamespace'].map((field) =>
    stringAt(object, 'spec', field),
  );
  return [release || (target ? `${target}-${name}` : name), target || namespace, storage || namespace].join(' ');
}

/** In another namespace it is another Kustomization, so the old one is pruned, and its objects with it. */
function movedKustomizations(previous: Output, next: Output, changes: ChangeSet): Loss[] {
  return changes.flatMap(({ action, path }) => {
    const [cluster = '', unit] = path.split('/');
    if (unit !== FLUX_UNIT || action !== 'update') return [];
    const namesIn = (output: Output): string[] => output.manifests(cluster, unit).match(KUSTOMIZATION_NAME) ?? [];
    const kept = new Set(namesIn(next));
    if (namesIn(previous).every((each) => kept.has(each))) return [];
    const now = next.objects(cluster, unit);
    return previous
      .objects(cluster, unit)
      .filter(({ key, object }) =>
        now.some((each) => each.object.metadata.name === object.metadata.name && each.key !== key),
      )
      .map(({ object, text }) => ({
        type: 'object' as const,
        cluster,
        object: describeObject(object),
        reason: 'moving it to another namespace deletes what it applied',
        digest: shortHash(text),
      }));
  });
}

/** An object that Helm would keep is unprotected only in a SOPS file, or in files that an older release wrote. */
function reasonToGuard(object: KubeObject): string | undefined {
  return (
    own(GUARDED, groupKindOf(object)) ?? (isKeptByHelm(object) ? `it has ${HELM_RESOURCE_POLICY}: keep` : undefined)
  );
}

const guardedDocuments = new WeakMap<ManifestsFile, readonly string[]>();

/** With `next`, it leaves out the documents that are the same there. */
function guardedIn(output: Output, cluster: string, unit: string, next?: Output): StoredObject[] {
  const documentsIn = (path: string): readonly string[] => {
    const file = path === `${cluster}/${unit}/${MANIFESTS}` ? output.manifestsFile(cluster, unit) : undefined;
    if (file?.hash() === undefined) return splitDocuments(takeOurSide(output.tree.read(path) ?? ''));
    const guarded = getOrCreate(guardedDocuments, file, () =>
      file.documents().filter((text) => MAY_BE_GUARDED.test(text)),
    );
    const staying = guarded.length > 0 && next?.units(cluster).has(unit) ? next.documents(cluster, unit) : [];
    return guarded.filter((text) => !staying.includes(text));
  };
  const objectsIn = (path: string): StoredObject[] =>
    documentsIn(path)
      .filter((text) => MAY_BE_GUARDED.test(text))
      .flatMap((text) => output.parse(text) ?? [])
      .map((stored) => {
        const object = stored.digest ? stored.object : asPatched(stored.object, output.kustomizationBeside(path));
        return object === stored.object ? stored : { ...stored, object, key: keyOf(object) };
      });
  return (isToolUnit(unit) ? [] : (output.units(cluster).get(unit) ?? []))
    .flatMap((path) => objectsIn(path))
    .filter(({ object }) => reasonToGuard(object));
}

/** A file with a merge conflict is about to be rewritten, but the guard must still see what it held. */
function takeOurSide(text: string): string {
  return text.includes('<<<<<<<') ? text.replace(/^<{7}.*\r?\n([^]*?)^(?:={7}|\|{7})[^]*?^>{7}.*\n?/gm, '$1') : text;
}
