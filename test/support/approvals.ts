import { yaml } from './fleets.js';

/** A file with one PersistentVolumeClaim, whose removal the guard stops. */
export const claim = (name, storage = '1Gi') =>
  yaml({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  });
