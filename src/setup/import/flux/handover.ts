import { groupBy, splitBy, unique } from '../../../core/collections.js';
import { stringAt } from '../../../core/json.js';
import { fluxNamespace, ROOT_NAME } from '../../../deliver/sync/flux.js';
import type { Move, OldRepository } from '../model.js';
import type { Converted, FluxCluster } from './cluster.js';
import { FLUX_GROUP, FLUX_SYSTEM, idOf } from './kustomization.js';
import { droppedSteps, type Parts, remarks, rootSteps } from './leftovers.js';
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
  return `${[INTRODUCTION.trimEnd(), ...sections].join('\n\n')}\n`;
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
    successor && !successor.settings.suspend ? [successor.id.split('/')] : [],
  );
  const waits = [[[home, ROOT_NAME]], ...splitBy(awaited, ([namespace]) => namespace)].map((ids) =>
    wrapped([
      `kubectl -n ${ids[0]?.[0]} wait --for=condition=Ready --timeout=30m ${KIND}`,
      ...unique(ids.map(([, name = '']) => name)),
    ]),
  );
  const fetched = `kubectl -n ${sourceRef.namespace ?? root.namespace} wait --timeout=10m gitrepository/${sourceRef.name}`;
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
    shell(...waits),
    '### 4. Stop the old repository from applying them',
    ...rootSteps(parts),
    ...dropped.flatMap((unit) => droppedSteps(unit, parts)),
    'Commit and push that. Go on only when Flux has fetched it, or the root would take the objects back.',
    ...([root, ...root.children].every(
      ({ spec }) => spec.sourceRef?.name !== sourceRef.name || spec.sourceRef.kind === 'GitRepository',
    )
      ? ['In the old checkout:', shell(wrapped([fetched, `--for=jsonpath='{.status.artifact.revision}'=${revision}`]))]
      : []),
    '### 5. Delete the old Kustomizations, and resume the root',
    'The first command makes the root forget what it applied, so that it has nothing to prune.',
    shell(
      ...commands('patch', paused, `--subresource=status --type=merge -p '{"status":{"inventory":null}}'`),
      ...commands('delete', retired, ''),
      ...commands(
        'patch',
        paused.filter(({ spec }) => !spec.suspend),
        suspend(false),
      ),
      ...operator('enabled'),
    ),
    ...remarks(parts),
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
