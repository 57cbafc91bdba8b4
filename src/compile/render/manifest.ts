import { shortHash } from '../../core/hash.js';
import { DIGEST_ANNOTATION, WORKLOAD_LABEL } from '../../core/kube/marks.js';
import { type KubeObject, keyOf } from '../../core/kube/object.js';
import type { Serialiser } from '../../core/kube/yaml/write.js';
import type { Manifest } from './bundle.js';

/** Computes an object's digest, adds the workload label and the digest annotation, and serialises it. */
export function toManifest(object: KubeObject, workload: string, serialiser: Serialiser): Manifest {
  const digest = shortHash(serialiser.json(object));
  const { metadata } = object;
  const marked = {
    ...object,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, [WORKLOAD_LABEL]: workload },
      annotations: { ...metadata.annotations, [DIGEST_ANNOTATION]: digest },
    },
  };
  return { object, key: keyOf(object), digest, text: serialiser.yaml(marked) };
}
