import { getOrCreate, groupBy, mapValues, sortBy } from '../../../core/collections.js';
import { equal, type JsonObject } from '../../../core/json.js';
import { describeObject, groupKindOf, isNamespace, type KubeObject, keyOf } from '../../../core/kube/object.js';
import { toYaml } from '../../../core/kube/yaml/write.js';
import { fileOrigin } from '../../../core/origin.js';
import type { Checkout } from '../checkout.js';
import type { Applier } from './applier.js';
import type { Declared } from './declarations.js';
import type { Known } from './known.js';
import { FLUX_SYSTEM, idOf, isKustomization, type Kustomization, kustomizationOf } from './kustomization.js';
import { conflictOf, localNeedOf, obstacleOf, refuseUnfollowable } from './obstacles.js';
import type { Root } from './roots.js';
import type { Sources } from './sources.js';
import { ancestorsOf, type Built, type Node, walk } from './walk.js';

/** A Kustomization that the fleet replaces. */
export interface Converted extends Node {
  readonly built: Built;
  /** What the fleet takes over: not the Kustomizations that it replaces, nor Flux's own objects. */
  readonly objects: readonly KubeObject[];
  /** Set if its successor cannot live in Flux's namespace. */
  readonly fluxNamespace?: string;
}

/** One cluster's Kustomizations, and which of them the fleet replaces. */
export interface FluxCluster {
  readonly name: string;
  readonly root: Node;
  /** Parents come first. */
  readonly nodes: readonly Node[];
  /** By id. Any other Kustomization stays an object of its parent, and goes on working as it does. */
  readonly converted: ReadonlyMap<string, Converted>;
  /** Flux's installation, its root, and the sources of this repository that the root applies. */
  readonly own: readonly KubeObject[];
  readonly known: Known;
}

export interface Reader {
  readonly checkout: Checkout;
  readonly applier: Applier;
  readonly sources: Sources;
  /** Every Kustomization in the repository, by name. */
  readonly declared: ReadonlyMap<string, readonly Declared[]>;
  /** The namespace that the fleet's Kustomizations go to. */
  readonly home: string;
}

export async function readCluster(found: Root, reader: Reader): Promise<FluxCluster> {
  const { sources, declared, home } = reader;
  const start = await patched(found, reader);
  const isRoot = ({ id, path }: Kustomization): boolean => id === start.id && start.path.endsWith(path);
  const { nodes, known } = await walk(
    {
      home,
      start(known) {
        // The root may patch itself.
        const applied = known.get('Kustomization', start.id);
        const own = applied && kustomizationOf(applied);
        return [own && isRoot(own) ? { ...start, ...own, path: start.path } : start];
      },
      artifactOf(node, known) {
        refuseUnfollowable(node);
        return sources.of(node, ancestorsOf(node).at(-1) ?? node, known);
      },
      childrenOf(node, { objects, inputs }) {
        const read = new Set([...inputs.files.keys()].map((path) => inputs.artifact.origins.get(path)));
        const children = sortBy(objects.filter(isKustomization).map(kustomizationOf), ({ id }) => id);
        return children
          .filter((child) => child.id !== node.id && !isRoot(child))
          .map((child) => {
            // A patch looks like a declaration, but seldom names the source.
            const written = declared.get(child.name)?.filter(({ file, spec }) => read.has(file) && spec.sourceRef);
            return { ...child, file: (written?.find(({ path }) => path === child.path) ?? written?.[0] ?? node).file };
          });
      },
    },
    reader,
  );

  const byId = groupBy(nodes, ({ id }) => id);
  for (const node of nodes) node.problem ??= conflictOf(node, byId) ?? obstacleOf(node, known, home);
  const [root = { ...start, children: [] }] = nodes;
  const isMoved = (node: Node): boolean => [node, ...ancestorsOf(node).slice(0, -1)].every(({ problem }) => !problem);
  const moved = nodes.filter(isMoved);
  const ids = new Set([root.id, ...moved.map(({ id }) => id)]);
  const own = root.built?.objects.filter((object) => isFluxsOwn(object, root)) ?? [];
  const isReplaced = (object: KubeObject): boolean => isKustomization(object) && ids.has(kustomizationOf(object).id);
  const isRepeat = repeatFinder(reader.checkout);
  const converted = moved.flatMap((node): [string, Converted][] => {
    const { built } = node;
    const isLeft = (object: KubeObject): boolean => isReplaced(object) || (node === root && own.includes(object));
    const objects = built?.objects.filter((object) => !isLeft(object) && !isRepeat(object, node)) ?? [];
    const fluxNamespace = localNeedOf(node, known, home) && node.namespace;
    return built ? [[node.id, { ...node, built, objects, fluxNamespace }]] : [];
  });
  return { name: start.cluster, root, nodes, converted: new Map(converted), own, known };
}

async function patched(root: Root, { applier }: Reader): Promise<Root> {
  if (root.patches.length === 0) return root;
  const top = 'kustomization.yaml';
  const texts = new Map<string, JsonObject>().set(top, { resources: ['root.yaml'] }).set('root.yaml', root.object);
  const files = mapValues(texts, (value) => Buffer.from(toYaml(value)));
  const spec = { patches: root.patches };
  const [object] = await applier.unfilled({ path: '.', spec, top, files });
  return object ? { ...root, ...kustomizationOf(object), path: root.path } : root;
}

/** Flux lets two Kustomizations apply one object. In a fleet only the first has it, unless it is a Namespace. */
function repeatFinder({ diagnostics }: Checkout): (object: KubeObject, node: Node) => boolean {
  const firsts = new Map<string, { object: KubeObject; node: Node }>();
  return (object, node) => {
    const first = getOrCreate(firsts, keyOf(object), () => ({ object, node }));
    if (first.node === node || isNamespace(object) || !equal(first.object, object)) return false;
    const message = `${describeObject(object)} is applied by both ${first.node.id} and ${node.id}, and the fleet has it only once`;
    diagnostics.warning(fileOrigin(node.file), message, 'If you remove the workload that has it, add it to the other.');
    return true;
  };
}

function isFluxsOwn(object: KubeObject, root: Node): boolean {
  const { name, namespace, labels } = object.metadata;
  if (isNamespace(object) && name === root.namespace) return true;
  if (isKustomization(object)) return kustomizationOf(object).id === root.id;
  if (groupKindOf(object).endsWith('.source.toolkit.fluxcd.io'))
    return `${namespace}/${name}` === idOf(root.spec.sourceRef ?? { name: FLUX_SYSTEM }, root);
  const isInstalled = labels?.['app.kubernetes.io/part-of'] === 'flux' && labels['app.kubernetes.io/version'];
  return Boolean(isInstalled) || ['ArtifactGenerator', 'FluxInstance'].includes(object.kind);
}
