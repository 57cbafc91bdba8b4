import { firstResult } from '../../core/collections.js';
import {
  ARGO_SYNC_WAVE,
  annotate,
  isCreateOnly,
  isHook,
  isObserved,
  mayBeGone,
  UNOBSERVED_ANNOTATION,
} from '../../core/kube/marks.js';
import { type KubeObject, mayBeCustom } from '../../core/kube/object.js';
import type { Serialiser } from '../../core/kube/yaml/write.js';
import { noFlags } from '../../core/model/flags.js';
import { asNamePart } from '../../core/model/names.js';
import type { Origin } from '../../core/origin.js';
import { type Manifest, toManifest } from '../../output/manifest.js';
import { type Bundle, type RenderedObject, withRevision } from '../render/bundle.js';

/**
 * The collector cannot see a Secret change, and Argo CD does not compare hooks. So one object that both can see carries
 * a hash of all such objects, and differs whenever they do. The hash is in its metadata, so no pod restarts. Where no
 * object can carry it, a ConfigMap is added, which counts as written at `origin`.
 */
export function markUnobserved(bundle: Bundle, origin: Origin, serialiser: Serialiser): Bundle {
  const { workload, objects, sealed } = bundle;
  const unseen = objects.filter(({ object }) => !isObserved(object) || mayBeGone(object));
  if (unseen.length === 0 && sealed.size === 0) return bundle;
  const { revision: hash } = withRevision({ ...bundle, objects: unseen });
  const mark = (object: KubeObject): Manifest =>
    toManifest(annotate(object, UNOBSERVED_ANNOTATION, hash), workload, serialiser);

  // Argo CD applies sync waves in turn, so the carrier must not come before what it stands for.
  const standsFor = [...unseen, ...[...sealed.values()].flatMap((file) => file.objects)].map(({ object }) => object);
  const wave = Math.max(...standsFor.filter((object) => !isHook(object)).map(waveOf));
  const carrier = bestCarrier(objects.filter((each) => !unseen.includes(each) && waveOf(each.object) >= wave));
  const inWave = (object: KubeObject): KubeObject => (wave > 0 ? annotate(object, ARGO_SYNC_WAVE, `${wave}`) : object);
  const marked = carrier
    ? objects.map((each) => (each === carrier ? { ...each, ...mark(each.object) } : each))
    : [...objects, { ...mark(inWave(emptyConfigMap(bundle))), origin, flags: noFlags }];
  return withRevision({ ...bundle, objects: marked, unmarked: bundle });
}

function waveOf({ metadata }: KubeObject): number {
  return Number(metadata.annotations?.[ARGO_SYNC_WAVE]) || 0;
}

/** The later its sync wave, the more it shows. An operator may copy a custom resource's annotations to its pods. */
function bestCarrier(objects: readonly RenderedObject[]): RenderedObject | undefined {
  return objects
    .filter(({ object }) => !isCreateOnly(object) && !['Job', 'Pod'].includes(object.kind))
    .sort(
      (a, b) => waveOf(b.object) - waveOf(a.object) || Number(mayBeCustom(a.object)) - Number(mayBeCustom(b.object)),
    )[0];
}

function emptyConfigMap({ workload, objects, sealed }: Bundle): KubeObject {
  const all = [...objects, ...[...sealed.values()].flatMap((file) => file.objects)];
  const namespace = firstResult(all, ({ object }) => object.metadata.namespace) ?? 'default';
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `fanfold-${asNamePart(workload)}`, namespace } };
}
