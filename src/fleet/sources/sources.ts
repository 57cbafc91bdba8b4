import { availableParallelism } from 'node:os';
import { groupBy, mapConcurrently } from '../../core/collections.js';
import { catchFailure, Diagnostics, failure } from '../../core/diagnostics.js';
import type { Content, Fleet } from '../../core/model/fleet.js';
import type { Demand, FileRequest, SourceRequest, Sources } from '../../core/model/sources.js';
import { fileOrigin } from '../../core/origin.js';
import { FILE_EMPTY } from '../files.js';
import { joinContent, readManifestFile } from '../workloads/manifests.js';
import { SourceFolder, VENDOR_FOLDER } from './folder.js';
import type { Generator } from './generator.js';

/** Runs each distinct request once. Problems are reported for the clusters that made the request. */
export async function readSources(
  fleet: Fleet,
  demands: readonly Demand[],
  diagnostics: Diagnostics,
): Promise<Sources> {
  const folder = SourceFolder.ofFleet(fleet);
  let generator: Promise<Generator> | undefined;
  const read = async (request: SourceRequest, problems: Diagnostics): Promise<Content> => {
    if (request.type === 'file') return readListedFile(request, folder, problems);
    generator ??= import('./generator.js').then(({ Generator }) => new Generator(folder));
    return (await generator).generate(request, problems);
  };

  const sources = new Map<string, Content>();
  // An error names the policies that gave the values, so requests from different policies are grouped apart.
  const groups = groupBy(demands, ({ request }) =>
    request.type === 'chart' ? [request.key, ...request.policies.map(({ name }) => name)].join() : request.key,
  );
  try {
    await mapConcurrently([...groups.values()], availableParallelism(), async (group) => {
      const request = group[0]?.request;
      if (!request) return;
      const problems = new Diagnostics();
      const content = await catchFailure(problems, () => read(request, problems));
      if (content && !problems.hasErrors) sources.set(request.key, content);
      for (const { cluster } of group) diagnostics.include(problems, cluster);
    });
    if (!diagnostics.hasErrors) (await generator)?.context.cache.save();
  } finally {
    (await generator)?.context.scratch.close();
  }
  warnOfEmptyFiles(folder, diagnostics);
  return sources;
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
  const { ours, objects, ...content } = readManifestFile(folder.root, path, problems);
  for (const document of ours) {
    const remedy = "Move it to the workload's workload.yaml, or to the policies folder.";
    problems.error(document.origin, 'a listed file can hold only manifests', remedy);
  }
  const isOwn = path.startsWith(`${workload.folder}/`);
  return { ...content, objects: isOwn ? objects : objects.map((each) => ({ ...each, ownDocument: false })) };
}
