import { posix } from 'node:path';
import { Diagnostics } from '../../../../core/diagnostics.js';
import {
  compact,
  isObject,
  type Json,
  type JsonObject,
  keysOf,
  listAt,
  mergeDeep,
  objectAt,
  stringAt,
} from '../../../../core/json.js';
import { type Chart, withSubcharts } from '../../../../fleet/sources/helm/chart.js';
import { readLeniently } from '../../../../fleet/sources/lenient.js';
import { type Context, parseYaml } from '../context.js';
import { fill, placeholdersIn } from '../placeholders.js';
import { readNamed } from '../sources/helm.js';
import type { Rendered } from '../sources/render.js';
import { filesMatching, locateFile, type NamedFile, remoteChartOf } from '../sources/sources.js';
import { folderOf, type Part, pathsNamedBy, withFallbacks, withNamesOnly } from './paths.js';
import { inlineValues, parameterValue, withParameter } from './values.js';

/** `home` is the folder for files that must be written. */
export function helmPart(source: Rendered, chart: Chart, home: string, context: Context): Part {
  const { application, spec, general } = source;
  const { cluster, origin } = application;
  const { paths } = context.checkout;
  const helm = objectAt(general, 'helm') ?? {};
  const [folder, remote] = [folderOf(source), remoteChartOf(spec)];
  const read = (file: NamedFile): Buffer | undefined =>
    readNamed({ ...file, path: fill(file.path, cluster) }, chart, context);
  const locate = (written = ''): NamedFile[] => {
    const file = locateFile(withNamesOnly(written, cluster), source, remote ? '.' : folder);
    const matches = filesMatching(fill(file.path, cluster), file.isInChart ? [...chart.files.keys()] : paths);
    return matches?.map((path) => ({ ...file, path })) ?? [file];
  };

  const written = new Map<string, string>();
  const write = (name: string, text: string): string => {
    written.set(posix.join(home, name), text);
    return posix.join(home, name);
  };
  const mayBeMissing = helm.ignoreMissingValueFiles === true;
  const listed = listAt(helm, 'valueFiles')
    .map((each) => stringAt(each) ?? '')
    .flatMap((each) => locate(mayBeMissing ? withFallbacks(each, context) : each));
  const valuesFiles = listed.flatMap((file): Json[] => {
    // A workload cannot name a file inside a remote chart, so that is copied out.
    if (file.isInChart) return read(file) && file.path !== 'values.yaml' ? [write(file.path, String(read(file)))] : [];
    const isOptional = mayBeMissing && (placeholdersIn(file.path).length > 0 || !read(file));
    return [isOptional ? { path: file.path, optional: true } : file.path];
  });

  // Values with comments keep them, in a file of their own.
  const text = isObject(helm.valuesObject) ? '' : (stringAt(helm, 'values') ?? '');
  const isFile = /(^|\s)#/.test(text) && application.parent?.kind !== 'ApplicationSet';
  if (isFile) valuesFiles.push(write('inline-values.yaml', text));
  const below = (): JsonObject =>
    [...listed.map(read), isFile ? text : '']
      .map((bytes) => objectAt(parseYaml(bytes ?? '', 'a values file', origin)) ?? {})
      .reduce(mergeDeep, {});
  const settings = [
    ...listAt(helm, 'parameters').map((each) => [each, parameterValue(each, source)] as const),
    ...listAt(helm, 'fileParameters').map((each) => [each, locate(stringAt(each, 'path')).map(read).join('')] as const),
  ];
  const values = settings.reduce(
    (whole, [each, value]) => withParameter(whole, fill(stringAt(each, 'name') ?? '', cluster), value, below),
    isFile ? {} : inlineValues(source),
  );

  const version = stringAt(general, 'targetRevision') || '*';
  const skipped = helm.skipCrds === true ? definitionsIn(chart) : [];
  const target = skipped.map((name) => ({ kind: 'CustomResourceDefinition', name }));
  const otherCharts = remote ? [] : pathsNamedBy(folder, context.folders);
  return {
    spec: compact({
      helm: compact({
        ...(remote ? { repo: remote.repo, chart: remote.name, version } : { chart: folder }),
        releaseName: stringAt(helm, 'releaseName') || stringAt(application.general, 'metadata', 'name'),
        valuesFiles: valuesFiles.length > 0 ? valuesFiles : undefined,
        values: keysOf(values).length > 0 ? values : undefined,
      }),
      traits: target.length > 0 ? [{ type: 'remove', target }] : undefined,
    }),
    files: [
      ...source.files,
      ...listed.flatMap(({ path, isInChart }) => (isInChart ? [] : pathsNamedBy(path, paths))),
      ...otherCharts.flatMap((each) => paths.filter((path) => path.startsWith(`${each}/`))),
    ].filter((path) => context.checkout.typeOf(path) === 'file'),
    written,
  };
}

function definitionsIn(chart: Chart): string[] {
  return withSubcharts(chart)
    .flatMap(({ files }) => [...files].filter(([path]) => /^crds\/.*\.(ya?ml|json)$/.test(path)))
    .flatMap(([path, bytes]) => readLeniently(bytes, path, new Diagnostics()))
    .flatMap(({ value }) => stringAt(value, 'metadata', 'name') ?? []);
}
