import { unique } from '../../../core/collections.js';
import { compileGlob } from '../../../core/glob.js';
import { setIn, toText } from '../../../core/json.js';
import {
  formatImage,
  type ImageField,
  type ImageReference,
  imageName,
  imagesIn,
  isImageDigest,
  isImageName,
  isImageTag,
  parseImage,
  unsetImageOf,
} from '../../../core/kube/images.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { listSome } from '../../../core/words.js';
import { type Doubt, defineTrait, type Refusal, type TraitContext } from '../trait.js';
import type { Kinds } from './shared/pods.js';
import { textShape } from './shared/text.js';

const schema = shape.object('', {
  name: shape.string('The images to change, as they are written but without tag and digest; * and ? are wildcards.'),
  newName: shape.string('Replaces the whole name, registry included.'),
  registry: shape.string('Replaces the registry, or adds one. It may have a path, as in mirror.example.com/hub.'),
  tag: textShape('The new tag, which drops an old digest. Quote it if it may look like a number.'),
  digest: shape.string('Pins the image, as in sha256:<64 hex digits>. The tag stays.'),
});
type Properties = TypeOf<typeof schema>;

export const image = defineTrait({
  type: 'image',
  description:
    'Changes images, in init containers, image volumes and custom resources too. The parts that are not named stay.',
  appliesTo: 'Objects with an image that name matches.',
  schema,
  example: { properties: { name: 'example.com/web', tag: '1.4.2' } },
  suits: (object, properties, context) => imagesOf(object, properties, context).length > 0,
  check: (objects, properties, context) => refuseParts(properties) ?? refuseSeveral(objects, properties, context),
  apply: (object, properties, context) =>
    imagesOf(object, properties, context).reduce(
      (changed, { path, reference }) => setIn(changed, path, formatImage(rewrite(reference, properties))),
      object,
    ),
  doubts: (object, properties, context, isTarget) => (isTarget ? passedOver(object, properties, context) : []),
});

type Match = ImageField & { readonly reference: ImageReference };

function matching(object: KubeObject, { name = '*' }: Properties, { kinds }: Kinds): Match[] {
  const matches = compileGlob(name);
  return imagesIn(object, kinds)
    .map((field) => ({ ...field, reference: parseImage(field.image) }))
    .filter(({ reference }) => reference.repository !== '' && matches(imageName(reference)));
}

/** The images to change. A new tag or name for "the" image is for the workload's own, not for its database's as well. */
function imagesOf(object: KubeObject, properties: Properties, context: TraitContext): Match[] {
  return matching(object, properties, context).filter(({ basis, reference }) => {
    if (basis !== 'recognised') return basis === 'declared';
    if (isSpecific(properties) || changesOnlyRegistry(properties)) return true;
    const all = context.targets.flatMap((each) => matching(each, properties, context));
    const [declared, recognised] = [namesOf(all, 'declared'), namesOf(all, 'recognised')];
    return declared.length > 0 ? declared.includes(imageName(reference)) : recognised.length === 1;
  });
}

function namesOf(images: readonly Match[], basis: Match['basis']): string[] {
  return unique(images.flatMap((each) => (each.basis === basis ? imageName(each.reference) : []))).sort();
}

const isSpecific = ({ name = '*' }: Properties): boolean => name !== '*';
const changesOnlyRegistry = ({ newName, tag, digest }: Properties): boolean => (newName ?? tag ?? digest) === undefined;

function passedOver(object: KubeObject, properties: Properties, context: Kinds): Doubt[] {
  const { registry } = properties;
  if (!isSpecific(properties) && registry === undefined) return [];
  const wanted = isSpecific(properties) ? properties : { registry };
  const left = matching(object, properties, context).filter(
    ({ basis, reference, image }) => basis !== 'declared' && formatImage(rewrite(reference, wanted)) !== image,
  );
  const doubt = 'may hold an image, which was left as it is';
  const remedy = 'If it is one, set it with a patch, or list the field in the imagePaths of a WorkloadDefinition.';
  const unset = isSpecific(properties) ? undefined : unsetImageOf(object);
  return [
    ...left.map(({ path }) => ({ path, doubt, remedy })),
    ...(unset ? [{ path: unset, doubt: 'is not set, so the operator chooses the image', remedy: 'Set it.' }] : []),
  ];
}

function rewrite(old: ImageReference, { newName, registry, ...version }: Properties): ImageReference {
  const named = newName === undefined ? old : parseImage(newName);
  const moves = registry !== undefined && !imageName(named).startsWith(`${registry}/`);
  const tag = version.tag === undefined ? old.tag : toText(version.tag);
  return {
    registry: moves ? registry : named.registry,
    repository: named.repository,
    tag,
    digest: version.digest ?? (tag === old.tag ? old.digest : undefined),
  };
}

const hasNoVersion = (name: string): boolean => imageName(parseImage(name)) === name;
const isRegistry = (text: string): boolean =>
  isImageName(`${text}/a`) && parseImage(`${text}/a`).registry !== undefined;

const rules = [
  ['name', hasNoVersion, 'Leave out the tag and digest: an image matches by its name alone.'],
  ['newName', isImageName, 'Write it in lower case, as in example.com/team/app, and give tag and digest on their own.'],
  ['registry', isRegistry, 'Write a host and, if needed, a port and path, as in mirror.example.com:5000/hub.'],
  ['tag', isImageTag, 'Use at most 128 letters, digits, "_", "." and "-", and start with neither of the last two.'],
  ['digest', isImageDigest, 'Write sha256: and 64 lower-case hex digits.'],
] as const;

function refuseParts(properties: Properties): Refusal | undefined {
  for (const [part, isValid, remedy] of rules) {
    const value = properties[part];
    if (value !== undefined && !isValid(toText(value)))
      return { refused: `the ${part} is not valid`, remedy, path: [part] };
  }
  if (Object.keys(properties).some((part) => part !== 'name')) return undefined;
  return { refused: 'it changes nothing', remedy: 'Give newName, registry, tag or digest.' };
}

/** Refuses to give several different images, such as an application and its sidecar, the same tag or name. */
function refuseSeveral(objects: readonly KubeObject[], properties: Properties, context: Kinds): Refusal | undefined {
  if (properties.name !== undefined || changesOnlyRegistry(properties)) return undefined;
  const names = namesOf(
    objects.flatMap((object) => matching(object, properties, context)),
    'declared',
  );
  if (names.length < 2) return undefined;
  return {
    refused: `several images would change: ${listSome(names)}`,
    remedy: `Say which with "name", such as name: ${names[0]}, or write name: "*" for all.`,
  };
}
