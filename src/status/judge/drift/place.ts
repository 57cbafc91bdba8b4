import { type Json, own, type Path } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';

/** Where in a pair of objects a difference was found. */
export interface Place {
  readonly rendered: KubeObject;
  readonly live: KubeObject;
  readonly path: Path;
  /** The live maps and lists on the way there, outermost first. */
  readonly parents: readonly Json[];
}

/**
 * Each key is the end of a path that starts with the kind and has no indexes, such as `Service.spec.ports.port`.
 * Its last step may be `*`.
 */
export type FieldTable<T> = Readonly<Record<string, T>>;

/** The entry with the longest key that fits the place. */
export function entryAt<T>(table: FieldTable<T>, { rendered, path }: Place): T | undefined {
  const name = path.findLast((step) => typeof step === 'string') ?? '';
  let found = own(table, name);
  let start = '';
  for (let depth = path.lastIndexOf(name) - 1; depth >= -1; depth--) {
    const step = path[depth] ?? rendered.kind;
    if (typeof step === 'number') continue;
    start = `${step}.${start}`;
    found = own(table, start + name) ?? own(table, `${start}*`) ?? found;
  }
  return found;
}

const USERS_MAPS = new Set<unknown>(['labels', 'annotations', 'matchLabels', 'nodeSelector', 'data', 'stringData']);

/** Whether the last step is a key that the user chose. This is for fields that have no schema to say so. */
export function isUsersKey({ path }: Place): boolean {
  return USERS_MAPS.has(path.at(-2));
}
