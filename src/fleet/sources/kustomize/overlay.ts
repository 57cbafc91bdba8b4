import { posix } from 'node:path';
import { catchFailure, Diagnostics, failure } from '../../../core/diagnostics.js';
import { type Json, setIn, stringAt } from '../../../core/json.js';
import { type Document, readDocuments } from '../../../core/kube/yaml/read.js';
import { toYaml } from '../../../core/kube/yaml/write.js';
import { type PathReference, resolvePath } from '../../../core/model/sources.js';
import { at, fileOrigin, type Origin } from '../../../core/origin.js';
import type { FileContents, SourceFolder } from '../folder.js';
import type { Chart } from '../helm/chart.js';
import { isAddress, type LocalCopy, type Remotes } from '../remotes.js';
import { chartsOf } from './charts.js';
import { isInline, KUSTOMIZATION_NAMES, type Mention, mentionsIn, valuesAt } from './kustomization.js';

/** A kustomization with every file that it reaches, all by path from the fleet's root. */
export interface Overlay {
  readonly kustomization: string;
  /** Remote addresses in them are replaced by the paths of the vendored copies. */
  readonly files: FileContents;
  /** Some kustomization names a file outside its own folder. */
  readonly readsOutsideFolder: boolean;
  /** Those of its `helmCharts`. They are among the files, unpacked where Kustomize looks for them. */
  readonly charts: readonly { readonly chart: Chart; readonly folder: string }[];
}

export async function loadOverlay(reference: PathReference, fleet: SourceFolder, remotes: Remotes): Promise<Overlay> {
  const walk = new Walk(fleet, remotes);
  const top = walk.follow(fleet, reference);
  const kustomization = await walk.enter(top, reference.origin, [], undefined);
  walk.problems.stopOnErrors();
  return { kustomization, files: walk.files, readsOutsideFolder: walk.readsOutsideFolder, charts: walk.charts };
}

const PATCH_FIELDS = [
  'patches',
  'patchesJson6902',
  'patchesStrategicMerge',
  'replacements',
  'transformers',
  'components',
  'helmCharts',
];
const NO_CODE = 'A fleet runs no code of its own. Commit what it makes, or use traits; SOPS files need no plugin.';
const USE_HELM = "List the chart under the kustomization's helmCharts.";

class Walk {
  readonly files = new Map<string, Buffer>();
  readonly problems = new Diagnostics();
  readonly charts: { chart: Chart; folder: string }[] = [];
  readsOutsideFolder = false;
  private readonly entered = new Set<string>();

  constructor(
    private readonly fleet: SourceFolder,
    private readonly remotes: Remotes,
  ) {}

  /** Resolves a link to a folder, as Kustomize does, but only in the fleet: a vendored base has no links. */
  follow(folder: SourceFolder, reference: PathReference): LocalCopy {
    const type = folder.typeOf(reference);
    if (type === undefined) throw folder.missing(reference);
    return {
      folder,
      path: type === 'folder' && folder === this.fleet ? folder.follow(reference.path) : reference.path,
    };
  }

  /**
   * Adds a kustomization and all that it names, and returns its file. If its resources configure plugins,
   * `pluginFolder` is the folder that runs them.
   */
  async enter(
    home: LocalCopy,
    from: Origin,
    trail: readonly string[],
    pluginFolder: LocalCopy | undefined,
  ): Promise<string> {
    const { folder, path } = home;
    const names = KUSTOMIZATION_NAMES.map((name) => posix.join(path, name));
    const [own, second] = names.filter((each) => folder.typeOf({ path: each, origin: from }) === 'file');
    if (own === undefined)
      throw failure(`${folder.show(path)} has no kustomization.yaml`, 'Name a folder that has one.', from);
    const file = folder.show(own);
    if (second) throw failure(`${folder.show(second)} is a second kustomization`, 'Remove one.', fileOrigin(file));
    if (trail.includes(file)) throw failure(`${file} includes itself`, 'Remove this entry.', from);
    const visit = `${file} ${pluginFolder?.folder.show(pluginFolder.path)}`;
    if (this.entered.has(visit)) return file;
    this.entered.add(visit);

    const bytes = folder.read({ path: own, origin: from });
    const [{ value, origin } = { value: null, origin: from }] = this.parse(bytes, file);
    this.refuseUnsafeFields(value, origin, pluginFolder !== undefined);
    await catchFailure(this.problems, () => this.addCharts({ value, origin }, home));
    let local = value;
    for (const mention of mentionsIn(value, 'kustomization')) {
      const field = at(origin, ...mention.path);
      const text = await catchFailure(this.problems, () =>
        this.addMention(mention, field, home, [...trail, file], pluginFolder),
      );
      if (text !== undefined) local = setIn(local, mention.path, text);
    }
    this.files.set(file, local === value ? bytes : Buffer.from(toYaml(local)));
    return file;
  }

