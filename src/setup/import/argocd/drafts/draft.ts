import { isBuiltInNamespace, isNamespaceName } from '../../../../compile/namespaces.js';
import { unique } from '../../../../core/collections.js';
import { canonicalJson, compact, type JsonObject, keysOf, listAt, objectAt, stringAt } from '../../../../core/json.js';
import type { Draft } from '../../model.js';
import type { Context } from '../context.js';
import { type Application, isOwner } from '../model.js';
import { express, fill, placeholdersIn, replacePlaceholders } from '../placeholders.js';
import { createsNamespace, syncOf } from '../settings.js';
import { manifestFiles, type Rendered } from '../sources/render.js';
import { helmPart } from './helm.js';
import { kustomizePart } from './kustomize.js';
import { folderOf, type Part, pathsNamedBy } from './paths.js';

/** What one workload takes of an Application: at most one chart or kustomization, and any folders of manifests. */
export interface Share {
  readonly application: Application;
  readonly sources: readonly Rendered[];
}

/** `home` is the folder for files that must be written. */
export async function draftOf(
  { application, sources }: Share,
  name: string,
  home: string,
  context: Context,
): Promise<Draft> {
  const main = sources.find(({ type }) => type !== 'directory');
  const part =
    main && (main.chart ? helmPart(main, main.chart, home, context) : await kustomizePart(main, home, context));
  const plain = sources.filter((source) => source !== main).map((source) => plainPart(source, context));
  const listed = plain.flatMap(({ spec }) => listAt(spec, 'files'));
  const files = unique([part, ...plain].flatMap((each) => each?.files ?? []));
  const isPlain = !part && placeholdersIn(canonicalJson(listed)).length === 0;

  // The fleet makes its own Applications.
  const owners = sources.flatMap(({ objects, type }) =>
    objects.filter(({ object, file }) => isOwner(object) && (type !== 'directory' || files.includes(file))),
  );
  const target = unique(owners.map(({ object }) => object.kind)).map((kind) => ({ group: 'argoproj.io', kind }));
  const traits = [
    ...listAt(part?.spec, 'traits'),
    ...(target.length > 0 ? [{ type: 'remove', target }] : []),
    ...namespaceTraits(application),
  ];
  const spec = compact({
    ...namespaceOf(application),
    ...part?.spec,
    files: isPlain || listed.length === 0 ? undefined : listed,
    traits: traits.length > 0 ? traits : undefined,
  });
  const sync = syncOf(application.object);
  return {
    name,
    spec: { ...express(spec), ...(keysOf(sync).length > 0 && { sync }) },
    files,
    isPlain,
    written: new Map([part, ...sources].flatMap((each) => [...(each?.written ?? [])])),
  };
}

/** If the folder depends on the cluster, each file that it has on any cluster is listed. */
function plainPart(source: Rendered, context: Context): Part {
  const folder = folderOf(source);
  if (placeholdersIn(folder).length === 0 || source.objects.some(({ object }) => isOwner(object))) {
    const files = unique(source.objects.filter(({ object }) => !isOwner(object)).map(({ file }) => file));
    return { spec: { files: files.map((path) => ({ path })) }, files };
  }
  const folders = pathsNamedBy(folder, context.folders).map((path) => ({
    path,
    names: manifestFiles({ ...source, path }, context).map((file) => file.slice(path.length)),
  }));
  const listed = unique(folders.flatMap(({ names }) => names)).map((name) => ({
    path: folder + name,
    ...(folders.some(({ names }) => !names.includes(name)) && { optional: true }),
  }));
  return { spec: { files: listed }, files: folders.flatMap(({ path, names }) => names.map((name) => path + name)) };
}

function namespaceOf({ general, object, cluster }: Application): JsonObject {
  const namespace = stringAt(general, 'spec', 'destination', 'namespace') ?? '';
  if (!isNamespaceName(fill(namespace, cluster))) return {};
  return { namespace, ...(!createsNamespace(object) && !isBuiltInNamespace(namespace) && { createNamespace: false }) };
}

function namespaceTraits({ general, object }: Application): JsonObject[] {
  const metadata = createsNamespace(object) ? objectAt(general, 'spec', 'syncPolicy', 'managedNamespaceMetadata') : {};
  const name = replacePlaceholders(stringAt(general, 'spec', 'destination', 'namespace') ?? '', () => '*');
  return ['labels', 'annotations']
    .filter((type) => keysOf(metadata?.[type]).length > 0)
    .map((type) => ({ type, target: { kind: 'Namespace', name }, properties: { set: metadata?.[type] } }));
}
