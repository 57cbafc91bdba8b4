import { unique } from '../../../core/collections.js';
import { isCrd } from '../../../core/kube/object.js';
import { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import type { SourceObject } from '../../../core/model/fleet.js';
import type { Capabilities } from '../../../core/model/sources.js';
import { type Chart, withSubcharts } from './chart.js';

/** Not an API. It marks where Helm's built-in list ends, and the cluster's begins. */
export const SERVED_FROM_HERE = 'served.fanfold.dev/v1';

/** With the APIs in both forms that a real cluster gives Helm: `apps/v1` and `apps/v1/Deployment`. */
export function asServed({ kubernetesVersion, apis }: Capabilities): Capabilities {
  const declared = apis.flatMap((api) => [api, api.replace(/\/[A-Z]\w*$/, '')]);
  const served = unique([...Catalogue.builtIn(kubernetesVersion).apis, ...declared]).sort();
  return { kubernetesVersion, apis: [SERVED_FROM_HERE, ...served] };
}

export function hasCrds(chart: Chart): boolean {
  return withSubcharts(chart).some(({ files }) => [...files.keys()].some((file) => file.startsWith('crds/')));
}

/** The APIs of a chart's `crds/` that it was not told of. Helm installs those before it renders. */
export function ownApis(chart: Chart, objects: readonly SourceObject[], told: readonly string[]): string[] {
  const charts = withSubcharts(chart);
  const definitions = objects
    .filter(
      ({ object, origin }) =>
        isCrd(object) && charts.some(({ path }) => origin.source.file.startsWith(`${path}/crds/`)),
    )
    .map(({ object }) => object);
  return definitions.length === 0 ? [] : Catalogue.apisAddedBy(definitions).filter((api) => !told.includes(api));
}
