import { posix } from 'node:path';
import { splitBy, unique } from '../../../core/collections.js';
import { canonicalJson, type JsonObject } from '../../../core/json.js';
import { listSome } from '../../../core/words.js';
import type { Skipped } from '../model.js';
import type { Context } from './context.js';
import type { Findings } from './find.js';
import { idOf, isOwner } from './model.js';
import { describe, grow, growMaker, type Node, withDescendants } from './tree.js';

/** Every Application and ApplicationSet of a repository, each once. */
export interface Forest {
  readonly nodes: readonly Node[];
  readonly skipped: readonly Skipped[];
  readonly left: readonly Skipped[];
  /** The charts that no Application names. */
  readonly guessed: readonly string[];
}

/** Follows everything that was found, and keeps what is not part of something else. */
export async function growAll({ owners, makers, unreadable }: Findings, context: Context): Promise<Forest> {
  const [written, made] = await Promise.all([
    Promise.all(owners.map(({ value, origin }) => grow(value as JsonObject, { origin }, context))),
    Promise.all(makers.map((file) => growMaker(file, context))),
  ]);
  const all = [...written, ...made];
  const reads = new Map(all.map((node) => [node, new Set(withDescendants(node).flatMap(filesWithOwners))]));
  const includes = (a: Node, b: Node): boolean => reads.get(a)?.has(b.owner.origin.source.file) === true;
  // Of two that include each other, as when an Application manages its own file, the earlier is the root.
  const roots = all.filter(
    (node, index) =>
      !all.some((other, at) => other !== node && includes(other, node) && (at < index || !includes(node, other))),
  );
  const isRead = (file: string): boolean => [...reads.values()].some((files) => files.has(file));
  const skipped = unreadable.filter(({ file }) => !isRead(file));
  const left: Skipped[] = [];
  const idle = made.filter((node) => roots.includes(node));
  for (const { owner, skipped: problems, made: result } of idle) {
    const file = owner.origin.source.file;
    // If a kustomization fails, the files of its Applications are read as they are.
    skipped.push(...problems);
    if (result?.sources.some(({ objects }) => objects.some(({ object }) => !isOwner(object))))
      left.push({
        file,
        reason: 'No Application syncs this, so only its Applications are read, and not its other objects.',
      });
  }

  let nodes = roots.flatMap((root) => withDescendants(root).slice(made.includes(root) ? 1 : 0));
  const keyOf = ({ owner }: Node): string => `${owner.host?.name} ${owner.kind} ${idOf(owner)}`;
  for (const namesakes of splitBy(nodes, keyOf)) {
    const rivals = namesakes.filter((node) => nodes.includes(node) && (node.made ?? node.children[0]));
    const losers = rivals.length > 1 ? settle(rivals, skipped, left) : [];
    const gone = new Set(losers.flatMap(withDescendants));
    if (gone.size > 0) nodes = nodes.filter((node) => !gone.has(node));
  }
  return {
    nodes,
    skipped: [...skipped, ...nodes.flatMap((node) => node.skipped)],
    left: [...left, ...nodes.flatMap((node) => node.left ?? [])],
    guessed: idle.map(({ owner }) => owner.origin.source.file).filter((file) => posix.basename(file) === 'Chart.yaml'),
  };
}

function filesWithOwners({ made }: Node): string[] {
  return (made?.sources ?? []).flatMap(({ objects, files }) =>
    objects.some(({ object }) => isOwner(object)) ? files : [],
  );
}

/** Argo CD has room for one of a name. If they differ, nothing here tells which of them runs. Gives those that go. */
function settle(rivals: readonly Node[], skipped: Skipped[], left: Skipped[]): Node[] {
  const [first, ...others] = rivals.toSorted((a, b) => Number(!a.owner.parent) - Number(!b.owner.parent));
  const areCopies = unique(rivals.map(({ object }) => canonicalJson(object.spec))).length === 1;
  const files = rivals.map(({ owner }) => describe(owner).file);
  const losers = areCopies ? others : [...rivals];
  for (const { owner } of losers) {
    const { file, what } = describe(owner);
    const remedy = 'Rename or remove all but one, or import only the folder of the one that runs.';
    if (areCopies) left.push({ file, reason: `${what} repeats the one in ${first && describe(first.owner).file}.` });
    else
      skipped.push({
        file,
        reason: `${what} is defined ${files.length} times, in ${listSome(unique(files))}. ${remedy}`,
      });
  }
  return losers;
}
