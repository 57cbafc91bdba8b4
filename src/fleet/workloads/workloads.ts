import { posix } from 'node:path';
import { groupBy, sortBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import type { Document } from '../../core/kube/yaml/read.js';
import type { Declared, Fleet, Workload } from '../../core/model/fleet.js';
import type { WorkloadSpec } from '../../core/model/kinds/workload.js';
import { isName, NAME_RULE } from '../../core/model/names.js';
import type { Settings } from '../../core/model/settings.js';
import { at, fileAndLine, fileOrigin } from '../../core/origin.js';
import { declare } from '../declarations.js';
import { documentFiles, readSource, readSourceDocuments } from '../files.js';
import { withTeam } from '../teams/ownership.js';
import { joinContent, type ManifestFile, readManifestFile } from './manifests.js';
import { pathMatcher, warnOfUnread } from './unread.js';

const WORKLOAD_FILE = /^workload\.(ya?ml|json)$/i;
const CHART_FILE = /^Chart\.yaml$/;
const KUSTOMIZATION_FILE = /^(kustomization\.ya?ml|Kustomization)$/;

/** Where a fleet's folders are. */
export interface FleetFolders {
  readonly root: string;
  readonly paths: Settings['paths'];
}

/** A folder or file directly in the templates folder. `files` start at the fleet's root. */
interface Entry {
  readonly name: string;
  readonly path: string;
  readonly folder: string;
  readonly files: readonly string[];
}

/** The workloads, in name order, given every file in the templates folder. */
export function loadWorkloads(
  files: readonly string[],
  place: FleetFolders & Pick<Fleet, 'teams'>,
  diagnostics: Diagnostics,
): Workload[] {
  const entries = entriesOf(files, place.paths.templates, diagnostics).filter(({ name }) => !name.startsWith('_'));
  const byName = groupBy(entries, ({ name }) => name);
  const workloads = sortBy(byName, ([name]) => name).flatMap(([name, [entry, duplicate]]) => {
    if (entry === undefined) return [];
    if (duplicate) {
      diagnostics.error(
        fileOrigin(duplicate.path),
        `the workload "${name}" is already defined by ${entry.path}`,
        'Rename or merge them.',
      );
    }
    if (isName(name)) {
      const workload = loadWorkload(entry, place, diagnostics);
      return place.teams.length === 0 ? workload : withTeam(workload, entry.files, place, diagnostics);
    }
    diagnostics.error(fileOrigin(entry.path), `"${name}" cannot be the name of a workload`, NAME_RULE);
    return [];
  });
  // Any kustomization may be the base of any other.
  const mayInflate = files
    .filter((file) => KUSTOMIZATION_FILE.test(posix.basename(file)))
    .some((file) => readSource(place.root, file, new Diagnostics())?.includes('helmCharts'));
  return workloads.map((each) => (mayInflate && each.spec.kustomize ? { ...each, mayInflate } : each));
}

/** The documents in the `_` folders, except those of charts and bases. They are not validated here. */
export function readLibraries(
  files: readonly string[],
  { root, paths }: FleetFolders,
  diagnostics: Diagnostics,
): Document[] {
  const library = files.filter((file) => file.startsWith(`${paths.templates}/_`));
  const generated = library.filter(startsChartOrBase).map((file) => `${posix.dirname(file)}/`);
  return documentFiles(library, new Diagnostics())
    .filter((file) => !generated.some((folder) => file.startsWith(folder)))
    .flatMap((file) => readSourceDocuments(root, file, diagnostics));
}

function entriesOf(files: readonly string[], templates: string, diagnostics: Diagnostics): Entry[] {
  const byEntry = groupBy(files, (file) => file.slice(templates.length + 1).split('/')[0] ?? '');
  return [...byEntry].flatMap(([name, files]): Entry[] => {
    const path = `${templates}/${name}`;
    if (files[0] !== path) return [{ name, path, folder: path, files }];
    const isDocument = documentFiles(files, diagnostics).length > 0;
    return isDocument ? [{ name: posix.parse(name).name, path, folder: templates, files }] : [];
  });
}

function loadWorkload(entry: Entry, place: FleetFolders, diagnostics: Diagnostics): Workload {
  const { name, folder } = entry;
  const within = (file: string): string => file.slice(folder.length + 1);
  const has = (marker: RegExp): boolean => entry.files.some((file) => marker.test(within(file)));
  const read = (files: readonly string[], ifEmpty?: 'error'): ManifestFile[] =>
    documentFiles(files, diagnostics).map((file) => readManifestFile(place.root, file, diagnostics, ifEmpty));

  const head = read(
    entry.files.filter((file) => WORKLOAD_FILE.test(within(file))),
    'error',
  );
  const fromHead = declareWorkload(head, entry, place, diagnostics);
  const implied: WorkloadSpec = has(CHART_FILE) ? { helm: {} } : has(KUSTOMIZATION_FILE) ? { kustomize: {} } : {};
  const written = fromHead?.spec.helm || fromHead?.spec.kustomize ? fromHead.spec : { ...implied, ...fromHead?.spec };
  const others = entry.files.filter(
    (file) => !WORKLOAD_FILE.test(within(file)) && !/(^|\/)_[^/]*\//.test(within(file)),
  );
  const listed = (written.files ?? []).map((file) => ({
    ...file,
    withheld: documentFiles(others, new Diagnostics()).filter(pathMatcher(folder, file.path)),
  }));
  const unlisted = others.filter((file) => !listed.some(({ withheld }) => withheld.includes(file)));
  const isGenerated = written.helm !== undefined || written.kustomize !== undefined;
  if (isGenerated) warnOfUnread(unlisted, { root: place.root, folder, spec: written }, diagnostics);
  // If the Workload is invalid, we cannot tell which of its files are plain manifests.
  const isBroken = !fromHead && head.some(({ ours }) => ours.length > 0);
  const isPlain = !isGenerated && !isBroken && !holdsGenerator(unlisted, folder, diagnostics);

  const parts = [...head, ...(isPlain ? read(unlisted) : [])];
  const declared = declareWorkload(parts, entry, place, diagnostics);
  const labels = declared?.labels ?? {};
  if (declared && !fromHead && folder === entry.path) refuseLateSources(declared, diagnostics);
  const spec = fromHead ? { ...written, ...(isPlain && { files: listed }) } : { ...written, ...declared?.spec };
  const content = joinContent(parts);
  const origin = declared?.origin ?? fileOrigin(entry.files[0] ?? entry.path);
  return { name, labels, facts: { name, labels }, folder, spec, origin, content };
}

/** A chart or an overlay in a subfolder would be misread as plain manifests. */
function holdsGenerator(files: readonly string[], folder: string, diagnostics: Diagnostics): boolean {
  const marker = files.find(startsChartOrBase);
  if (marker === undefined) return false;
  const path = posix.relative(folder, posix.dirname(marker));
  const [what, field] = marker.endsWith('Chart.yaml')
    ? ['chart', 'helm: {chart']
    : ['kustomization', 'kustomize: {path'];
  const remedy = `Say which folder to build in ${folder}/workload.yaml, as in spec.${field}: ${path || '.'}}.`;
  diagnostics.error(fileOrigin(marker), `this ${what} lies in a workload of plain manifests`, remedy);
  return true;
}

/** These fields decide which files are read, so they must be in the file that is read first. */
function refuseLateSources({ spec, origin }: Declared<WorkloadSpec>, diagnostics: Diagnostics): void {
  for (const field of (['helm', 'kustomize', 'files'] as const).filter((each) => spec[each])) {
    const remedy = "Move this document to workload.yaml in the workload's folder.";
    diagnostics.error(at(origin, 'spec', field), `${field} can be set only in workload.yaml`, remedy);
  }
}

function declareWorkload(
  files: readonly ManifestFile[],
  entry: Entry,
  { paths }: FleetFolders,
  diagnostics: Diagnostics,
): Declared<WorkloadSpec> | undefined {
  const documents = files.flatMap(({ ours }) => ours);
  const [first, second] = documents.flatMap((each) => declare(each, { folder: 'templates', paths }, diagnostics) ?? []);
  if (first && second) {
    diagnostics.error(
      second.origin,
      `this workload is already described at ${fileAndLine(first.origin)}`,
      'Merge the two documents.',
    );
  }
  if (first && first.name !== entry.name) {
    const message = `this Workload is named "${first.name}", but it describes ${entry.path}`;
    diagnostics.error(at(first.origin, 'metadata', 'name'), message, `Name it "${entry.name}".`);
  }
  return first;
}

function startsChartOrBase(file: string): boolean {
  return [CHART_FILE, KUSTOMIZATION_FILE].some((marker) => marker.test(posix.basename(file)));
}
