import { posix } from 'node:path';
import { equal, type Json, type JsonObject, listAt, setIn, stringAt } from '../../../core/json.js';
import { groupKindOf, isKubeObject, type KubeObject } from '../../../core/kube/object.js';
import { YamlEditor } from '../../../core/kube/yaml/edit/editor.js';
import { splitSources } from '../../../core/kube/yaml/source.js';
import { toYaml } from '../../../core/kube/yaml/write.js';
import { KUSTOMIZATION_NAMES } from '../../../fleet/sources/kustomize/kustomization.js';
import { mapsIn } from './inputs.js';
import { cleanPath, isKustomization } from './kustomization.js';

const CONTENT = [
  'resources',
  'bases',
  'components',
  'configMapGenerator',
  'secretGenerator',
  'generators',
  'helmCharts',
];
const LISTS = ['resources', 'bases', 'components', 'patches', 'patchesStrategicMerge'];

/** A namespace may come from outside the file, so it is no part of this. */
export function writtenKey(object: KubeObject): string {
  return `${groupKindOf(object)} ${object.metadata.name}`;
}

/** Takes objects out of a build's files, with the entries and the patches that name them. */
export class Trimmer {
  /** The files that change. */
  readonly written = new Map<string, string>();
  /** The objects that no file declares under that name, or that share it with one that stays. */
  readonly untraced: readonly KubeObject[];
  private readonly gone = new Set<string>();
  private readonly keys: ReadonlySet<string>;
  private readonly keepsKustomization: boolean;

  constructor(
    files: ReadonlyMap<string, string>,
    top: string,
    leaving: readonly KubeObject[],
    staying: readonly KubeObject[],
  ) {
    const kept = new Set(staying.map(writtenKey));
    this.keys = new Set(leaving.map(writtenKey).filter((key) => !kept.has(key)));
    this.keepsKustomization = leaving.length === 0 || staying.some(isKustomization);
    const traced = new Set<string>();
    const isOverlay = (path: string): boolean => KUSTOMIZATION_NAMES.includes(posix.basename(path));
    for (const [path, text] of leaving.length > 0 ? files : []) {
      if (isOverlay(path) || !/\.(ya?ml|json)$/.test(path)) continue;
      const parts = [...splitSources(text, path)].map((part) => ({ text: part.text, value: mapsIn(part.text)[0] }));
      const rest = parts.filter(({ value }) => !(this.leaves(value) && traced.add(writtenKey(value))));
      const isBlank = text.replace(/^(#.*|---)$/gm, '').trim() === '';
      if (isBlank || (rest.length < parts.length && rest.every(({ value }) => !value))) this.gone.add(path);
      else if (rest.length < parts.length) this.written.set(path, rest.map((part) => part.text).join(''));
    }
    this.untraced = leaving.filter((object) => !traced.has(writtenKey(object)));

    // A kustomization that is left with nothing goes too, which may empty the one above it.
    const overlays = [...files]
      .filter(([path]) => isOverlay(path))
      .map(([path, text]) => ({ path, text, value: mapsIn(text)[0] ?? {} }));
    for (let before = -1; before < this.gone.size; ) {
      before = this.gone.size;
      for (const { path, value } of overlays) {
        const isEmpty = (each: JsonObject): boolean => CONTENT.every((field) => listAt(each, field).length === 0);
        if (path !== top && !isEmpty(value) && isEmpty(this.tidy(value, posix.dirname(path))))
          this.gone.add(posix.dirname(path));
      }
    }
    for (const { path, text, value } of overlays) {
      const tidied = this.tidy(value, posix.dirname(path));
      if (!equal(tidied, value)) this.written.set(path, edited(text, tidied));
    }
  }

  /** A kustomization, or a Kustomization's spec, without its entries for what is gone. */
  tidy<T extends JsonObject>(value: T, folder: string): T {
    const stays = (entry: Json): boolean => {
      const text = typeof entry === 'string' ? entry : (stringAt(entry, 'path') ?? stringAt(entry, 'patch') ?? '');
      const kind = stringAt(entry, 'target', 'kind');
      if (this.gone.has(cleanPath(posix.join(folder, text)))) return false;
      if (kind !== undefined) return kind !== 'Kustomization' || this.keepsKustomization;
      return !(text.includes('\n') && this.leaves(mapsIn(text)[0]));
    };
    return LISTS.reduce((whole, field) => {
      const rest = listAt(value, field).filter(stays);
      return rest.length === listAt(value, field).length
        ? whole
        : setIn(whole, [field], rest.length > 0 ? rest : undefined);
    }, value);
  }

  private leaves(value: JsonObject | undefined): value is KubeObject {
    return isKubeObject(value) && this.keys.has(writtenKey(value));
  }
}

/** A file's text with a new value, and with its comments. New keys go at the end, in block style. */
export function edited(text: string, value: JsonObject): string {
  const [old = {}] = mapsIn(text);
  const isNew = (key: string): boolean => old[key] === undefined;
  const [changed = {}, added = {}] = [false, true].map((wanted) =>
    Object.fromEntries(Object.entries(value).filter(([key]) => isNew(key) === wanted)),
  );
  const editor = new YamlEditor(Buffer.from(text));
  const line = [...splitSources(text, '')].find((part) => mapsIn(part.text).length > 0)?.firstLine ?? 1;
  editor.edit(line, () => changed);
  const lines = Object.entries(added).map(([key, each]) => toYaml({ [key]: each }));
  const result =
    editor.content.toString().replace(/\n?$/, '\n') +
    lines.join('').replace(/\n/g, text.includes('\r\n') ? '\r\n' : '\n');
  return equal(mapsIn(result), [value]) ? result : toYaml(value);
}
