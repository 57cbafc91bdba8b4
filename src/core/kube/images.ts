/** `[registry/]repository[:tag][@digest]`. Nothing is filled in, so `nginx` has no registry and no tag. */
export interface ImageReference {
  readonly registry?: string;
  readonly repository: string;
  readonly tag?: string;
  readonly digest?: string;
}

/** Splits any text, valid or not, so that `formatImage` gives it back exactly. */
export function parseImage(text: string): ImageReference {
  const [tagged, digest] = splitAt(text, text.indexOf('@'));
  const colon = tagged.lastIndexOf(':');
  const [name, tag] = splitAt(tagged, colon > tagged.lastIndexOf('/') ? colon : -1);
  const [first, rest] = splitAt(name, name.indexOf('/'));
  if (rest !== undefined && isRegistryHost(first)) return { registry: first, repository: rest, tag, digest };
  return { repository: name, tag, digest };
}

function splitAt(text: string, index: number): [string, string | undefined] {
  return index < 0 ? [text, undefined] : [text.slice(0, index), text.slice(index + 1)];
}

/** Container runtimes read any other first part as a Docker Hub account. */
export function isRegistryHost(part: string): boolean {
  return part === 'localhost' || /[.:A-Z]/.test(part);
}

/** The reference without its tag and digest. */
export function imageName({ registry, repository }: ImageReference): string {
  return registry === undefined ? repository : `${registry}/${repository}`;
}

export function formatImage(image: ImageReference): string {
  const { tag, digest } = image;
  return `${imageName(image)}${tag === undefined ? '' : `:${tag}`}${digest === undefined ? '' : `@${digest}`}`;
}

const HOST = /^(?:[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9A-Fa-f:]+\])(?::\d+)?$/;
const PATH_PART = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/;

/** Whether text is a valid name with no tag or digest. */
export function isImageName(text: string): boolean {
  const { registry, repository, tag, digest } = parseImage(text);
  if (tag !== undefined || digest !== undefined || (registry !== undefined && !HOST.test(registry))) return false;
  return repository.split('/').every((part) => PATH_PART.test(part));
}

export function isImageTag(text: string): boolean {
  return /^\w[\w.-]{0,127}$/.test(text);
}

export function isImageDigest(text: string): boolean {
  return /^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$/.test(text);
}

/** The `imagePullPolicy` that the API server fills in. */
export function defaultPullPolicy(image: string): string {
  return /:latest(@|$)|(^|\/)[^/:@]+$/.test(image) ? 'Always' : 'IfNotPresent';
}
