import { posix } from 'node:path';
import { groupBy, unique } from '../../../core/collections.js';
import { type JsonObject, listAt, mergeDeep, objectAt, stringAt } from '../../../core/json.js';
import { describeObject, type KubeObject } from '../../../core/kube/object.js';
import { toYaml } from '../../../core/kube/yaml/write.js';
import { fluxNamespace, ROOT_NAME } from '../../../deliver/sync/flux.js';
import type { Move, OldRepository } from '../model.js';
import type { Converted, FluxCluster } from './cluster.js';
import { rewired } from './draft.js';
import { EMPTY_KUSTOMIZATION, manifestsIn, mapsIn } from './inputs.js';
import { FLUX_GROUP, FLUX_SYSTEM, idOf, isBelow } from './kustomization.js';
import { writtenKey } from './trim.js';
import { ancestorsOf, type Node } from './walk.js';

const KIND = `kustomizations.${FLUX_GROUP}`;
const INTRODUCTION = `# Handing over from the old Kustomizations

These steps pass each object from the Kustomization that applies it now to the fleet's. Both apply as the same field
manager, so only Flux's and Fanfold's own labels and annotations change, and no pod restarts. Flux deletes nothing for a
Kustomization that is suspended, even when that Kustomization is deleted. So never resume or delete one out of turn.

First commit the fleet, and push it to a repository that the clusters can read. Change the old repository no further,
and check that \`fanfold import flux OLD_CHECKOUT --check\` finds no difference.

Then take one cluster at a time, with kubectl pointing at it. To turn back before step 4, suspend the fleet's
Kustomizations, \`${ROOT_NAME}\` first, and resume the old ones.
`;

/** One cluster's old Kustomizations, by what the handover does to them. */
interface Parts {
  readonly cluster: FluxCluster;
  readonly home: string;
  readonly moves: readonly Move[];
  /** Replaced by the fleet. The root is not among them. */
  readonly retired: readonly Node[];
  /** Taken out of their parents' workloads, but without a workload of their own, as that would not build. */
  readonly dropped: readonly Converted[];
}

export function handoverOf(
  clusters: readonly FluxCluster[],
  { output }: OldRepository,
  moved: readonly Move[],
): string {
  const home = fluxNamespace(output.flux ?? { source: '' });
  const byCluster = groupBy(moved, ({ unit }) => unit.cluster);
  const sections = clusters.map((cluster) => {
    const moves = byCluster.get(cluster.name) ?? [];
    const ids = new Set(moves.map(({ unit }) => unit.id));
    const all = [...cluster.converted.values()].filter(({ parent }) => parent);
    const isRetired = ({ id, objects }: Converted): boolean => ids.has(id) || objects.length === 0;
    const parts = {
      cluster,
      home,
      moves,
      retired: all.filter(isRetired),
      dropped: all.filter((each) => !isRetired(each)),
    };
    const steps = moves.length === 0 ? ['Nothing was imported, so there is nothing to do.'] : stepsFor(parts);
    return [`## ${cluster.name}`, ...steps].join('\n\n');
  });
  return `${[INTRODUCTION, ...sections].join('\n').replace(/\n*(?=\n## )/g, '\n')}\n`;
}

function stepsFor(parts: Parts): string[] {
  const { cluster, home, moves, retired, dropped } = parts;
  const { root, known } = cluster;
  // These go on syncing, but must not bring back the children that the fleet replaces.
  const paused = [root, ...dropped.filter(({ children }) => children.some(({ id }) => cluster.converted.has(id)))];
  const suspend = (value: boolean): string =>
    `--type=merge --field-manager=flux-client-side-apply -p '{"spec":{"suspend":${value}}}'`;
  const sourceRef = root.spec.sourceRef ?? { name: FLUX_SYSTEM };
  const secret = stringAt(known.get(sourceRef.kind, idOf(sourceRef, root)), 'spec', 'secretRef', 'name');
  const account = root.spec.serviceAccountName;
  const isOperated = !root.file.endsWith('gotk-sync.yaml') && !cluster.own.some(({ kind }) => kind === 'Kustomization');
  const operator = (value: string): string[] =>
    isOperated
      ? [
          `# Only if the Flux Operator runs here:\nkubectl -n ${root.namespace} annotate fluxinstance flux --overwrite fluxcd.controlplane.io/reconcile=${value}`,
        ]
      : [];
  const awaited = moves.flatMap(({ successor }) =>
    successor && !successor.settings.suspend ? successor.id.split('/').slice(1) : [],
  );
  const wait = `kubectl -n ${home} wait --for=condition=Ready --timeout=30m ${KIND}`;
  const revision = `"$(git branch --show-current)@sha1:$(git rev-parse HEAD)"`;
  return [
    '### 1. Suspend the old Kustomizations, parents first',
    shell(...operator('disabled'), ...commands('patch', [...paused, ...retired], suspend(true))),
    '### 2. Connect the cluster to the fleet',
    `In the fleet's folder. If its repository needs credentials, add \`--secret NAME\`.${secret ? ` The old one's are in \`${secret}\`.` : ''}`,
    shell(
      `fanfold bootstrap flux ${cluster.name} | kubectl apply -f -`,
      ...(account
        ? [
            `kubectl -n ${home} patch ${KIND} ${ROOT_NAME} --type=merge -p '{"spec":{"serviceAccountName":"${account}"}}'`,
          ]
        : []),
    ),
    '### 3. Wait until the fleet has taken the objects over',
    shell(`${wait} ${ROOT_NAME}`, ...(awaited.length > 0 ? [wrapped([wait, ...unique(awaited)])] : [])),
    '### 4. Stop the old repository from applying them',
    ...rootSteps(parts),
    ...dropped.flatMap((unit) => droppedSteps(unit, parts)),
    'Commit and push that. Go on only when Flux has fetched the commit. In the old checkout:',
    shell(
      `kubectl -n ${idOf(sourceRef, root).replace('/', ' wait --timeout=10m gitrepository/')} \\\n  --for=jsonpath='{.status.artifact.revision}'=${revision}`,
    ),
    '### 5. Delete the old Kustomizations, and resume the root',
    'The first command makes it forget what it applied, so that it has nothing to prune.',
    shell(
      ...commands('patch', paused, `--subresource=status --type=merge -p '{"status":{"inventory":null}}'`),
      ...commands('delete', retired, ''),
      ...commands('patch', paused, suspend(false)),
      ...operator('enabled'),
    ),
    ...remarks(parts),
  ];
}