  private async addCharts(kustomization: Document, home: LocalCopy): Promise<void> {
    for (const { chart, folder } of await chartsOf(kustomization, home, this.remotes)) {
      for (const [name, bytes] of chart.files) this.files.set(`${folder}/${name}`, bytes);
      this.charts.push({ chart, folder });
      this.readsOutsideFolder ||= posix.relative(`/${home.folder.show(home.path)}`, `/${folder}`).startsWith('..');
    }
  }

  /** Adds the file or base that a field names, and returns the path that Kustomize must be given for it. */
  private async addMention(
    { text, role }: Mention,
    origin: Origin,
    home: LocalCopy,
    trail: readonly string[],
    pluginFolder: LocalCopy | undefined,
  ): Promise<string> {
    const runner = role === 'plugin' ? home : role === 'resource' ? pluginFolder : undefined;
    if (isInline(text) && (role === 'plugin' || role === 'file')) {
      const documents = runner ? this.parse(text, origin.source.file) : [];
      for (const { value } of documents) await this.addPlugin({ value, origin }, home);
      return text;
    }
    const key = role === 'keyedFile' ? (/^[^=:/]+=/.exec(text)?.[0] ?? '') : '';
    const written = text.slice(key.length);
    const mayBeBase = role === 'resource' || role === 'plugin';
    const logical = resolvePath(home.path, written);
    const target = isAddress(written)
      ? await this.remotes.address(written, origin, mayBeBase)
      : this.follow(home.folder, { path: logical, origin });
    const { folder, path } = target;
    const relative = posix.relative(`/${home.folder.show(home.path)}`, `/${folder.show(path)}`) || '.';

    if (mayBeBase && folder.typeOf({ path, origin }) !== 'file') await this.enter(target, origin, trail, runner);
    else {
      const bytes = folder.read({ path, origin });
      if (role === 'file' && /^sops_mac=/m.test(bytes.toString())) {
        const remedy = 'Encrypt a whole Secret manifest instead, which passes through for the cluster to decrypt.';
        throw failure(`${folder.show(path)} is encrypted, and a build never decrypts`, remedy, origin);
      }
      this.files.set(folder.show(path), bytes);
      this.readsOutsideFolder ||= relative.startsWith('../');
      if (runner) for (const document of this.parse(bytes, folder.show(path))) await this.addPlugin(document, runner);
    }
    if (!isAddress(written) && path === logical && !written.includes('\\')) return text;
    return `${role === 'keyedFile' ? key || `${posix.basename(written)}=` : ''}./${relative}`;
  }

  private async addPlugin({ value, origin }: Document, runner: LocalCopy): Promise<void> {
    const kind = stringAt(value, 'kind') ?? 'this';
    if (stringAt(value, 'apiVersion') !== 'builtin' || kind.endsWith('List'))
      throw failure(`${kind} is not one of Kustomize's built-in plugins`, NO_CODE, origin);
    if (kind.startsWith('HelmChart')) throw failure(`${kind} is not supported as a plugin`, USE_HELM, origin);
    for (const mention of mentionsIn(value, 'plugin')) {
      const field = at(origin, ...mention.path);
      if (isAddress(mention.text.replace(/^[^=:/]+=/, '')))
        throw failure("a plugin's file cannot be remote", 'Download it into the repository.', field);
      await this.addMention(mention, field, runner, [], undefined);
    }
  }

  private refuseUnsafeFields(value: Json, origin: Origin, configuresPlugins: boolean): void {
    for (const { path } of valuesAt(value, ['helmChartInflationGenerator', '*']))
      this.problems.error(at(origin, ...path), `${path[0]} is deprecated, and not supported`, USE_HELM);
    if (!configuresPlugins) return;
    // If a plugin's settings were patched, we could not tell which files it reads.

    for (const { path } of PATCH_FIELDS.flatMap((field) => valuesAt(value, [field]))) {
      const message = `${path[0]} cannot be applied to the settings of a plugin`;
      this.problems.error(at(origin, ...path), message, 'Write the settings out in their own file.');
    }
  }

  private parse(content: Buffer | string, file: string): Document[] {
    const found = new Diagnostics();
    const documents = readDocuments(content, file, found);
    found.stopOnErrors();
    return documents;
  }
}
