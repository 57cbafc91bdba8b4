import { posix } from 'node:path';
import { type JsonObject, listAt, mergeDeep, objectAt, stringAt } from '../../../core/json.js';
import { describeObject, type KubeObject } from '../../../core/kube/object.js';
import { toYaml } from '../../../core/kube/yaml/write.js';
import { ROOT_NAME } from '../../../deliver/sync/flux.js';
import { EMPTY_KUSTOMIZATION } from '../kustomizations.js';
import type { Move } from '../model.js';
import type { Converted, FluxCluster } from './cluster.js';
import { rewired } from './draft.js';
import { manifestsIn, mapsIn } from './inputs.js';
import { FLUX_SYSTEM, idOf, isBelow, type Reference } from './kustomization.js';
import { writtenKey } from './trim.js';
import type { Node } from './walk.js';

// The paragraphs of a handover that say what the old repository must go on holding.

/** One cluster's old Kustomizations, by what the handover does to them. */
export interface Parts {
  readonly cluster: FluxCluster;
  readonly home: string;
  readonly moves: readonly Move[];
  /** Replaced by the fleet. The root is not among them. */
  readonly retired: readonly Node[];
  /** Taken out of their parents' workloads, but without a workload of their own, as that would not build. */
  readonly dropped: readonly Converted[];
}

/** The root keeps Flux's own objects, and whatever the fleet does not have. */
export function rootSteps({ cluster: { root, own, converted }, moves, retired }: Parts): string[] {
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

export function droppedSteps(unit: Converted, { cluster, home, moves, retired }: Parts): string[] {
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

export function remarks({ cluster, home, moves }: Parts): string[] {
  const old = new Set(
    [...cluster.converted.values()].map(
      (unit) => `${unit.spec.sourceRef?.kind} ${idOf(unit.spec.sourceRef ?? { name: '' }, unit)}`,
    ),
  );
  const readsOld = (object: KubeObject): boolean =>
    [['sourceRef'], ['chartRef'], ['chart', 'spec', 'sourceRef']].some((path) => {
      const reference = objectAt(object, 'spec', ...path) as Reference | undefined;
      return old.has(`${reference?.kind} ${reference?.namespace ?? object.metadata.namespace}/${reference?.name}`);
    });
  const watches = (object: KubeObject): boolean =>
    ['eventSources', 'resources'].some((field) =>
      listAt(object, 'spec', field).some((each) => stringAt(each, 'kind') === 'Kustomization'),
    );
  const objects = moves.flatMap(({ unit }) => unit.objects);
  const [readers = [], watchers = []] = [readsOld, watches].map((test) =>
    objects.filter(test).map((each) => `- ${describeObject(each)}`),
  );
  return [
    `The old repository still holds Flux's root, so keep it.${readers.length > 0 ? ' These go on using it too:' : ''}`,
    ...(readers.length > 0 ? [readers.join('\n')] : []),
    ...(cluster.nodes.length > cluster.converted.size
      ? [
          `If a skipped Kustomization applies others, change their \`dependsOn\` from the deleted names to the new ones.`,
        ]
      : []),
    ...(watchers.length > 0
      ? [
          `These name Kustomizations. The new ones are \`${ROOT_NAME}-*\` in \`${home}\`, so point them there:`,
          watchers.join('\n'),
        ]
      : []),
  ];
}

function yaml(value: JsonObject): string {
  return `\`\`\`yaml\n${toYaml(value)}\`\`\``;
}
