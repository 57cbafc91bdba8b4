import { withNamespace } from '../../../compile/namespaces.js';
import { stringAt } from '../../../core/json.js';
import { ARGO_SYNC_WAVE } from '../../../core/kube/marks.js';
import { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import { AWAITED_ANNOTATION } from '../../../deliver/sync/argocd.js';
import { ARGOCD_UNIT } from '../../../output/layout.js';
import type { Output } from '../../../output/output.js';
import type { SyncedUnit } from '../model.js';
import { settingsOf } from './settings.js';
import { isSynced } from './units.js';

/** The Applications of a fleet's output. Each waits for those in earlier waves that are marked as awaited. */
export function syncedIn(output: Output): SyncedUnit[] {
  return output.clusters.flatMap((cluster) => {
    const applications = output.objects(cluster, ARGOCD_UNIT).map(({ object }) => ({
      object,
      id: object.metadata.name,
      wave: Number(object.metadata.annotations?.[ARGO_SYNC_WAVE]),
    }));
    const awaited = applications.filter(({ object }) => object.metadata.annotations?.[AWAITED_ANNOTATION]);
    return applications.map(({ object, id, wave }) => {
      const unit = stringAt(object, 'spec', 'source', 'path')?.split('/').at(-1) ?? '';
      const sealed = [...output.sealedFiles(cluster, unit).values()].flatMap((file) => file.objects);
      const objects = [...output.objects(cluster, unit), ...sealed].map((each) => each.object);
      const namespace = stringAt(object, 'spec', 'destination', 'namespace');
      return {
        cluster,
        id,
        objects: objects
          .filter(isSynced)
          .map((each) => (namespace === 'default' ? each : withNamespace(each, namespace, Catalogue.builtIn()))),
        settings: settingsOf(object),
        after: awaited.filter((other) => other.wave < wave).map((other) => other.id),
      };
    });
  });
}
