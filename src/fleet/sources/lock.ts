import { posix } from 'node:path';
import { sortBy } from '../../core/collections.js';
import { Diagnostics, failure } from '../../core/diagnostics.js';
import { sha256, shortHash } from '../../core/hash.js';
import { readDocuments } from '../../core/kube/yaml/read.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import { checkShape } from '../../core/model/check.js';
import type { RemoteChart } from '../../core/model/sources.js';
import { fileOrigin, type Origin } from '../../core/origin.js';
import { shape, type TypeOf } from '../../core/shape.js';
import { digestOfFiles, type FileContents, SourceFolder, VENDOR_FOLDER } from './folder.js';
import { type LocalCopy, parseGitAddress, publicAddress, type Remotes } from './remotes.js';

export const LOCK_FILE = 'fanfold.lock';

const pinShape = shape.object(
  'One remote thing, and its copy.',
  {
    type: shape.enum('What it is.', ['chart', 'base', 'file']),
    source: shape.string("Its address; for a chart, the repository's followed by the name and the version asked for."),
    resolved: shape.string("A chart's exact version, or a base's commit.", { pattern: '^\\w[\\w.+-]*$' }),
    path: shape.string("The copy, from the fleet's root.", {
      pattern: `^${VENDOR_FOLDER}/(chart|base|file)s/\\w[\\w.+-]*$`,
    }),
    digest: shape.string('Of the copy.', { pattern: '^sha256:[0-9a-f]{64}$' }),
  },
  ['type', 'source', 'path', 'digest'],
);
const lockShape = shape.object(
  'What `fanfold vendor` has fetched.',
  {
    format: shape.integer('The version of this format.', { minimum: 1, maximum: 1 }),
    pins: shape.list('By source.', pinShape),
  },
  ['format', 'pins'],
);

export type Pin = TypeOf<typeof pinShape>;

export function chartSource({ repo, name, version }: RemoteChart): string {
  return `${publicAddress(repo).replace(/\/+$/, '')}/${name} ${version}`;
}

/** A query may hold a token, so the lock gets only its hash. */
export function addressSource(address: string): string {
  const hidden = (address.split('?')[1] ?? '').split('&').filter((part) => !/^((ref|version|timeout)=|$)/.test(part));
  return publicAddress(address) + (hidden.length > 0 ? ` ${shortHash(hidden.join('&'))}` : '');
}

export function readLock(fleet: SourceFolder): Pin[] {
  const reference = { path: LOCK_FILE, origin: fileOrigin(LOCK_FILE) };
  if (fleet.typeOf(reference) === undefined) return [];
  const problems = new Diagnostics();
  const [document] = readDocuments(fleet.read(reference), LOCK_FILE, problems);
  if (document) checkShape(lockShape, document.value, document.origin, LOCK_FILE, problems);
  problems.stopOnErrors();
  return [...((document?.value as TypeOf<typeof lockShape> | undefined)?.pins ?? [])];
}

export function lockText(pins: readonly Pin[]): string {
  return `# Written by \`fanfold vendor\`.\n${toYaml({ format: 1, pins: sortBy(pins, ({ source }) => source) })}`;
}

/** The files of a pin's copy as they are now, by path from the fleet's root. */
export function filesOf({ path }: Pin, fleet: SourceFolder): FileContents {
  const reference = { path, origin: fileOrigin(LOCK_FILE) };
  const type = fleet.typeOf(reference);
  if (type !== 'folder') return new Map(type && [[path, fleet.read(reference)]]);
  return new Map([...fleet.readAll(path)].map(([file, bytes]) => [`${path}/${file}`, bytes]));
}

export function digestOfCopy(path: string, files: FileContents): string {
  const single = files.get(path);
  const within = [...files].map(([file, bytes]) => [posix.relative(path, file), bytes] as const);
  return `sha256:${single ? sha256(single) : digestOfFiles(new Map(within))}`;
}

/** Where a pin's chart, file or base is in the vendor folder. A base may read only its own repository's files. */
export function copyOf({ type, source, path }: Pin, fleet: SourceFolder): LocalCopy {
  if (type !== 'base') return { folder: fleet, path };
  const within = parseGitAddress(source.split(' ')[0] ?? '')?.path ?? '.';
  return { folder: new SourceFolder(`${fleet.root}/${fleet.real(path)}`, path), path: within };
}

/** The copies in the vendor folder, each checked against the lock. */
export class Vendored implements Remotes {
  private pins: readonly Pin[] | undefined;

  constructor(private readonly fleet: SourceFolder) {}

  chart(chart: RemoteChart, origin: Origin): Promise<LocalCopy> {
    return Promise.resolve(this.find(chartSource(chart), origin));
  }

  address(address: string, origin: Origin): Promise<LocalCopy> {
    return Promise.resolve(this.find(addressSource(address), origin));
  }

  private find(source: string, origin: Origin): LocalCopy {
    const pin = (this.pins ??= readLock(this.fleet)).find((each) => each.source === source);
    const remedy = `Run \`fanfold vendor\`, and commit ${LOCK_FILE} and ${VENDOR_FOLDER}/.`;
    if (!pin) throw failure(`${source} is not vendored, and a build uses no network`, remedy, origin);
    const files = filesOf(pin, this.fleet);
    if (files.size === 0) throw failure(`${pin.path}, the copy of ${source}, is missing`, remedy, origin);
    if (digestOfCopy(pin.path, files) === pin.digest) return copyOf(pin, this.fleet);
    throw failure(
      `${pin.path} does not match its digest in ${LOCK_FILE}`,
      'Run `fanfold vendor` to restore it. To change what it makes, use values, patches or traits.',
      origin,
    );
  }
}
