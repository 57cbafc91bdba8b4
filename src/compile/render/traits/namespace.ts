import { getOrCreate, groupBy } from '../../../core/collections.js';
import { compileGlob } from '../../../core/glob.js';
import { setIn, stringAt, updateIn } from '../../../core/json.js';
import { describeObject, isNamespace, type KubeObject } from '../../../core/kube/object.js';
import { NAME_LABEL, referencesIn } from '../../../core/kube/references.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { listSome } from '../../../core/words.js';
import { isBuiltInNamespace, isNamespaced, namespaceOf } from '../../namespaces.js';
import { defineTrait, type Refusal, type TraitContext } from '../trait.js';
import { Move } from './shared/move.js';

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
      if (!moveOf(properties, context).renamed.has(object.metadata.name)) return object;
      // Renamed to kube-system or the like, the workload's Namespace would overwrite that one's labels, so drop it.
      return isBuiltInNamespace(name) && !context.isIncidental ? { object: null } : rename(object, name);
    }
    const placed = moves(object, properties, context) ? setIn(object, ['metadata', 'namespace'], name) : object;
    const following = referencesIn(object).filter((each) => moveOf(properties, context).takes(each));
    // From the end of each text, so that one change does not shift the next. Two forms may find the same place.
    const places = new Map(following.map((each) => [[each.path, each.span].join(), each]));
    return [...places.values()]
      .sort((a, b) => b.span[0] - a.span[0])
      .reduce((changed, { path, span: [start, end] }) => {
        const text = stringAt(changed, ...path) ?? '';
        return setIn(changed, path, text.slice(0, start) + name + text.slice(end));
      }, placed);
  },
  doubts: (object, properties, context) =>
    moveOf(properties, context)
      .leftIn(object)
      .flatMap(([left, paths]) =>
        paths.map((path) => ({
          path,
          doubt: `may still point into the namespace ${left}, which the workload has left`,
          remedy:
            "If it means the workload's own objects, set it with a patch or an expression. Otherwise it is right.",
        })),
      ),
});

const isSealed = (object: KubeObject): boolean => stringAt(object, 'sops', 'mac') !== undefined;

function isIn(object: KubeObject, glob: string, context: TraitContext): boolean {
  return isNamespaced(object, context) && compileGlob(glob)(namespaceOf(object));
}

function moves(object: KubeObject, { name, from = '*' }: Properties, context: TraitContext): boolean {
  return object.metadata.namespace !== name && isIn(object, from, context);
}

const known = new WeakMap<TraitContext, Move>();

/** A Namespace moves too, if all of its objects do. */
function moveOf(properties: Properties, context: TraitContext): Move {
  // Read each time, since that is what tells the engine that the result depends on the other objects.
  const { objects } = context;
  return getOrCreate(known, context, () => {
    const { targets } = context;
    const moved = new Set(targets.filter((object) => moves(object, properties, context)));
    const emptied = new Set([...moved].map(namespaceOf));
    for (const object of objects) {
      if (isNamespaced(object, context) && !moved.has(object)) emptied.delete(namespaceOf(object));
    }
    const renamed = targets.filter(isNamespace).map(({ metadata }) => metadata.name);
    return new Move([...moved], emptied, new Set(renamed.filter((name) => emptied.has(name))), context);
  });
}

function rename(object: KubeObject, name: string): KubeObject {
  const labelled = updateIn(object, ['metadata', 'labels', NAME_LABEL], (old) => old && name);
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

/** Kinds that cut off access or block requests if their reference is left behind. Any other gets a warning. */
const VITAL = /^((Cluster)?RoleBinding|\w+WebhookConfiguration|APIService|CustomResourceDefinition|PersistentVolume)$/;

/** Only the targets are changed, so a reference from any other object would be left behind. */
function refuseDangling(properties: Properties, context: TraitContext): Refusal | undefined {
  if (context.targets.length === context.objects.length) return undefined;
  const [moved, targets] = [moveOf(properties, context).objects, new Set(context.targets)];
  for (const object of context.objects.filter((each) => VITAL.test(each.kind) && !targets.has(each))) {
    const references = referencesIn(object).filter(({ path }) => path.at(-1) === 'namespace');
    const left = moved.find((each) =>
      references.some(
        ({ kind, namespace, name }) =>
          kind === each.kind && namespace === namespaceOf(each) && name === each.metadata.name,
      ),
    );
    if (left === undefined) continue;
    return {
      refused: `${describeObject(object)} refers to ${describeObject(left)}, which would move without it`,
      remedy: 'Add it to "target", or drop the target and choose the objects with "from".',
    };
  }
  return undefined;
}
