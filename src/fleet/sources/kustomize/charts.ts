import { failure } from '../../../core/diagnostics.js';
import type { Json } from '../../../core/json.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { resolvePath } from '../../../core/model/sources.js';
import { at, type Origin } from '../../../core/origin.js';
import { type Chart, fromFiles, loadChart } from '../helm/chart.js';
import { schemasWithExternalRefs } from '../helm/chart-checks.js';
import type { LocalCopy, Remotes } from '../remotes.js';
import { valuesAt } from './kustomization.js';

/** Kustomize puts these in paths and on Helm's command line as they are. */
const SYNTAX = {
  name: /^\w[\w.-]*(\/\w[\w.-]*)*$/,
  releaseName: /^\w[\w.-]*$/,
  version: /^[^/\\]+$/,
  repo: /^(https?|oci):\/\/\S+$/,
  chartHome: /^[^\\]+$/,
};

/** The charts of a kustomization's `helmCharts`, each with the folder where Kustomize looks before it would download. */
export async function chartsOf(
  { value, origin }: Document,
  home: LocalCopy,
  remotes: Remotes,
): Promise<{ chart: Chart; folder: string }[]> {
  const [globals, second] = valuesAt(value, ['helmGlobals']);
  const unsafe = second ?? valuesAt(value, ['helmGlobals', 'configHome'])[0];
  if (unsafe)
    throw failure('a build gives Helm no settings or plugins of the fleet', 'Remove this.', at(origin, ...unsafe.path));
  const chartHome = textIn(globals?.value, 'chartHome', at(origin, ...(globals?.path ?? []))) ?? 'charts';

  const found = [];
  for (const entry of valuesAt(value, ['helmCharts', '*'])) {
    const place = at(origin, ...entry.path);
    const [name, version, repo] = (['name', 'version', 'repo', 'releaseName'] as const).map((field) =>
      textIn(entry.value, field, place),
    );
    if (name === undefined) throw failure('this chart has no name', 'Add name.', place);
    const path = resolvePath(resolvePath(home.path, chartHome), repo && version ? `${name}-${version}/${name}` : name);
    const reference = { path, origin: place };
    const isLocal = home.folder.typeOf(reference) === 'folder';
    if (!isLocal && repo === undefined)
      throw home.folder.missing(reference, 'Put the chart there, or give repo and version.');
    const chart =
      isLocal || repo === undefined
        ? await fromFiles(home.folder.readAll(path), home.folder.show(path), undefined)
        : await loadChart(
            { chart: { repo, name, version: version ?? '*' }, origin: place },
            { fleet: home.folder, remotes },
          );
    if (!chart.files.has('Chart.yaml')) throw failure(`${chart.path} has no Chart.yaml`, 'Name a chart.', place);
    const [schema] = schemasWithExternalRefs(chart);
    if (schema) {
      const remedy =
        'Copy what it refers to into the schema, or render the chart with spec.helm, beside spec.kustomize.';
      throw failure('this schema refers to another document, which a build may not fetch', remedy, schema);
    }
    found.push({ chart, folder: home.folder.show(path) });
  }
  return found;
}

function textIn(entry: Json | undefined, field: keyof typeof SYNTAX, origin: Origin): string | undefined {
  const [first, second] = valuesAt(entry, [field]);
  if (second) throw failure(`${field} is set twice`, 'Remove one.', at(origin, ...second.path));
  if (first === undefined || first.value === '') return undefined;
  if (typeof first.value === 'string' && SYNTAX[field].test(first.value)) return first.value;
  const remedy = field === 'repo' ? 'Start it with https:// or oci://.' : 'Correct it, and quote it if it is a number.';
  throw failure(`this is not a ${field} that a chart can have`, remedy, at(origin, ...first.path));
}
