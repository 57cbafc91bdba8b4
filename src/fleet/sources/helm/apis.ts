import { unique } from '../../../core/collections.js';
import { isCrd } from '../../../core/kube/object.js';
import { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import type { SourceObject } from '../../../core/model/fleet.js';
import type { Capabilities } from '../../../core/model/sources.js';
import { type Chart, withSubcharts } from './chart.js';

/** With the APIs in both forms that a real cluster gives Helm: `apps/v1` and `apps/v1/Deployment`. */
export function asServed({ kubernetesVersion, apis }: Capabilities): Capabilities {
  const declared = apis.flatMap((api) => [api, api.replace(/\/[A-Z]\w*$/, '')]);
  return { kubernetesVersion, apis: unique([...Catalogue.builtIn(kubernetesVersion).apis, ...declared]).sort() };
}

/** The APIs of a chart's `crds/` that it may ask for, and was not told of. Helm installs those before it renders. */
export function ownApis(chart: Chart, objects: readonly SourceObject[], told: readonly string[]): string[] {
  const charts = withSubcharts(chart);
  const definitions = objects
    .filter(
      ({ object, origin }) =>
        isCrd(object) && charts.some(({ path }) => origin.source.file.startsWith(`${path}/crds/`)),
    )
    .map(({ object }) => object);
  if (definitions.length === 0) return [];
  const asking = charts.flatMap(({ files }) => [...files.values()].filter((bytes) => bytes.includes('APIVersions')));
  return Catalogue.apisAddedBy(definitions).filter(
    (api) => !told.includes(api) && asking.some((bytes) => bytes.includes(api)),
  );
}
