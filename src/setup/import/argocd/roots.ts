import { splitBy, unique } from '../../../core/collections.js';
import { canonicalJson, type JsonObject } from '../../../core/json.js';
import { listSome } from '../../../core/words.js';
import type { Skipped } from '../model.js';
import type { Context } from './context.js';
import type { Findings } from './find.js';
import { hostOf, noteHostFolders } from './hosts.js';
import { isOwner, ownerKey } from './model.js';
import { describe, grow, growMaker, type Node, noteOn } from './tree.js';

/** Every Application and ApplicationSet of a repository, each once. */
export interface Forest {
  readonly nodes: readonly Node[];
  /** The charts and kustomizations that make some of them, and that no Application names. */
  readonly makers: readonly Node[];
  readonly skipped: readonly Skipped[];
  readonly left: readonly Skipped[];
}

/** Follows everything that was found, and keeps what is not part of something else. */
export async function growAll({ owners, makers, unreadable }: Findings, context: Context): Promise<Forest> {
  const [written, made] = await Promise.all([
    Promise.all(
      owners.map(({ value, origin }) =>
        grow(value as JsonObject, { origin, host: hostOf(origin.source.file, context) }, context),
      ),
    ),
    Promise.all(makers.map((file) => growMaker(file, context))),
  ]);
  const [skipped, left]: [Skipped[], Skipped[]] = [[], []];
  const refused = new Set<string>();
  const copies = new Set<Node>();
  const below = (node: Node): Node[] =>
    copies.has(node) || (isContender(node) && refused.has(ownerKey(node.owner)))
      ? []
      : [node, ...node.children.flatMap(below)];

  // Refusing a parent frees the files of its children, which then count by themselves.
  for (;;) {
    const roots = rootsAmong([...written, ...made], made, below);
    const nodes = roots.flatMap((root) => (made.includes(root) ? root.children.flatMap(below) : below(root)));
    const clashes = splitBy(nodes.filter(isContender), ({ owner }) => ownerKey(owner)).filter(
      (each) => each.length > 1,
    );
    noteHostFolders(
      clashes.flat().map(({ owner }) => owner),
      context,
    );
    if (clashes.length === 0) {
      const idle = made.filter((node) => roots.includes(node));
      const isRead = (file: string): boolean => nodes.some((node) => filesOf(node, true).includes(file));
      skipped.push(
        ...unreadable.filter(({ file }) => !isRead(file)),
        ...[...idle, ...nodes].flatMap((node) => node.skipped),
      );
      return { nodes, makers: idle, skipped, left: [...left, ...nodes.flatMap((node) => node.left ?? [])] };
    }
    // Parents are settled first, since their children may clash only because they do.
    const inner = new Set(clashes.flat().flatMap(({ children }) => children.flatMap(below)));
    const outer = clashes.filter((rivals) => rivals.filter((node) => !inner.has(node)).length > 1);
    for (const rivals of outer.length > 0 ? outer : clashes) {
      const [first = rivals[0], ...others] = rivals.toSorted(
        (a, b) => Number(!a.owner.parent) - Number(!b.owner.parent),
      );
      if (others.every(({ object }) => canonicalJson(object.spec) === canonicalJson(first.object.spec))) {
        for (const copy of others) copies.add(copy);
        left.push(...others.map((copy) => noteOn(copy.owner, `repeats the one in ${describe(first.owner).file}.`)));
        continue;
      }
      // Argo CD has room for one of a name, and nothing here tells which of them runs.
      refused.add(ownerKey(first.owner));
      const files = listSome(unique(rivals.map(({ owner }) => describe(owner).file)));
      const remedy = 'Rename or remove all but one, or import only the folder of the one that runs.';
      skipped.push(
        ...rivals.map(({ owner }) => noteOn(owner, `is defined ${rivals.length} times, in ${files}. ${remedy}`)),
      );
    }
  }
}

/** A set that makes nothing is in no other's way. */
function isContender({ owner, children }: Node): boolean {
  return owner.kind === 'Application' || children.length > 0;
}

/** Of two that include each other, as when an Application manages its own file, the earlier is the root. */
function rootsAmong(all: readonly Node[], makers: readonly Node[], below: (node: Node) => Node[]): Node[] {
  const readsOf = (withCharts: boolean): Map<Node, Set<string>> =>
    new Map(all.map((node) => [node, new Set(below(node).flatMap((each) => filesOf(each, withCharts)))]));
  const [ofManifests, ofMakers] = [readsOf(false), readsOf(true)];
  const includes = (a: Node, b: Node): boolean =>
    (makers.includes(b) ? ofMakers : ofManifests).get(a)?.has(b.owner.origin.source.file) === true;
  return all.filter(
    (node, index) =>
      !all.some((other, at) => other !== node && includes(other, node) && (at < index || !includes(node, other))),
  );
}

/** A chart reads every file of its folder, but makes no object of an Application that lies there. */
function filesOf({ made }: Node, withCharts: boolean): string[] {
  return (made?.sources ?? []).flatMap(({ type, objects, files }) =>
    withCharts || (type !== 'helm' && objects.some(({ object }) => isOwner(object))) ? files : [],
  );
}
