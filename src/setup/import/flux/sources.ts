import { lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import ignore from 'ignore';
import { getOrCreate } from '../../../core/collections.js';
import { failure } from '../../../core/diagnostics.js';
import { canonicalJson, type Json, type JsonObject, listAt, objectAt, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { publicAddress } from '../../../fleet/sources/remotes.js';
import { askGit } from '../../../system/programs/git.js';
import type { Checkout } from '../checkout.js';
import { Artifact } from './artifact.js';
import type { Known } from './known.js';
import { cleanPath, FLUX_SYSTEM, idOf, isBelow, type Kustomization, type Reference } from './kustomization.js';

const NEVER_OFFERED = ['.gitignore', '.gitmodules', '.gitattributes', '.sops.yaml'];
/** Flux drops these too, unless the repository has rules of its own. */
const DEFAULT_RULES = [
  ...['jpg', 'jpeg', 'gif', 'png', 'wmv', 'flv', 'tar.gz', 'zip'].map((ending) => `*.${ending}`),
  ...['.github/', '.circleci/', '.travis.yml', '.gitlab-ci.yml', 'appveyor.yml', '.drone.yml', 'cloudbuild.yaml'],
  ...['codeship-services.yml', 'codeship-steps.yml', '.goreleaser.yml', '.flux.yaml'],
];
const COPY_IN = 'To have its objects in the fleet, copy its files into a workload.';

/** Finds the files behind a `sourceRef`. One that is not the checkout throws. */
export class Sources {
  /** Flux never sees a file that git ignores, such as a decrypted Secret, and it drops links. */
  static async open(checkout: Checkout): Promise<Sources> {
    const { root } = checkout.folder;
    const listed = checkout.isTop
      ? await askGit(root, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'])
      : '';
    const ignored = new Set(listed?.split('\0'));
    const paths = checkout.paths.filter((path) => !ignored.has(path) && lstatSync(join(root, path)).isFile());
    return new Sources(
      checkout,
      new Artifact(new Map(paths.map((path) => [path, path])), (path) => checkout.read(path)),
    );
  }

  private readonly artifacts = new Map<string, Artifact>();

  private constructor(
    private readonly checkout: Checkout,
    readonly all: Artifact,
  ) {}

  /** What is left by the `.sourceignore` files, and then by a source's own rules. */
  offered(extra = ''): Artifact {
    return getOrCreate(this.artifacts, extra, () => {
      const files = [...this.all.origins.keys()].filter((path) => posix.basename(path) === '.sourceignore');
      const own = [
        ...files
          .sort((a, b) => a.length - b.length)
          .flatMap((path) => rulesOf(this.checkout.read(path).toString().split(/\r?\n/), posix.dirname(path))),
        ...rulesOf(extra.split('\n')),
      ];
      const rules = [...(own.length > 0 ? own : rulesOf(DEFAULT_RULES)), ...rulesOf(NEVER_OFFERED)];
      // Unlike git, Flux lets a rule bring back a file whose folder is ignored.
      return this.all.select((path) => (rules.findLast(({ matches }) => matches(path))?.drops ? undefined : path));
    });
  }

  of(kustomization: Kustomization, root: Kustomization, known: Known): Artifact {
    const { sourceRef } = kustomization.spec;
    if (typeof sourceRef?.name !== 'string') throw failure('it names no source', 'Add spec.sourceRef.');
    const find = (reference: Reference, from: Pick<Kustomization, 'namespace'>, path: string): Artifact => {
      const [kind, id] = [reference.kind, idOf(reference, from)];
      const object = known.get(kind, id);
      if (object?.kind === 'ArtifactGenerator') return this.generated(object, reference.name, find);
      const rootRef = root.spec.sourceRef ?? { name: FLUX_SYSTEM };
      const isRoots = id === idOf(rootRef, root);
      if (kind !== 'GitRepository') {
        // A root's path is from the top of the checkout already.
        const packed = kustomization === root ? this.offered() : isRoots && this.packed(`${kind} ${id}`, path, root);
        if (packed) return packed;
        throw failure(`its source, ${kind} ${id}, cannot be read offline`, COPY_IN);
      }
      const rootSource = known.get(kind, idOf(rootRef, root));
      const cause = whyNotCheckout(object, path, isRoots ? undefined : { rootSource, checkout: this.checkout });
      if (cause) throw failure(`its source, ${kind} ${id}, ${cause}`, COPY_IN);
      return this.offered(stringAt(object, 'spec', 'ignore'));
    };
    return find(sourceRef, kustomization, kustomization.path);
  }

  /** The root's own source is made from this repository, though perhaps from a subfolder. */
  private packed(title: string, path: string, root: Kustomization): Artifact | undefined {
    const folders = root.path.split('/').map((_, depth, parts) => cleanPath(parts.slice(0, depth).join('/')));
    const top = folders.find((folder) => this.all.typeOf({ path: posix.join(folder, path) }) === 'folder');
    if (top === undefined) return undefined;
    const message = `${title} is taken to hold the files of ${top === '.' ? 'the checkout' : top}`;
    this.checkout.diagnostics.warning(undefined, message, 'Check that it is built from them, with no change.');
    return getOrCreate(this.artifacts, `\0${top}`, () =>
      this.offered().select((each) => (isBelow(top, each) ? posix.relative(top, each) : undefined)),
    );
  }

  private generated(
    generator: KubeObject,
    name: string,
    find: (reference: Reference, from: Pick<Kustomization, 'namespace'>, path: string) => Artifact,
  ): Artifact {
    const artifact = listAt(generator, 'spec', 'artifacts').find((each) => stringAt(each, 'name') === name);
    const copies = listAt(artifact, 'copy').map((copy) => {
      const [, alias, pattern = ''] = /^@([^/]+)\/(.*)$/.exec(stringAt(copy, 'from') ?? '') ?? [];
      const source = listAt(generator, 'spec', 'sources').find(
        (each) => stringAt(each, 'alias') === alias,
      ) as Reference;
      const isCopy = (stringAt(copy, 'strategy') ?? 'Overwrite') === 'Overwrite' && !pattern.includes('{');
      if (!source || !isCopy || source.kind === 'ExternalArtifact')
        throw failure(`its source, ExternalArtifact ${name}, is more than a copy of this repository's files`, COPY_IN);
      const stem = cleanPath(/[*?[]/.test(pattern) ? pattern.replace(/[^/]*[*?[].*$/, '') : pattern);
      return { copy, pattern, stem, from: find(source, { namespace: generator.metadata.namespace ?? '' }, stem) };
    });
    const key = canonicalJson([artifact ?? null, copies.map(({ from }) => [...this.artifacts.values()].indexOf(from))]);
    return getOrCreate(this.artifacts, `\0${key}`, () => {
      const parts = copies.map(({ from, ...copy }) => from.select(destinationOf(copy)));
      return new Artifact(new Map(parts.flatMap(({ origins }) => [...origins])), (path) => this.checkout.read(path));
    });
  }
}

/** `others` is missing for the root's own source, which is this repository whatever its address. */
function whyNotCheckout(
  source: KubeObject | undefined,
  path: string,
  others: { rootSource: KubeObject | undefined; checkout: Checkout } | undefined,
): string | undefined {
  const included = listAt(source, 'spec', 'include').map((each) =>
    cleanPath(stringAt(each, 'toPath') ?? stringAt(each, 'repository', 'name')),
  );
  if (included.some((each) => isBelow(each, path) || isBelow(path, each))) return 'includes another repository there';
  if (others === undefined) return undefined;
  const { rootSource, checkout } = others;
  // Every repository has the path `.`, so that is no sign of this one.
  const hasPath = (url: string): boolean => checkout.isSource(url, path) && (path !== '.' || checkout.hasRemote);
  if (!source) return path !== '.' && checkout.typeOf(path) ? undefined : 'is not declared in this repository';
  const url = stringAt(source, 'spec', 'url') ?? '';
  if (url !== stringAt(rootSource, 'spec', 'url') && !hasPath(url))
    return `is another repository, ${publicAddress(url)}`;
  const revision = revisionOf(source);
  const isCheckedOut = rootSource ? revision === revisionOf(rootSource) : ['main', 'master'].includes(revision);
  return isCheckedOut ? undefined : `is at ${revision}, and a checkout holds only one revision`;
}

export function revisionOf(source: KubeObject): string {
  const ref: JsonObject = objectAt(source, 'spec', 'ref') ?? {};
  const named = ['commit', 'name', 'semver', 'tag', 'branch'].flatMap((key) => stringAt(ref, key) ?? []);
  return (named[0] ?? 'master').replace('refs/heads/', '');
}

function rulesOf(lines: readonly string[], folder = '.'): { drops: boolean; matches: (path: string) => boolean }[] {
  return lines
    .filter((line) => line.trim() !== '' && !line.startsWith('#'))
    .map((line) => {
      const rule = ignore({ ignorecase: false, allowRelativePaths: true }).add(line.replace(/^!/, ''));
      const start = folder === '.' ? 0 : folder.length + 1;
      return {
        drops: !line.startsWith('!'),
        matches: (path) => isBelow(folder, path) && rule.ignores(path.slice(start)),
      };
    });
}

/** Where one of an ArtifactGenerator's copies puts a file. It works like `cp -r`. `stem` is the pattern's fixed part. */
function destinationOf({ copy, pattern, stem }: { copy: Json; pattern: string; stem: string }) {
  const to = (stringAt(copy, 'to') ?? '').replace(/^@artifact/, '');
  const wanted = rulesOf([`/${pattern.replace(/^\.\//, '') || '**'}`]);
  const excluded = rulesOf(listAt(copy, 'exclude').map(String));
  return (path: string): string | undefined => {
    if (!isBelow(stem, path) || !wanted[0]?.matches(path)) return undefined;
    const within = posix.relative(stem, path);
    if (excluded.some(({ matches }) => matches(path) || (within !== '' && matches(within)))) return undefined;
    if (path === stem && !to.endsWith('/')) return cleanPath(to);
    if (!/[*?[]/.test(pattern)) return cleanPath(posix.join(to, posix.basename(stem), within));
    if (pattern.endsWith('/**') && !/[*?[]/.test(pattern.slice(0, -3))) return cleanPath(posix.join(to, within));
    return cleanPath(posix.join(to, path));
  };
}
