import { posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { ReadEntry } from 'tar';
import { unique } from '../../../core/collections.js';
import { catchFailure, Diagnostics, failure } from '../../../core/diagnostics.js';
import { getIn, type Json, listAt, stringAt } from '../../../core/json.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { type ChartRequest, type PathReference, type RemoteChart, resolvePath } from '../../../core/model/sources.js';
import { at, fileOrigin, type Origin } from '../../../core/origin.js';
import { semver } from '../../../core/packages.js';
import { digestOfFiles, type FileContents, type SourceFolder } from '../folder.js';
import { readLeniently } from '../lenient.js';
import type { Remotes } from '../remotes.js';

/** A chart with all of its dependencies. */
export interface Chart {
  /** Its folder or archive, from the fleet's root. */
  readonly path: string;
  readonly name: string;
  readonly files: FileContents;
  /** Helm gets a packaged chart as it is. */
  readonly archive: Buffer | undefined;
  /** Those in its own charts folder, and then the `added` ones. */
  readonly subcharts: readonly Chart[];
  /** The dependencies that `helm dependency build` would put into its charts folder. */
  readonly added: readonly Chart[];
}

interface ChartSources {
  readonly fleet: SourceFolder;
  readonly remotes: Remotes;
}

type Dependency = RemoteChart & { readonly range: string; readonly origin: Origin };

export async function loadChart(
  { chart, origin }: Pick<ChartRequest, 'chart' | 'origin'>,
  sources: ChartSources,
): Promise<Chart> {
  if ('path' in chart) return loadLocal(chart, sources, []);
  const { folder, path } = await sources.remotes.chart(chart, at(origin, 'chart'));
  return fromArchive(folder.read({ path, origin }), folder.show(path));
}

/** A chart and its subcharts at every depth. */
export function withSubcharts(chart: Chart): Chart[] {
  return [chart, ...chart.subcharts.flatMap(withSubcharts)];
}

export function digestOfChart({ files, added }: Chart): Json {
  return [digestOfFiles(files), ...added.map(digestOfChart)];
}

export async function fromArchive(archive: Buffer, path: string): Promise<Chart> {
  return fromFiles(await unpack(archive, path), path, archive);
}

async function loadLocal(reference: PathReference, sources: ChartSources, trail: readonly string[]): Promise<Chart> {
  const { path, origin } = reference;
  const { fleet } = sources;
  const type = fleet.typeOf(reference);
  if (type === undefined)
    throw fleet.missing(reference, 'Correct the path, or give repo and version for a remote chart.');
  if (type === 'file') return fromArchive(fleet.read(reference), path);
  if (fleet.typeOf({ path: `${path}/Chart.yaml`, origin }) !== 'file')
    throw failure(`${path} has no Chart.yaml`, "Name the chart's folder in helm.chart.", origin);
  const real = fleet.real(path);
  if (trail.includes(real)) throw failure(`the chart ${path} depends on itself`, 'Remove this dependency.', origin);

  const chart = await fromFiles(fleet.readAll(path), path, undefined);
  const problems = new Diagnostics();
  const added = new Map<string, Chart>();
  for (const dependency of dependenciesOf(chart)) {
    const { name, repo, version, origin } = dependency;
    if (chart.subcharts.some((subchart) => subchart.name === name)) continue;
    const loaded = await catchFailure(problems, () => {
      if (repo.startsWith('file://'))
        return loadLocal({ path: resolvePath(real, repo.slice('file://'.length)), origin }, sources, [...trail, real]);
      if (/^(https?:\/\/|oci:\/\/|@|alias:)/.test(repo) && /^\w[\w.-]*$/.test(name))
        return loadChart({ chart: { repo, name, version }, origin }, sources);
      const remedy = `Put it in ${path}/charts, or give it a repository that starts with https://, oci:// or file://.`;
      throw failure(`the dependency "${name}" is nowhere to be found`, remedy, origin);
    });
    if (loaded) added.set(loaded.path, loaded);
  }
  problems.stopOnErrors();
  return { ...chart, added: [...added.values()], subcharts: [...chart.subcharts, ...added.values()] };
}

export async function fromFiles(files: FileContents, path: string, archive: Buffer | undefined): Promise<Chart> {
  const entries = unique([...files.keys()].flatMap((file) => /^charts\/[^_./][^/]*/.exec(file)?.[0] ?? []));
  const subcharts: Chart[] = [];
  for (const entry of entries) {
    const packed = entry.endsWith('.tgz') ? files.get(entry) : undefined;
    if (packed) subcharts.push(await fromArchive(packed, `${path}/${entry}`));
    if (!files.has(`${entry}/Chart.yaml`)) continue;
    const within = [...files]
      .filter(([file]) => file.startsWith(`${entry}/`))
      .map(([file, bytes]) => [posix.relative(entry, file), bytes] as const);
    subcharts.push(await fromFiles(new Map(within), `${path}/${entry}`, undefined));
  }
  const name = stringAt(documentOf({ files, path }, 'Chart.yaml').value, 'name') ?? '';
  return { path, name, files, archive, subcharts, added: [] };
}

/** One of a chart's YAML files. Errors in it are left for Helm to report. */
export function documentOf({ files, path }: Pick<Chart, 'files' | 'path'>, file: string): Document {
  const [document] = readLeniently(files.get(file) ?? '', `${path}/${file}`, new Diagnostics());
  return document ?? { value: null, origin: fileOrigin(`${path}/${file}`) };
}

/** The file that lists a chart's dependencies, or the one that locks them. */
export function declaredDependencies(chart: Chart, ending: 'yaml' | 'lock' = 'yaml'): Document {
  return documentOf(chart, `${chart.files.has('requirements.yaml') ? 'requirements' : 'Chart'}.${ending}`);
}

/** Uses the versions in the chart's own lock file, where they satisfy the range. */
export function dependenciesOf(chart: Chart): Dependency[] {
  const { value, origin } = declaredDependencies(chart);
  const locked = listAt(declaredDependencies(chart, 'lock').value, 'dependencies');
  return listAt(value, 'dependencies').map((entry, index) => {
    const name = stringAt(entry, 'name') ?? '';
    const written = getIn(entry, ['version']);
    const range = typeof written === 'string' || typeof written === 'number' ? String(written) : '*';
    const pinned = locked
      .flatMap((each) => (stringAt(each, 'name') === name ? (stringAt(each, 'version') ?? []) : []))
      .find((version) => semver().satisfies(version, range.replaceAll(',', ' '), { loose: true }));
    const repo = stringAt(entry, 'repository') ?? '';
    return { name, repo, version: pinned ?? range, range, origin: at(origin, 'dependencies', index) };
  });
}

/** Helm's own limit on an unpacked chart. */
const MOST_BYTES = 100 * 2 ** 20;

/** The files of a packaged chart, by path from its top folder. They stay in memory. */
async function unpack(archive: Buffer, file: string): Promise<FileContents> {
  const { Parser } = await import('tar');
  const files = new Map<string, Buffer>();
  try {
    await new Promise((resolve, reject) => {
      const parser = new Parser({ strict: true });
      parser.on('entry', (entry: ReadEntry) => {
        const chunks: Buffer[] = [];
        const path = posix.normalize(entry.path.replaceAll('\\', '/').split('/').slice(1).join('/'));
        entry.on('data', (chunk) => chunks.push(chunk));
        entry.on(
          'end',
          () => entry.type !== 'Directory' && !path.startsWith('..') && files.set(path, Buffer.concat(chunks)),
        );
      });
      parser.on('end', resolve).on('error', reject);
      parser.end(gunzipSync(archive, { maxOutputLength: MOST_BYTES }));
    });
  } catch {
    files.clear();
  }
  if (files.has('Chart.yaml')) return files;
  throw failure('this is not a packaged Helm chart', 'Replace it with what `helm package` makes.', fileOrigin(file));
}
