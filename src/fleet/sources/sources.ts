import { getOrCreate, mapConcurrently, mapValues, splitBy } from '../../core/collections.js';
import { catchFailure, Diagnostics, failure } from '../../core/diagnostics.js';
import type { Content, Fleet } from '../../core/model/fleet.js';
import type { Demand, FileRequest, SourceFiles, SourceRequest, Sources } from '../../core/model/sources.js';
import { fileOrigin } from '../../core/origin.js';
import { type Resources, threadsFor } from '../../system/resources.js';
import { withScratch } from '../../system/store/scratch.js';
import { FILE_EMPTY } from '../files.js';
import { joinContent, readManifests } from '../workloads/manifests.js';
import { SourceFolder, VENDOR_FOLDER } from './folder.js';
import type { Generator } from './generator.js';

/** Runs each distinct request once. Problems are reported for the clusters that made the request. */
export async function readSources(
  { root, settings, teams }: Pick<Fleet, 'root' | 'settings' | 'teams'>,
  demands: readonly Demand[],
  diagnostics: Diagnostics,
  { cache, jobs }: Resources,
  filesRoot = root,
): Promise<Sources> {
  const folders = new Map<string, SourceFolder>();
  let generator: Promise<Generator> | undefined;
  const folderOf = ({ workload }: SourceRequest): SourceFolder =>
    getOrCreate(folders, workload.name, () => SourceFolder.ofFleet({ root: filesRoot, settings, teams }, workload));
  const read = async (request: SourceRequest, problems: Diagnostics): Promise<Content> => {
    if (request.type === 'file') return readListedFile(request, folderOf(request), problems);
    generator ??= import('./generator.js').then(({ Generator }) => new Generator(root, settings, cache));
    return (await generator).generate(request, folderOf(request), problems);
  };

  const contents = new Map<SourceRequest, Content>();
  // An error names the policies that gave the values, so requests from different policies are grouped apart.
  const groups = splitBy(demands, ({ request }) =>
    request.type === 'chart' ? [request.key, ...request.policies.map(({ name }) => name)].join() : request.key,
  );
  try {
    const results = await mapConcurrently(groups, threadsFor(jobs), async (group) => {
      const problems = new Diagnostics();
      return { group, problems, content: await catchFailure(problems, () => read(group[0].request, problems)) };
    });
    // In the order of the demands, whichever finished first.
    for (const { group, problems, content } of results) {
      const [{ request }] = group;
      if (content && !problems.hasErrors) contents.set(request, content);
      for (const { cluster } of group) diagnostics.include(problems, cluster, request.workload.name);
    }
  } finally {
    (await generator)?.context.scratch.close();
  }
  for (const folder of folders.values()) warnOfEmptyFiles(folder, diagnostics);
  const used = mapValues(folders, ({ used, links }) => ({
    files: mapValues(used, (bytes) => new Uint8Array(bytes)),
    links,
  }));
  return new Map(
    [...contents].map(([{ key, workload }, content]) => [key, { ...content, read: used.get(workload.name) }]),
  );
}

/** The same, from the files of a stored release in place of the fleet's. */
export function readStoredSources(
  fleet: Pick<Fleet, 'root' | 'settings' | 'teams'>,
  { files, links }: SourceFiles,
  demands: readonly Demand[],
  diagnostics: Diagnostics,
  resources: Resources,
): Promise<Sources> {
  return withScratch((scratch) => readSources(fleet, demands, diagnostics, resources, scratch.make(files, links)));
}

/** Helm and Kustomize take most empty files in silence. Vendored ones are not the user's to correct. */
function warnOfEmptyFiles({ used }: SourceFolder, diagnostics: Diagnostics): void {
  for (const [path, bytes] of used) {
    if (
      bytes.length === 0 &&
      /\.(ya?ml|json|tpl|env|properties|lock)$/i.test(path) &&
      !path.startsWith(`${VENDOR_FOLDER}/`)
    )
      diagnostics.warning(fileOrigin(path), ...FILE_EMPTY);
  }
}

function readListedFile(request: FileRequest, folder: SourceFolder, problems: Diagnostics): Content {
  const { path, origin, workload } = request;
  const type = folder.typeOf(request);
  if (type === undefined && request.optional) return joinContent([]);
  if (type === undefined) throw folder.missing(request, 'Create it, or mark it optional: true.');
  if (type === 'folder') throw failure(`${path} is a folder`, 'List each of its files.', origin);
  const { ours, objects, ...content } = readManifests(folder.read(request), path, problems);
  for (const document of ours) {
    const remedy = "Move it to the workload's workload.yaml, or to the policies folder.";
    problems.error(document.origin, 'a listed file can hold only manifests', remedy);
  }
  const isOwn = path.startsWith(`${workload.folder}/`);
  return { ...content, objects: isOwn ? objects : objects.map((each) => ({ ...each, ownDocument: false })) };
}
