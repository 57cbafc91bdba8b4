import { posix } from 'node:path';
import { getOrCreate, groupBy, unique } from '../../core/collections.js';
import { type JsonObject, setIn } from '../../core/json.js';
import { opener } from '../../core/model/expressions/scan.js';
import { KUSTOMIZATION_NAMES, valuesAt } from '../../fleet/sources/kustomize/kustomization.js';
import { isWithin } from '../../system/store/git/repository.js';
import type { Checkout } from './checkout.js';
import type { OldUnit } from './model.js';
import type { NewWorkload } from './workloads.js';

/** Where the checkout's files go in the fleet. */
export interface Layout {
  /** By path from the fleet's root. */
  readonly files: ReadonlyMap<string, Buffer>;
  /** Each unit's spec, with its paths from its workload's folder. */
  readonly specs: ReadonlyMap<OldUnit, JsonObject>;
  /** The files that each unit reads, from the fleet's root. */
  readonly read: ReadonlyMap<OldUnit, readonly string[]>;
  /** The workloads whose folder holds their plain manifests, so that they need not be listed. */
  readonly unlisted: ReadonlySet<string>;
}

type Files = Map<string, Buffer>;

/** Files that move together, and so keep their paths to each other. */
interface Home {
  readonly folder: string;
  readonly files: Files;
  readonly units: OldUnit[];
}

const PATH_FIELDS = ['kustomize.path', 'helm.chart', 'helm.valuesFiles.*', 'helm.valuesFiles.*.path', 'files.*.path'];
/** In a workload's own folder, such a file would not be read as a plain manifest. */
const NOT_PLAIN = /(^|\/)([._]|(kustomization|Chart)\.ya?ml$)/;

/** A workload's files go into its own folder, unless another workload reads one of them too. */
export function layOut(workloads: readonly NewWorkload[], checkout: Checkout): Layout {
  const filesOf = new Map(workloads.flatMap(({ units }) => units.map((unit) => [unit, treeOf(unit, checkout)])));
  const pathsOf = (units: readonly OldUnit[]): string[] =>
    unique(units.flatMap((unit) => [...(filesOf.get(unit)?.keys() ?? [])]));
  const readers = groupBy(
    workloads.flatMap(({ units }) => pathsOf(units)),
    (path) => path,
  );
  const homes = new Map<string, Home>();
  const unlisted = new Set<string>();
  for (const { name, units } of workloads) {
    const paths = pathsOf(units);
    const top = commonFolder(paths.map((path) => posix.dirname(path)));
    const isSame = units.every((unit) => filesOf.get(unit)?.size === paths.length);
    const suitsPlain = isSame && !paths.some((path) => NOT_PLAIN.test(posix.relative(top, path)));
    const isOwn =
      paths.every((path) => readers.get(path)?.length === 1 && !/(^|\/)workload\.(ya?ml|json)$/i.test(path)) &&
      (suitsPlain || !units[0].draft.isPlain);
    const choices = [...(isOwn ? [name] : []), '_shared', `_${name}`];
    const folders = units.map((unit) => settle(unit, filesOf.get(unit) ?? new Map<string, Buffer>(), choices, homes));
    if (units[0].draft.isPlain && folders.every((folder) => folder === name)) unlisted.add(name);
  }

  const layout = { files: new Map<string, Buffer>(), specs: new Map(), read: new Map(), unlisted };
  const nameOf = new Map(workloads.flatMap(({ name, units }) => units.map((unit) => [unit, name])));
  for (const { folder, files, units } of homes.values()) {
    const named = units.flatMap((unit) => pathsIn(unit.draft.spec).map(({ text }) => folderOf(text, checkout)));
    const top = commonFolder([...named, ...[...files].map(([path, bytes]) => reachOf(path, bytes))]);
    const below = (path: string): string => (top === '' ? path : path.slice(top.length + 1));
    const moved = (path: string): string => posix.join('templates', folder, below(path));
    for (const [path, bytes] of files) layout.files.set(moved(path), bytes);
    for (const unit of units) {
      const way = folder === nameOf.get(unit) ? '.' : `../${folder}`;
      const spec = pathsIn(unit.draft.spec).reduce<JsonObject>(
        (whole, { path, text }) => setIn(whole, path, posix.join(way, below(text))),
        unit.draft.spec,
      );
      layout.specs.set(unit, spec);
      layout.read.set(unit, pathsOf([unit]).map(moved));
    }
  }
  return layout;
}

function treeOf({ draft }: OldUnit, checkout: Checkout): Files {
  const files: Files = new Map([...(draft.written ?? [])].map(([path, text]) => [path, Buffer.from(text)]));
  for (const path of draft.files) if (!files.has(path)) files.set(path, checkout.read(path));
  return files;
}

/** Adds a unit to the first home where none of its files clashes with another's version, and gives that folder. */
function settle(unit: OldUnit, files: Files, choices: readonly string[], homes: Map<string, Home>): string {
  const fits = (folder: string): boolean =>
    [...files].every(([path, bytes]) => homes.get(folder)?.files.get(path)?.equals(bytes) ?? true);
  const folder = choices.find(fits) ?? `${choices.at(-1)}_${unit.cluster}`;
  const home = getOrCreate(homes, folder, () => ({ folder, files: new Map(), units: [] }));
  for (const [path, bytes] of files) home.files.set(path, bytes);
  home.units.push(unit);
  return folder;
}

/** The fields of a spec that name a file or a folder. */
function pathsIn(spec: JsonObject): { path: readonly (string | number)[]; text: string }[] {
  const isRemote = valuesAt(spec, ['helm', 'version']).length > 0;
  return PATH_FIELDS.filter((field) => !(isRemote && field === 'helm.chart'))
    .flatMap((field) => valuesAt(spec, field.split('.')))
    .flatMap(({ path, value }) => (typeof value === 'string' ? { path, text: value.replace(/^\.\/|\/$/g, '') } : []));
}

/** The folder that holds whatever a path can name. */
function folderOf(path: string, checkout: Checkout): string {
  if (path.includes(opener)) return posix.dirname(`${path.slice(0, path.indexOf(opener))}x`);
  return checkout.typeOf(path) === 'folder' ? path : posix.dirname(path);
}

/** The highest folder that a file's relative paths pass through. */
function reachOf(path: string, bytes: Buffer): string {
  const hasPaths = [...KUSTOMIZATION_NAMES, 'Chart.yaml'].includes(posix.basename(path));
  const climbs = hasPaths ? (bytes.toString().match(/\.\.(\/\.\.)*/g) ?? []) : [];
  return posix.join('/', posix.dirname(path), climbs.sort().at(-1) ?? '').slice(1);
}

/** The top of the checkout is `''`. */
export function commonFolder(folders: readonly string[]): string {
  let common = folders[0] ?? '.';
  for (const folder of folders) while (common !== '.' && !isWithin(common, folder)) common = posix.dirname(common);
  return common === '.' ? '' : common;
}
