import { FanfoldError } from '../../../core/diagnostics.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { type Checkout, reasonOf } from '../checkout.js';
import type { Applier } from './applier.js';
import type { Artifact } from './artifact.js';
import type { Declared } from './declarations.js';
import { type Inputs, loadInputs } from './inputs.js';
import { Known } from './known.js';
import { idOf } from './kustomization.js';
import { Variables } from './variables.js';

/** A Kustomization on one cluster, and what became of building it. */
export interface Node extends Declared {
  readonly parent?: Node;
  readonly children: Node[];
  built?: Built;
  /** Why it cannot be converted, and what to do. */
  problem?: string;
}

export interface Built {
  readonly inputs: Inputs;
  readonly variables: Variables;
  readonly objects: readonly KubeObject[];
}

/** The old repository and the new output are walked alike, but for these. */
export interface Route {
  /** Flux's own namespace. */
  readonly home: string;
  start(known: Known): Declared[];
  /** Throws if the files cannot be had. */
  artifactOf(node: Node, known: Known): Artifact;
  childrenOf(node: Node, built: Built): Declared[];
}

const MOST_PASSES = 5;

/**
 * Builds a cluster's Kustomizations, parents first. One may read a source or a ConfigMap that a later one applies, so
 * the walk is repeated until it learns nothing new. That costs little, as equal builds run once.
 */
export async function walk(
  route: Route,
  tools: { checkout: Checkout; applier: Applier },
  earlier?: Known,
  pass = 1,
): Promise<{ nodes: Node[]; known: Known }> {
  const known = new Known(earlier);
  const build = async (node: Node): Promise<void> => {
    try {
      const variables = new Variables(node, known, route.home);
      const artifact = route.artifactOf(node, known);
      const inputs = await loadInputs({ ...node, artifact }, node.file, tools.checkout.remotes);
      node.built = { inputs, variables, objects: await tools.applier.apply(inputs, variables) };
    } catch (error) {
      if (!(error instanceof FanfoldError)) throw error;
      node.problem = reasonOf(error.diagnostics, node.file);
    }
  };
  const isReady = (node: Node): boolean =>
    (node.spec.postBuild?.substituteFrom ?? []).every((each) => known.has(each.kind, idOf(each, node)));

  const nodes: Node[] = [];
  let pending = route.start(known).map((each): Node => ({ ...each, children: [] }));
  while (pending.length > 0) {
    const round = new Set(pending.some(isReady) ? pending.filter(isReady) : pending);
    pending = pending.filter((node) => !round.has(node));
    await Promise.all([...round].map(build));
    for (const node of round) {
      nodes.push(node);
      if (!node.built) continue;
      for (const object of node.built.objects) known.add(object);
      node.children.push(
        ...route.childrenOf(node, node.built).map((each) => ({ ...each, parent: node, children: [] })),
      );
      pending.push(...node.children);
    }
  }
  return known.isOutdated && pass < MOST_PASSES ? walk(route, tools, known, pass + 1) : { nodes, known };
}

/** The node's parent, that one's parent, and so on. */
export function ancestorsOf({ parent }: Node): Node[] {
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}
