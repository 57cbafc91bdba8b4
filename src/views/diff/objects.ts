import { type JsonObject, objectAt, setIn } from '../../core/json.js';
import { annotate, isProtected, UNOBSERVED_ANNOTATION, withoutMarks } from '../../core/kube/marks.js';
import { describeObject, isSecret, type KubeObject, keyOf } from '../../core/kube/object.js';
import type { KnownKinds } from '../../core/kube/workload-kinds.js';
import { isToolUnit, NAMESPACES_UNIT } from '../../output/layout.js';
import { withoutSecrets } from '../secrets.js';
import { consequenceOf } from './consequences.js';
import { compareFields, type FieldDifference, hiddenDelta } from './fields.js';
import type { Finding } from './findings.js';

/** Kustomize's generators end a name with a hash of the content. */
const GENERATED_SUFFIX = /-[24-9bcdfghkmt]{10}$/;
const OUR_HASH = /^fanfold\.dev\/.*hash$/;

/** Compares two versions of an object, of which one may be missing. */
export function compareObjects(
  workload: string,
  before: KubeObject | undefined,
  after: KubeObject | undefined,
  known: KnownKinds,
): Finding[] {
  if (before && after) {
    // That hash only repeats the change of another object, so it is shown only when it comes or goes.
    const [old, now] = [before, after].map((each) => each.metadata.annotations?.[UNOBSERVED_ANNOTATION]);
    const same = old !== undefined && now !== undefined ? annotate(after, UNOBSERVED_ANNOTATION, old) : after;
    return changed(workload, withoutMarks(before), withoutMarks(same), known);
  }
  if (after) return [added(workload, withoutMarks(after))];
  return before ? [removed(workload, before)] : [];
}

/** Matches objects by identity, and a generated ConfigMap or Secret with the one that it replaces. */
export function pairObjects<T extends { readonly object: KubeObject }>(
  before: readonly T[],
  after: readonly T[],
): [T | undefined, T | undefined][] {
  const pairs: [T | undefined, T | undefined][] = [];
  const [old, now] = [new Set(before), new Set(after)];
  for (const keyFor of [keyOf, (object: KubeObject) => keyOf(withoutNameHash(object))]) {
    if (old.size === 0 || now.size === 0) break;
    const candidates = new Map([...old].map((each) => [keyFor(each.object), each]));
    for (const each of now) {
      const partner = candidates.get(keyFor(each.object));
      if (partner === undefined || !old.delete(partner)) continue;
      now.delete(each);
      pairs.push([partner, each]);
    }
  }
  for (const each of old) pairs.push([each, undefined]);
  for (const each of now) pairs.push([undefined, each]);
  return pairs;
}

function withoutNameHash(object: KubeObject): KubeObject {
  if (object.apiVersion !== 'v1' || (object.kind !== 'ConfigMap' && object.kind !== 'Secret')) return object;
  return setIn(object, ['metadata', 'name'], object.metadata.name.replace(GENERATED_SUFFIX, '-*'));
}

function isSealed(object: KubeObject): boolean {
  return objectAt(object, 'sops') !== undefined;
}

function added(workload: string, object: KubeObject): Finding {
  const finding = { risk: 'other', scope: 'object', action: 'add', workload, subject: describeObject(object) } as const;
  // The content of these is routine. A Namespace is shown only if it has labels, such as Pod Security's.
  if (isToolUnit(workload) || (workload === NAMESPACES_UNIT && object.metadata.labels === undefined)) return finding;
  const shown = isSealed(object) ? sealedKeys(object) : object;
  return { ...finding, field: { path: '', after: withoutSecrets(shown) } };
}

function sealedKeys({ apiVersion, kind, metadata, sops: _sops, ...rest }: KubeObject): JsonObject {
  const { name, namespace } = metadata;
  const hidden = objectAt(withoutSecrets({ ...rest, apiVersion: 'v1', kind: 'Secret' }));
  return { ...hidden, apiVersion, kind, metadata: namespace === undefined ? { name } : { name, namespace } };
}

function removed(workload: string, object: KubeObject): Finding {
  const finding = { scope: 'object', action: 'remove', workload, subject: describeObject(object) } as const;
  if (!isProtected(object)) return { ...finding, risk: isToolUnit(workload) ? 'other' : 'removal' };
  return { ...finding, risk: 'other', notes: ['protected: it leaves the output and stays on the cluster'] };
}

function changed(workload: string, before: KubeObject, after: KubeObject, known: KnownKinds): Finding[] {
  const replaced = before.metadata.name !== after.metadata.name;
  const [old, now] = replaced ? [withoutNameHash(before), withoutNameHash(after)] : [before, after];
  const base = { scope: 'object', action: 'change', workload, subject: describeObject(now) } as const;
  const findings = differences(old, now, known).map(({ path, names, delta }): Finding => {
    const consequence = replaced
      ? ({ risk: 'other', notes: ['generated: one with a new name replaces it'] } as const)
      : consequenceOf(old, now, names, known.kinds);
    const isOurs = OUR_HASH.test(names.at(-1) ?? '') && delta.hidden === undefined;
    return { ...base, ...consequence, field: { path, ...(isOurs ? hiddenDelta(delta.before, delta.after) : delta) } };
  });
  if (findings.length > 0 || !replaced) return findings;
  return [{ ...base, risk: 'other', field: { path: 'metadata.name', hidden: 'change' } }];
}

function differences(before: KubeObject, after: KubeObject, { catalogue }: KnownKinds): FieldDifference[] {
  const secret = isSecret(after) || isSealed(before) || isSealed(after);
  const found = compareFields(before, after, catalogue.schemaOf(after.apiVersion, after.kind), secret);
  if (!secret) return found;
  // SOPS rewrites its metadata with every edit, so that is reported only when nothing else has changed.
  const content = found.filter(({ names }) => names[0] !== 'sops');
  if (content.length > 0 || found.length === 0) return content;
  return [{ path: 'sops', names: ['sops'], delta: hiddenDelta(before.sops, after.sops) }];
}
