import { describeIdentity, type Identity, identityKey } from '../kube/object.js';
import type { ObjectName } from './reports.js';

export function nameOf({ group, kind, namespace, name }: Identity): ObjectName {
  return { ...(group !== '' && { group }), kind, ...(namespace !== '' && { namespace }), name };
}

export function keyOfName({ group = '', kind, namespace = '', name }: ObjectName): string {
  return identityKey({ group, kind, namespace, name });
}

export function nameOfKey(key: string): ObjectName {
  const [group = '', kind = '', namespace = '', ...name] = key.split('/');
  return nameOf({ group, kind, namespace, name: name.join('/') });
}

export function describeName({ kind, namespace = '', name }: ObjectName): string {
  return describeIdentity({ kind, namespace, name });
}
