import type { Diagnostics } from '../../../core/diagnostics.js';
import { equal, getIn, isList, isObject, type Json, type Path, setIn, updateIn } from '../../../core/json.js';
import { type KubeObject, referenceTo } from '../../../core/kube/object.js';
import type { Emitted } from '../trait.js';
import { followField } from '../traits/shared/owners.js';
import { orRefusal } from './templates.js';

type Make = (owner: KubeObject, diagnostics: Diagnostics) => KubeObject[];

/** Puts the owner's reference at `path`, beside whatever the template wrote there. */
export function withReference(emitted: KubeObject, path: Path | undefined, owner: KubeObject): KubeObject {
  return path ? updateIn(emitted, path, (old) => ({ ...(isObject(old) && old), ...referenceTo(owner) })) : emitted;
}

/**
 * What a definition emits for an object. If the object's kind, name or namespace changes later, the templates are
 * evaluated again, and only the difference is applied, since other traits may have changed the emitted object.
 */
export function emissionsFor(object: KubeObject, make: Make, diagnostics: Diagnostics): Emitted[] {
  const remake = (owner: KubeObject, problems: Diagnostics): KubeObject[] =>
    make(withIdentity(object, owner), problems);
  return make(object, diagnostics).map((first, index) => ({
    object: first,
    follow(emitted, owner) {
      if (withIdentity(owner.before, owner.after) === owner.before) return emitted;
      const both = orRefusal((problems) => ({
        old: remake(owner.before, problems),
        next: remake(owner.after, problems),
      }));
      if ('refused' in both) return both;
      if (both.old.length !== both.next.length) {
        return {
          refused: "the object's definition would now emit other objects for it",
          remedy: 'Change its kind, name or namespace before the trait that emits.',
        };
      }
      const carried = carry(both.old[index], both.next[index], emitted) as KubeObject;
      return first.metadata.namespace === undefined ? followField(carried, 'namespace', owner) : carried;
    },
  }));
}

const IDENTITY: readonly Path[] = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];

function withIdentity(object: KubeObject, from: KubeObject): KubeObject {
  return IDENTITY.reduce((changed, path) => setIn(changed, path, getIn(from, path)), object);
}

/** A three-way merge: applies the change from `old` to `next` wherever `current` still has the old value. */
function carry(old: Json | undefined, next: Json | undefined, current: Json | undefined): Json | undefined {
  if (equal(old, next)) return current;
  if (equal(old, current)) return next;
  const into = <T extends Json>(root: T, steps: Path): T =>
    steps.reduce(
      (changed, step) => updateIn(changed, [step], (value) => carry(getIn(old, [step]), getIn(next, [step]), value)),
      root,
    );
  if (isObject(old) && isObject(next) && isObject(current)) return into(current, Object.keys({ ...old, ...next }));
  if (isList(old) && isList(next) && isList(current) && old.length === next.length)
    return into(current, [...old.keys()]);
  return current;
}
