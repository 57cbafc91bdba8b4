// Tells a change that the API server would store from another spelling of the same value.
import { unique } from '../../collections.js';
import { equal, isList, isObject, type Json, keysOf, listAt, own, type Path, stringAt } from '../../json.js';
import { isStoredAs } from '../quantity.js';
import type { SchemaNode } from './node.js';

type Side = Json | undefined;

/** The defaults that the schemas omit, within fields that cannot change. By the field's name, alone or after its parent's. */
const DEFAULTS: Readonly<Record<string, Json | ((parent: Side) => Side)>> = {
  allocationMode: 'ExactCount',
  attachRequired: true,
  completionMode: 'NonIndexed',
  count: 1,
  defaultMode: 0o644,
  dnsPolicy: 'ClusterFirst',
  failureThreshold: 3,
  'fieldRef.apiVersion': 'v1',
  'hostPath.type': '',
  'httpGet.path': '/',
  imagePullPolicy: (container) =>
    /:latest(@|$)|(^|\/)[^/:@]+$/.test(stringAt(container, 'image') ?? '') ? 'Always' : 'IfNotPresent',
  'onPodConditions.status': 'True',
  periodSeconds: 10,
  podManagementPolicy: 'OrderedReady',
  reclaimPolicy: 'Delete',
  'roleRef.apiGroup': 'rbac.authorization.k8s.io',
  schedulerName: 'default-scheduler',
  scheme: 'HTTP',
  'serviceAccountToken.expirationSeconds': 3600,
  serviceAccountName: (pod) => stringAt(pod, 'serviceAccount'),
  'spec.restartPolicy': 'Always',
  'spec.securityContext': {},
  'status.phase': 'Pending',
  successThreshold: 1,
  terminationGracePeriodSeconds: 30,
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  timeoutSeconds: 1,
  volumeBindingMode: 'Immediate',
  'volumeClaimTemplates.apiVersion': 'v1',
  'volumeClaimTemplates.kind': 'PersistentVolumeClaim',
  volumeLifecycleModes: ['Persistent'],
  volumeMode: 'Filesystem',
  'volumes.emptyDir': (volume) => (keysOf(volume).length === 1 ? {} : undefined),
};

/** The value of a field once the server has dropped an empty one, and filled in its default. */
function stored(parent: Side, name: string, node: SchemaNode | undefined, path: Path): Side {
  const given = (isObject(parent) ? own(parent, name) : undefined) ?? undefined;
  if (node?.isMap) return given;
  // The server copies this field's successor into it.
  if (name === 'serviceAccount' && stringAt(parent, 'serviceAccountName'))
    return stringAt(parent, 'serviceAccountName');
  const field = node?.field(name);
  const isEmpty = isList(given) ? given.length === 0 : !given;
  if (given !== undefined && (!isEmpty || field?.schema['x-keeps-empty'])) return given;
  const holder = path.findLast((step) => typeof step === 'string');
  // A pod gets these two, and a Job's template does not.
  const ofPod =
    path.length < 2 ? own({ enableServiceLinks: true, preemptionPolicy: 'PreemptLowerPriority' }, name) : undefined;
  const usual = field?.default ?? ofPod ?? own(DEFAULTS, `${holder}.${name}`) ?? own(DEFAULTS, name);
  return typeof usual === 'function' ? usual(parent) : usual;
}

/** Where the field `name` differs between two versions of the object at `path`. */
export function changesIn(before: Side, after: Side, name: string, node: SchemaNode | undefined, path: Path): Path[] {
  // What neither version sets keeps the value that it has on the cluster.
  if (equal(isObject(before) ? own(before, name) : undefined, isObject(after) ? own(after, name) : undefined))
    return [];
  return changes(stored(before, name, node, path), stored(after, name, node, path), node?.field(name), [...path, name]);
}

function changes(before: Side, after: Side, node: SchemaNode | undefined, path: Path): Path[] {
  if (
    equal(before, after) ||
    (node?.isQuantity && isStoredAs(before ?? 0, after ?? 0) && !isAmount(path, before, after))
  )
    return [];
  if (isList(before) && isList(after) && before.length === after.length)
    return before.flatMap((item, index) => changes(item, listAt(after)[index], node?.items, [...path, index]));
  const isAddedOrRemoved = before === undefined || after === undefined;
  if (!isObject(before ?? {}) || !isObject(after ?? {}) || (isAddedOrRemoved && node?.schema['x-keeps-empty']))
    return [path];
  return unique([...keysOf(before), ...keysOf(after)]).flatMap((name) =>
    changesIn(before, after, String(name), node, path),
  );
}

/** A divisor of 0 is the same as none. Any other amount of 0 is not. */
function isAmount(path: Path, before: Side, after: Side): boolean {
  return (before === undefined || after === undefined) && path.at(-1) !== 'divisor';
}
