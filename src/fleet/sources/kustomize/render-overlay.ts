import { join, posix, sep } from 'node:path';
import { type Diagnostics, failure } from '../../../core/diagnostics.js';
import type { Content } from '../../../core/model/fleet.js';
import type { OverlayRequest } from '../../../core/model/sources.js';
import { fileOrigin } from '../../../core/origin.js';
import { Kustomize } from '../../../system/programs/kustomize.js';
import { quoting } from '../../../system/programs/run.js';
import { digestOfFiles } from '../folder.js';
import { contentOf } from '../output.js';
import { redact, secretsInOverlay } from '../redact.js';
import type { ToolContext, WorkloadFiles } from '../tool-context.js';
import { loadOverlay } from './overlay.js';

export async function renderOverlay(
  request: OverlayRequest,
  { fleet, remotes }: WorkloadFiles,
  context: ToolContext,
  problems: Diagnostics,
): Promise<Content> {
  const { cache, scratch, reader } = context;
  const { kustomization, files, readsOutsideFolder } = await loadOverlay(request, fleet, remotes);
  const kustomize = Kustomize.find(context.root, request.origin);
  const inputs = ['kustomize', await context.versionOf(kustomize, request.origin), digestOfFiles(files), kustomization];
  const output = await cache.remember(inputs, async () => {
    const copy = scratch.make(files);
    const answer = await kustomize.build(join(copy, posix.dirname(kustomization)), readsOutsideFolder);
    if ('output' in answer) return answer.output;
    const complaint = redact(answer.complaint.replaceAll(copy + sep, ''), secretsInOverlay(files));
    const message = quoting(`Kustomize could not build workload ${request.workload.name}`, complaint);
    throw failure(message, 'Correct the kustomization, or the file that it names.', fileOrigin(kustomization));
  });
  const objects = reader.read(output, () => kustomization, problems);
  return contentOf(objects, () => files, 'Kustomize', problems);
}
