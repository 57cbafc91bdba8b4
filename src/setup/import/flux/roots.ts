import { basename, posix } from 'node:path';
import { groupBy, splitBy, unique } from '../../../core/collections.js';
import { failure } from '../../../core/diagnostics.js';
import type { JsonObject } from '../../../core/json.js';
import { mentionsIn } from '../../../fleet/sources/kustomize/kustomization.js';
import type { Checkout } from '../checkout.js';
import { commonFolder } from '../layout.js';
import { validName } from '../workloads.js';
import type { Artifact } from './artifact.js';
import { type Declared, declarationsIn } from './declarations.js';
import { mapsIn } from './inputs.js';
import { cleanPath, FLUX_GROUP, FLUX_SYSTEM, isBelow, kustomizationOf } from './kustomization.js';

/** The Kustomization that a cluster starts from. Its path is from the top of the checkout. */
export interface Root extends Declared {
  readonly cluster: string;
  /** What its installation patches into it, if it is not in git. */
  readonly patches: readonly JsonObject[];
}

/** Finds each cluster's root, and every Kustomization that the repository declares. */
export async function findRoots(checkout: Checkout, files: Artifact): Promise<{ roots: Root[]; declared: Declared[] }> {
  const { declared, installations } = await declarationsIn(files);
  const visible = declared.filter(({ file }) => !/(^|\/)\./.test(file));
  const isFolder = ({ path }: Declared): boolean => files.typeOf({ path }) === 'folder';

  const bootstrapped = visible.filter(
    ({ name, path, file }) =>
      isBelow(path, file) && (name === FLUX_SYSTEM || (path !== '.' && reached(files, path).has(file))),
  );
  const installed = installations.flatMap(({ path, file, namespace, name }) =>
    path ? rootAt(path, file, namespace, name) : [],
  );
  const named = [...bootstrapped, ...installed].filter(isFolder);
  // A Kustomization that applies itself is no root if another root leads to it.
  const isLedTo = (root: Declared): boolean =>
    root.name !== FLUX_SYSTEM &&
    [...named, ...visible].some(({ path }) => ![root.path, '.'].includes(path) && reached(files, path).has(root.file));
  const certain = named.filter((root) => !isLedTo(root));
  const all = [...certain, ...guessedRoots(files, visible, certain)];
  const roots = splitBy(all, ({ path }) => path).map(([first]) => first);
  if (roots.length === 0) {
    throw failure(
      `${checkout.folder.root} is not a Flux repository: no cluster's folder holds a Kustomization of ${FLUX_GROUP}`,
      'Name the top of a checkout that has a folder such as clusters/production. For Argo CD, run `fanfold import argocd`.',
    );
  }
  const names = clusterNames(roots.map(({ path }) => (path === '.' ? basename(checkout.folder.root) : path)));
  // An installation's path may be missing, or be from the top of an artifact.
  const patchesOf = (root: Declared): Root['patches'] => {
    const own = installations.find(({ path }) => path && root.path.endsWith(path));
    return bootstrapped.includes(root) ? [] : ((own ?? installations.find(({ path }) => !path))?.patches ?? []);
  };
  return {
    roots: roots.map((root, index) => ({ ...root, cluster: names[index] ?? '', patches: patchesOf(root) })),
    declared,
  };
}

/** The roots that the repository does not name: folders in `clusters/`, or else the one that nothing leads to. */
function guessedRoots(files: Artifact, declared: readonly Declared[], certain: readonly Declared[]): Declared[] {
  const paths = unique([...declared, ...certain].map(({ path }) => path)).filter((path) => path !== '.');
  const applied = new Set(paths.flatMap((path) => [...reached(files, path)]));
  const isCovered = ({ file }: Declared): boolean =>
    applied.has(file) || certain.some(({ path }) => isBelow(path, file));
  const loose = declared.filter((each) => !isCovered(each));
  const inClusters = unique(
    [...files.origins.keys()].flatMap((file) => /^(.*?\/)?clusters\/[^/.][^/]*(?=\/)/.exec(file)?.[0] ?? []),
  );

  const rootsIn = (folder: string): string[] => {
    const within = files.kustomizationIn(folder) ? reached(files, folder) : undefined;
    const own = loose.filter(({ file }) => within?.has(file) ?? isBelow(folder, file));
    if (certain.some(({ path }) => isBelow(folder, path))) return [];
    if (own.length === 0 && (within || applied.has(folder))) return [];
    const children = files.entries(folder).filter((path) => files.typeOf({ path }) === 'folder');
    const isSeveral = !within && splitBy(own, ({ id }) => id).length < own.length;
    if (own.length === 0 || isSeveral) return children.flatMap(rootsIn);
    const holdsTargets = !within && paths.some((path) => isBelow(folder, path));
    return [holdsTargets ? commonFolder(own.map(({ file }) => posix.dirname(file))) || '.' : folder];
  };
  const lone = (): string[] =>
    [...groupBy(loose, ({ file }) => file.split('/')[0]).values()].flatMap((group) =>
      rootsIn(commonFolder(group.map(({ file }) => posix.dirname(file))) || '.'),
    );
  const listed = inClusters.flatMap(rootsIn);
  const folders = listed.length + certain.length > 0 ? listed : lone();
  // A folder that another one builds on is a base.
  const bases = new Set(
    folders.flatMap((folder) => [...reached(files, folder)].filter((each) => !isBelow(folder, each))),
  );
  for (const { path } of certain) for (const each of reached(files, path)) bases.add(each);
  return folders
    .filter((folder) => ![...bases].some((each) => isBelow(folder, each)))
    .map((folder) => rootAt(folder, folder));
}

/** The files and folders that a build of this folder takes objects from. */
function reached(files: Artifact, path: string, seen = new Set<string>()): Set<string> {
  if (seen.has(path)) return seen;
  seen.add(path);
  if (files.typeOf({ path }) !== 'folder') return seen;
  const own = files.kustomizationIn(path);
  const named = (file: string): string[] =>
    mentionsIn(mapsIn(files.read({ path: file }))[0] ?? {}, 'kustomization')
      .filter(({ role }) => role === 'resource')
      .map(({ text }) => cleanPath(posix.join(path, text)));
  for (const each of own ? named(own) : files.scan(path)) reached(files, each, seen);
  return seen;
}

function rootAt(path: string, file: string, namespace = FLUX_SYSTEM, name = namespace): Declared {
  const spec = { path, interval: '10m', prune: true, sourceRef: { kind: 'GitRepository', name } };
  const object = { apiVersion: `${FLUX_GROUP}/v1`, kind: 'Kustomization', metadata: { name, namespace }, spec };
  return { ...kustomizationOf(object), file };
}

/** The last part of each path that is its own, with as many parts before it as tell the clusters apart. */
function clusterNames(paths: readonly string[]): string[] {
  const parts = paths.map((path) => path.replace(/(?<=clusters\/.+)\/(flux|flux-system|config)$/, '').split('/'));
  while (parts.length > 1 && parts.every((own) => own.length > 1 && own.at(-1) === parts[0]?.at(-1)))
    for (const own of parts) own.pop();
  const nameOf = (own: readonly string[], length: number): string => validName(own.slice(-length).join('-'));
  return parts.map((own, index) => {
    const lengths = own.map((_, depth) => depth + 1);
    const length = lengths.find((n) => parts.every((other) => other === own || nameOf(other, n) !== nameOf(own, n)));
    return length ? nameOf(own, length) : `${nameOf(own, 1)}-${index + 1}`;
  });
}
