import { join, posix, sep } from 'node:path';
import { Diagnostics, failure } from '../../../core/diagnostics.js';
import { isList, isObject, type Json, setIn } from '../../../core/json.js';
import { readDocuments } from '../../../core/kube/yaml/read.js';
import { toYaml } from '../../../core/kube/yaml/write.js';
import type { Content, SourceObject } from '../../../core/model/fleet.js';
import type { OverlayRequest } from '../../../core/model/sources.js';
import { fileOrigin } from '../../../core/origin.js';
import { Helm } from '../../../system/programs/helm.js';
import { Kustomize } from '../../../system/programs/kustomize.js';
import { quoting } from '../../../system/programs/run.js';
import { digestOfFiles, type FileContents } from '../folder.js';
import { actionsOf, adapted } from '../helm/adapt.js';
import { asServed } from '../helm/apis.js';
import type { Rewrites } from '../helm/calls.js';
import { warnOfWrongVersions, withoutOtherHooks } from '../helm/chart-checks.js';
import { type Runner, stableOutput } from '../helm/stability.js';
import { readLeniently } from '../lenient.js';
import { contentOf, type Printed } from '../output.js';
import { redact, secretsInOverlay } from '../redact.js';
import type { ToolContext, WorkloadFiles } from '../tool-context.js';
import { valuesAt } from './kustomization.js';
import { loadOverlay, type Overlay } from './overlay.js';

const CHART_OUTPUT = 'fanfold-chart-output.yaml';

/** `given` are a chart's objects, which the overlay gets as its first resource. */
export async function renderOverlay(
  request: OverlayRequest,
  { fleet, remotes }: WorkloadFiles,
  context: ToolContext,
  problems: Diagnostics,
  given?: readonly SourceObject[],
): Promise<Content> {
  const { scratch, reader } = context;
  const overlay = await loadOverlay(request, fleet, remotes);
  const { kustomization, readsOutsideFolder, charts } = overlay;
  const files = given ? withResource(overlay, given) : overlay.files;
  const kustomize = Kustomize.find(context.root, request.origin);
  const helm = charts.length > 0 ? Helm.find(context.root, request.origin) : undefined;
  const inputs: Json[] = [
    'kustomize',
    await context.versionOf(kustomize, request.origin),
    digestOfFiles(files),
    kustomization,
  ];
  const capabilities = helm && request.capabilities && asServed(request.capabilities);
  if (helm) inputs.push(await context.versionOf(helm, request.origin), { ...capabilities });
  const objectsIn = (output: readonly Printed[], found: Diagnostics): SourceObject[] =>
    reader.read(output, () => kustomization, found);

  const values = helm ? valuesAmong(files, charts) : [];
  const used = charts.map((each) => ({ ...each, actions: actionsOf(each.chart, values) }));
  const run = async (rewrites: Rewrites = new Map(), timeZone?: string): Promise<Printed[]> => {
    const changed = new Map(files);
    for (const { chart, folder, actions } of used)
      for (const [name, bytes] of (await adapted(chart, actions, rewrites)).files)
        changed.set(`${folder}/${name}`, bytes);
    const copy = scratch.make(changed);
    const forCharts = helm && { program: helm.program, home: scratch.make(), timeZone, capabilities };
    const answer = await kustomize.build(join(copy, posix.dirname(kustomization)), readsOutsideFolder, forCharts);
    if ('output' in answer) return reader.split(answer.output);
    const complaint = redact(answer.complaint.replaceAll(copy + sep, ''), secretsInOverlay(files));
    const message = quoting(`Kustomize could not build workload ${request.workload.name}`, complaint);
    throw failure(message, 'Correct the kustomization, or the file that it names.', fileOrigin(kustomization));
  };
  const remember: Runner['remember'] = (name, make) => reader.remember([inputs, name], make);
  const actions = used.map((each) => each.actions);
  const output = await (helm
    ? stableOutput({ actions, run, remember, objectsIn }, problems)
    : reader.remember(inputs, run));
  for (const { chart } of charts) warnOfWrongVersions(chart, problems);
  const objects = objectsIn(output, problems);
  return contentOf(helm ? withoutOtherHooks(objects, problems) : objects, () => files, 'Kustomize', problems);
}

/** A chart's values may be in a kustomization, or in any file beside it. */
function valuesAmong(files: FileContents, charts: Overlay['charts']): Json[] {
  return [...files]
    .filter(([file, bytes]) => bytes.includes('{{') && !charts.some(({ folder }) => file.startsWith(`${folder}/`)))
    .flatMap(([file, bytes]) => readLeniently(bytes, file, new Diagnostics()).map(({ value }) => value));
}

function withResource({ kustomization, files }: Overlay, objects: readonly SourceObject[]): FileContents {
  const { value } = readDocuments(files.get(kustomization) ?? '', kustomization, new Diagnostics())[0] ?? {};
  const [
    {
      path: [field = 'resources'],
      value: listed,
    } = { path: [], value: [] },
  ] = valuesAt(value, ['resources']);
  // Kustomize reports a kustomization that is malformed.
  if (!isList(listed) || !isObject(value ?? {})) return files;
  return new Map([
    ...files,
    [kustomization, Buffer.from(toYaml(setIn(value ?? {}, [field], [CHART_OUTPUT, ...listed])))],
    [
      posix.join(kustomization, '..', CHART_OUTPUT),
      Buffer.from(objects.map(({ object }) => toYaml(object)).join('---\n')),
    ],
  ]);
}
