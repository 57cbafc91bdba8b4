import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { unique } from '../../core/collections.js';
import type { Details } from '../../core/diagnostics.js';
import { stringAt } from '../../core/json.js';
import { isCrd } from '../../core/kube/object.js';
import { teamOfWorkload } from '../../core/model/teams.js';
import { PreviousBundles } from '../rollouts/previous-bundles.js';
import type { Situation } from './kept.js';

/** For an object that breaks its schema: the workloads of other teams that change the CRD of its kind. */
export function redefiners({ groupKind, workload = '' }: Details, rendered: Bundles, situation: Situation): string[] {
  const { fleet, previous } = situation;
  if (groupKind === undefined) return [];
  const files = new PreviousBundles(previous);
  const digestsIn = (bundles: Iterable<Bundle | undefined>): string[] =>
    unique(bundles)
      .flatMap((bundle) => bundle?.objects.filter(({ object }) => isCrd(object)) ?? [])
      .filter(
        ({ object: crd }) =>
          `${stringAt(crd, 'spec', 'names', 'kind')}.${stringAt(crd, 'spec', 'group')}` === groupKind,
      )
      .map(({ digest }) => digest);
  const own = teamOfWorkload(fleet, workload)?.name;
  return fleet.workloads
    .filter(({ team, hasWithdrawnCrds }) => team !== undefined && team !== own && !hasWithdrawnCrds)
    .map(({ name }) => name)
    .filter((name) => {
      const wanted = digestsIn(rendered.get(name)?.values() ?? []);
      const clusters = wanted.length > 0 ? previous.clusters.filter((each) => previous.units(each).has(name)) : [];
      const published = digestsIn(clusters.map((cluster) => files.bundle(name, cluster)));
      return wanted.some((digest) => !published.includes(digest));
    });
}
