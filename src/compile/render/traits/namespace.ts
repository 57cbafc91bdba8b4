import { groupBy } from '../../../core/collections.js';
import { compileGlob } from '../../../core/glob.js';
import { setIn, stringAt, updateIn } from '../../../core/json.js';
import {
  describeIdentity,
  describeObject,
  identityKey,
  isNamespace,
  type KubeObject,
  keyOf,
} from '../../../core/kube/object.js';
import { referencesIn } from '../../../core/kube/references.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { listSome } from '../../../core/words.js';
import { isBuiltInNamespace, isNamespaced, namespaceOf } from '../../namespaces.js';
import { defineTrait, type Refusal, type TraitContext } from '../trait.js';

const schema = shape.object(
  '',
  {
    name: shape.string('The new namespace.', { pattern: '^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$' }),
    from: shape.string('The namespace to move, when the workload has several; * and ? are wildcards.'),
  },
  ['name'],
);
type Properties = TypeOf<typeof schema>;

export const namespace = defineTrait({
  type: 'namespace',
  description: 'Moves the workload to another namespace, with the references to its own objects and no others.',
  schema,
  example: { properties: { name: 'shop-${{ cluster.labels.env }}' } },
  // A workload without the namespace in `from` must not count as a match, or a typo there would go unnoticed.
  suits: (object, { from }, context) =>
    from === undefined || isIn(object, from, context) || context.targets.some((each) => isIn(each, from, context)),
  check: (_objects, properties, context) =>
    refuseSeveral(properties, context) ?? refuseSealed(properties, context) ?? refuseDangling(properties, context),
  apply(object, properties, context) {
    const { name } = properties;
    if (isNamespace(object)) {
      if (!movedKeys(properties, context).has(keyOf(object))) return object;
      // Renamed to kube-system or the like, the workload's Namespace would overwrite that one's labels, so drop it.
      return isBuiltInNamespace(name) && !context.isIncidental ? { object: null } : rename(object, name);
    }
    const placed = moves(object, properties, context) ? setIn(object, ['metadata', 'namespace'], name) : object;
    const references = referencesIn(object);
    if (references.length === 0) return placed;
    const moved = movedKeys(properties, context);
    return references
      .filter(({ to }) => moved.has(identityKey(to)))
      .reduce((changed, reference) => setIn(changed, reference.path, reference.valueFor(name)), placed);
  },
});

const isSealed = (object: KubeObject): boolean => stringAt(object, 'sops', 'mac') !== undefined;

function isIn(object: KubeObject, glob: string, context: TraitContext): boolean {
  return isNamespaced(object, context) && compileGlob(glob)(namespaceOf(object));
}

function moves(object: KubeObject, { name, from = '*' }: Properties, context: TraitContext): boolean {
  return object.metadata.namespace !== name && isIn(object, from, context);
}

/** The keys of the objects that move. A Namespace moves too, if all of its objects do. */
function movedKeys(properties: Properties, context: TraitContext): Set<string> {
  const moved = context.targets.filter((object) => moves(object, properties, context));
  const keys = new Set(moved.map(keyOf));
  const emptied = new Set(moved.map(namespaceOf));
  for (const object of context.objects) {
    if (isNamespaced(object, context) && !keys.has(keyOf(object))) emptied.delete(namespaceOf(object));
  }
  for (const object of context.targets) {
    if (isNamespace(object) && emptied.has(object.metadata.name)) keys.add(keyOf(object));
  }
  return keys;
}

function rename(object: KubeObject, name: string): KubeObject {
  const labelled = updateIn(object, ['metadata', 'labels', 'kubernetes.io/metadata.name'], (old) => old && name);
  return setIn(labelled, ['metadata', 'name'], name);
}

/** An object in a second namespace, such as a RoleBinding in kube-system, is usually there because it must be. */
function refuseSeveral(properties: Properties, context: TraitContext): Refusal | undefined {
  if (properties.from !== undefined) return undefined;
  const moving = context.targets.filter((object) => !isSealed(object) && moves(object, properties, context));
  const written = groupBy(moving.flatMap(({ metadata }) => metadata.namespace ?? []).sort(), (name) => name);
  if (written.size < 2) return undefined;
  const [fullest] = [...written].reduce((most, each) => (each[1].length > most[1].length ? each : most));
  return {
    refused: `the workload has objects in several namespaces: ${listSome([...written.keys()])}`,
    remedy: `Say which one moves with "from", such as from: ${fullest}, or write from: "*" to move them all.`,
  };
}

/** Other traits skip SOPS files, but here that would leave the pods in another namespace than their Secret. */
function refuseSealed(properties: Properties, context: TraitContext): Refusal | undefined {
  const left = new Set(
    context.targets.filter((each) => !isSealed(each) && moves(each, properties, context)).map(namespaceOf),
  );
  const sealed = context.objects.find((each) => isSealed(each) && left.has(namespaceOf(each)));
  return (
    sealed && {
      refused: `${describeObject(sealed)} is encrypted with SOPS, so it cannot move with the rest`,
      remedy: `Encrypt a copy for the namespace ${properties.name}, and choose between the two with the Workload's "files".`,
    }
  );
}

/** Only the targets are changed, so a reference from any other object would be left behind. */
function refuseDangling(properties: Properties, context: TraitContext): Refusal | undefined {
  if (context.targets.length === context.objects.length) return undefined;
  const [moved, targets] = [movedKeys(properties, context), new Set(context.targets.map(keyOf))];
  for (const object of context.objects.filter((each) => !targets.has(keyOf(each)))) {
    const reference = referencesIn(object).find(({ to }) => moved.has(identityKey(to)));
    if (reference === undefined) continue;
    return {
      refused: `${describeObject(object)} refers to ${describeIdentity(reference.to)}, which would move without it`,
      remedy: 'Add it to "target", or drop the target and choose the objects with "from".',
    };
  }
  return undefined;
}
