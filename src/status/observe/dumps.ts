import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Diagnostics, failure } from '../../core/diagnostics.js';
import { isList, isObject, type Json, parseJson, stringAt } from '../../core/json.js';
import { groupKindOf, isCrd, isSecret, type KubeObject, keyOf } from '../../core/kube/object.js';
import { readDocuments } from '../../core/kube/yaml/read.js';
import { bytesToText } from '../../core/kube/yaml/text.js';
import { limits } from '../../core/limits.js';
import type { Snapshot } from '../../core/model/observation.js';
import { fileOrigin } from '../../core/origin.js';
import { codeOf } from '../../core/system-errors.js';
import { factsOfDump, nodeFacts } from './facts.js';
import { toObject } from './items.js';

/** Just below the longest string that V8 can hold. */
const LARGEST_DUMP = 500 * 1024 * 1024;
const AGAIN = 'Make the dump again with kubectl get <kinds> --all-namespaces -o json, and copy all of it.';

export interface Dump {
  readonly path: string;
  /** The path as messages show it. */
  readonly shown: string;
}

/** The dumps in a folder, by cluster. */
export function findDumps(folder: string, diagnostics: Diagnostics, shown = folder): Map<string, Dump> {
  const dumps = new Map<string, Dump>();
  for (const file of namesIn(folder, shown).sort()) {
    const cluster = /^([^.].*)\.(?:json|ya?ml)$/i.exec(file)?.[1];
    if (cluster === undefined) continue;
    const dump = { path: join(folder, file), shown: join(shown, file) };
    const twin = dumps.get(cluster);
    if (twin) diagnostics.error(fileOrigin(dump.shown), `${twin.shown} is a dump of ${cluster} too`, 'Keep only one.');
    else dumps.set(cluster, dump);
  }
  return dumps;
}

function namesIn(folder: string, shown: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') throw error;
    throw failure(`${shown} is not a folder`, 'Name a folder that holds <cluster>.json or <cluster>.yaml files.');
  }
}

/** An object that a dump lacks counts as missing from the cluster, so a truncated dump is an error. */
export function readDump({ path, shown }: Dump, diagnostics: Diagnostics): Snapshot | undefined {
  const refuse = (cause: string, line?: number): undefined => {
    diagnostics.error(fileOrigin(shown, line), `this dump ${cause}`, AGAIN);
  };
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return refuse('is not a file');
  const parsed = parse(readFileSync(path));
  if ('cause' in parsed) return refuse(parsed.cause, parsed.line);
  const objects: KubeObject[] = [];
  for (const document of parsed.documents) {
    if (stringAt(document, 'metadata', 'continue')) return refuse('holds only the first page of a list');
    for (const object of objectsIn(document)) {
      if (object === undefined) return refuse('is cut short, or holds something that is not a Kubernetes object');
      if (!isSecret(object)) objects.push(object);
    }
  }
  const nodes = objects.filter((object) => groupKindOf(object) === 'Node');
  return {
    reachable: true,
    objects: new Map(objects.map((object) => [keyOf(object), object])),
    unread: new Map(),
    facts: factsOfDump(nodes.map(nodeFacts), objects.filter(isCrd)),
  };
}

/** Gives a cause of our own, because a parser's message may quote a Secret. */
function parse(content: Buffer): { documents: Json[] } | { cause: string; line?: number } {
  if (content.length > LARGEST_DUMP) return { cause: 'is larger than 500 MiB' };
  const document = parseJson(bytesToText(content));
  if (document !== undefined) return { documents: [document] };
  if (content.length > limits.fileSize) return { cause: 'is cut short, or is too large to be read as YAML' };
  const problems = new Diagnostics();
  const documents = readDocuments(content, '', problems).map(({ value }) => value);
  const error = problems.list().find(({ severity }) => severity === 'error');
  if (error) return { cause: 'is cut short, or is neither JSON nor YAML', line: error.line };
  return documents.length === 0 ? { cause: 'is empty' } : { documents };
}

/** `undefined` stands for an invalid item. kubectl prints a list's kind last, so truncated YAML has no kind. */
function objectsIn(document: Json): (KubeObject | undefined)[] {
  const kind = stringAt(document, 'kind') ?? '';
  if (!isObject(document) || !kind.endsWith('List') || document.items === undefined) return [toObject(document, {})];
  const items = document.items ?? [];
  const type = kind === 'List' ? {} : { apiVersion: document.apiVersion, kind: kind.slice(0, -'List'.length) };
  return isList(items) ? items.map((item) => toObject(item, type)) : [undefined];
}
