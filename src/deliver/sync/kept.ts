import { getIn, stringAt } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import { areStrangers } from '../../core/model/teams.js';
import { ARGOCD_UNIT, FLUX_UNIT } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { AWAITED_ANNOTATION } from './argocd.js';
import type { SyncUnit } from './units.js';

/**
 * For a cluster with a kept workload, whose source cannot be trusted to say what it waits for, or where its
 * Kustomization lives. Both stay as the previous output has them.
 */
export function besideKept(
  units: readonly SyncUnit[],
  kept: ReadonlySet<string>,
  cluster: string,
  previous: Output,
): SyncUnit[] {
  const finderIn = (tool: string, ...path: string[]): ((unit: string) => KubeObject | undefined) => {
    const objects = previous.intactFile(cluster, tool)?.objects() ?? [];
    const byUnit = new Map(
      objects.map(({ object }) => [
        stringAt(object, ...path)
          ?.split('/')
          .at(-1),
        object,
      ]),
    );
    return (unit) => byUnit.get(unit);
  };
  const [application, kustomization] = [
    finderIn(ARGOCD_UNIT, 'spec', 'source', 'path'),
    finderIn(FLUX_UNIT, 'spec', 'path'),
  ];
  const needed = new Set(units.filter(({ name }) => !kept.has(name)).flatMap(({ after }) => after));
  const keptUnits = units.filter(({ name }) => kept.has(name));
  return units.map((unit) => {
    const { name, workload, sync } = unit;
    if (kept.has(name)) {
      // Its error may be that `dependsOn` forms a cycle.
      const after = unit.after.filter((other) => !kept.has(other));
      return { ...unit, after, sync: { ...sync, fluxNamespace: kustomization(name)?.metadata.namespace } };
    }
    const mayBeNeeded = keptUnits.some((each) => !areStrangers(each.workload, workload));
    if (!workload || sync.awaited !== undefined || !mayBeNeeded) return unit;
    const marks = application(name)?.metadata.annotations;
    const wasAwaited = marks ? AWAITED_ANNOTATION in marks : getIn(kustomization(name), ['spec', 'wait']) === true;
    return { ...unit, isAwaited: (unit.isAwaited && needed.has(name)) || wasAwaited };
  });
}