/** The root keeps Flux's own objects, and whatever the fleet does not have. */
function rootSteps({ cluster: { root, own, converted }, moves, retired }: Parts): string[] {
  if (!root.built) return [];
  const { files, top, path, isScanned } = root.built.inputs;
  const isMoved = moves.some(({ unit }) => unit.id === root.id);
  const taken = [
    ...(isMoved ? (converted.get(root.id)?.objects ?? []) : []),
    ...retired.filter(({ parent }) => parent === root).map(({ object }) => object),
  ];
  const keys = new Set(taken.map(writtenKey));
  const kept = new Set([...own, ...root.built.objects.filter((each) => !keys.has(writtenKey(each)))].map(writtenKey));
  const objectsIn = (entry: string): KubeObject[] =>
    [...files].flatMap(([file, bytes]) =>
      isBelow(posix.join(path, entry).replace(/\/$/, ''), file) ? manifestsIn(bytes) : [],
    );
  const entries = listAt(mapsIn(files.get(top))[0], 'resources').map(String);
  const resources = entries.filter(
    (entry) => posix.basename(entry) === FLUX_SYSTEM || objectsIn(entry).some((each) => kept.has(writtenKey(each))),
  );
  const mixed = resources.flatMap(objectsIn).filter((each) => keys.has(writtenKey(each)));
  return [
    isScanned
      ? `Create \`${top}\`:`
      : `In \`${top}\`, keep only these resources, and no generator or patch for the others:`,
    yaml(isScanned ? { ...EMPTY_KUSTOMIZATION, resources } : { resources }),
    ...(mixed.length > 0 ? [`Remove these from what is listed there: ${mixed.map(describeObject).join(', ')}.`] : []),
  ];
}

function droppedSteps(unit: Converted, { cluster, home, moves, retired }: Parts): string[] {
  const isRetired = (node: Node | undefined): boolean => retired.some(({ id }) => id === node?.id);
  const converted = new Map([...cluster.converted].filter(([, each]) => isRetired(each)));
  const names = new Map(
    moves.flatMap(({ unit: { id }, workload }) =>
      [converted.get(id) ?? []].flat().map((each) => [each, workload] as const),
    ),
  );
  const spec = rewired(unit, { cluster: { ...cluster, converted }, home, names });
  const children = unit.children.filter(isRetired).map(({ id }) => id);
  const manifest = mergeDeep(unit.object, { spec: spec ?? {} });
  const start = `\`${unit.id}\` was skipped, and goes on syncing from the old repository.`;
  return [
    ...(isRetired(unit.parent) ? [`${start} Its parent goes, so add it to those resources:`, yaml(manifest)] : []),
    ...(!isRetired(unit.parent) && spec ? [`${start} Set this in \`${unit.file}\`:`, yaml({ spec })] : []),
    ...(children.length > 0 ? [`${start} Remove these from \`${unit.path}\`: ${children.join(', ')}.`] : []),
  ];
}

function remarks({ cluster, moves }: Parts): string[] {
  const old = new Set(
    [...cluster.converted.values()].map(
      (unit) => `${unit.spec.sourceRef?.kind} ${idOf(unit.spec.sourceRef ?? { name: '' }, unit)}`,
    ),
  );
  const readsOld = (object: KubeObject): boolean =>
    [['sourceRef'], ['chartRef'], ['chart', 'spec', 'sourceRef']].some((path) => {
      const reference = objectAt(object, 'spec', ...path);
      return old.has(`${reference?.kind} ${reference?.namespace ?? object.metadata.namespace}/${reference?.name}`);
    });
  const readers = moves.flatMap(({ unit }) => unit.objects.filter(readsOld)).map((each) => `- ${describeObject(each)}`);
  return [
    `The old repository still holds Flux's root, so keep it.${readers.length > 0 ? ' These go on using it too:' : ''}`,
    ...(readers.length > 0 ? [readers.join('\n')] : []),
  ];
}

/** One kubectl command for each namespace at each depth, from the root down. */
function commands(verb: string, nodes: readonly Node[], flags: string): string[] {
  const ordered = nodes.toSorted((a, b) => ancestorsOf(a).length - ancestorsOf(b).length);
  return [...groupBy(ordered, (node) => `${ancestorsOf(node).length} ${node.namespace}`).values()].map((group) =>
    wrapped([`kubectl -n ${group[0]?.namespace} ${verb} ${KIND}`, ...group.map(({ name }) => name), flags]),
  );
}

function wrapped(words: readonly string[]): string {
  return words
    .filter(Boolean)
    .reduce((text, word) => text + (text.length - text.lastIndexOf('\n') + word.length > 116 ? ' \\\n  ' : ' ') + word);
}

function shell(...lines: readonly string[]): string {
  return ['```sh', ...lines, '```'].join('\n');
}

function yaml(value: JsonObject): string {
  return `\`\`\`yaml\n${toYaml(value)}\`\`\``;
}
