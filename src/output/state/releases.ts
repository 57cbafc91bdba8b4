import { isUtf8 } from 'node:buffer';
import { getOrCreate } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import { sha256, shortHash } from '../../core/hash.js';
import type { JsonObject } from '../../core/json.js';
import { readOwn } from '../../core/kube/yaml/read-own.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import { type Shape, shape, type TypeOf } from '../../core/shape.js';
import { withUnixLines } from '../files.js';
import { STATE_FOLDER } from '../layout.js';
import type { Output } from '../output.js';
import type { Version } from '../revision.js';
import type { StateFile } from './state.js';

// `.fanfold/releases/` holds what each tracked release is rendered from. A file is named after a hash of its content, so
// releases and workloads share whatever they have in common.

const FOLDER = `${STATE_FOLDER}/releases`;
const ENCODED = '.base64';
const ATTRIBUTES = '# Written by fanfold build. Do not edit.\n* -diff linguist-generated gitlab-generated\n';

const text = shape.string('');
export const storedName = shape.string('A file in .fanfold/releases/.', { format: 'fanfold-name' });
export const versionsShape = shape.map(
  'By cluster.',
  shape.string('', { format: 'fanfold-version' }) as Shape<Version>,
);

export const releaseShape = shape.stored(
  {
    id: shape.string('', { format: 'fanfold-id' }),
    number: shape.integer('Its place in the order of releases. It gets a new one when the source returns to it.'),
    members: shape.string('A hash of the names of the clusters that its id was computed from.'),
    images: shape.strings(''),
    divided: shape.boolean('It divides replicas among clusters.'),
    // Missing for what the clusters had before their releases were tracked.
    source: storedName,
    versions: versionsShape,
    // The clusters that it sees differently from the newest release.
    clusters: storedName,
    start: shape.string('The wave that was the first when it was made.'),
    passed: shape.strings('The waves that promote has seen it pass.'),
    left: shape.map(
      'By wave, then by cluster: the revisions that it had in a wave that has moved on since.',
      shape.stringMap(''),
    ),
    failing: shape.stored({ wave: text, cause: text }, ['wave', 'cause']),
    rejected: shape.string('Why it was rejected.'),
    complete: shape.boolean('It has reached every wave.'),
    settled: shape.boolean('It has passed every wave, so a later fault is not held against it.'),
  },
  ['id', 'number'],
);

export type Release = TypeOf<typeof releaseShape>;

/** A release's id is a hash of what the clusters were to get when it was made. */
export function identityOf(versions: Iterable<readonly [string, Version]>): Pick<Release, 'id' | 'members'> {
  const pairs = [...versions].map((pair) => pair.join(' ')).sort();
  const names = pairs.map((pair) => pair.slice(0, pair.indexOf(' ')));
  return { id: shortHash(pairs.join()).slice(0, 8), members: shortHash(names.join()).slice(0, 8) };
}

/** The files of that folder: those of the previous output, and those that a plan adds. */
export class ReleaseStore {
  private readonly files = new Map<string, StateFile>();
  private readonly values = new Map<string, JsonObject>();

  constructor(private readonly output: Output) {}

  /** Text is stored as it is, so that git needs no new object for it. A checkout could alter anything else. */
  add(data: Uint8Array): string {
    const bytes = Buffer.from(data);
    const plain = isUtf8(bytes) ? bytes.toString() : undefined;
    const isPlain = plain !== undefined && !/^\ufeff|[\r\0]/.test(plain);
    const content = isPlain ? plain : `${bytes.toString('base64').replace(/.{76}/g, '$&\n')}\n`;
    const name = nameOf(bytes);
    this.files.set(name, [`${FOLDER}/${name}${isPlain ? '' : ENCODED}`, content]);
    return name;
  }

  addValue(value: JsonObject): string {
    return this.add(Buffer.from(toYaml(value)));
  }

  bytes(name: string): Buffer {
    return bytesOf(this.file(name));
  }

  /** Its hash shows that it is as `addValue` was given it. */
  value<T>(name: string): T {
    return getOrCreate(this.values, name, () => readOwn(this.bytes(name).toString()) as JsonObject) as T;
  }

  /** The folder's files, if it is to hold just these. It throws if one was edited or lost. */
  keeping(names: Iterable<string>): StateFile[] {
    const files = [...new Set(names)].map((name) => this.file(name));
    return files.length === 0 ? [] : [[`${FOLDER}/.gitattributes`, ATTRIBUTES], ...files];
  }

  private file(name: string): StateFile {
    return getOrCreate(this.files, name, () => {
      const { tree, folder } = this.output;
      const encoded = `${FOLDER}/${name}${ENCODED}`;
      const path = tree.read(encoded) === undefined ? `${FOLDER}/${name}` : encoded;
      const content = tree.read(path);
      const file = [path, withUnixLines(content ?? '')] as const;
      if (content !== undefined && nameOf(bytesOf(file)) === name) return file;
      throw failure(
        `this part of a stored release ${content === undefined ? 'is missing' : 'was edited'}`,
        `Take the folder from the last commit that a build wrote (git checkout <commit> -- ${folder}/${FOLDER}), then try again. To change a workload, change its source.`,
        this.output.originOf(path),
      );
    });
  }
}

function nameOf(bytes: Buffer): string {
  return sha256(bytes).slice(0, 16);
}

function bytesOf([path, content]: StateFile): Buffer {
  return Buffer.from(content, path.endsWith(ENCODED) ? 'base64' : 'utf8');
}
