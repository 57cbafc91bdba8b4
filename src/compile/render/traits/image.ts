import { unique } from '../../../core/collections.js';
import { compileGlob } from '../../../core/glob.js';
import { type Path, setIn, stringAt, toText } from '../../../core/json.js';
import {
  formatImage,
  type ImageReference,
  imageName,
  isImageDigest,
  isImageName,
  isImageTag,
  parseImage,
} from '../../../core/kube/images.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { listSome } from '../../../core/words.js';
import { defineTrait, type Refusal } from '../trait.js';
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
  description: 'Changes images, in init containers and image volumes too. The parts that are not named stay.',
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
});

function imagesOf(
  object: KubeObject,
  { name = '*' }: Properties,
  { kinds }: Kinds,
): { path: Path; reference: ImageReference }[] {
  const matches = compileGlob(name);
  return kinds
    .imagePaths(object)
    .map((path) => ({ path, reference: parseImage(stringAt(object, ...path) ?? '') }))
    .filter(({ reference }) => reference.repository !== '' && matches(imageName(reference)));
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
  if (properties.name !== undefined || Object.keys(properties).every((part) => part === 'registry')) return undefined;
  const found = objects.flatMap((object) => imagesOf(object, properties, context));
  const names = unique(found.map(({ reference }) => imageName(reference))).sort();
  if (names.length < 2) return undefined;
  return {
    refused: `several images would change: ${listSome(names)}`,
    remedy: `Say which with "name", such as name: ${names[0]}, or write name: "*" for all.`,
  };
}
