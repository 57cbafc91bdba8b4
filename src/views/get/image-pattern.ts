import { compileGlob } from '../../core/glob.js';
import { imageName, parseImage } from '../../core/kube/images.js';

const HUB_ALIAS = /^(index|registry-1)\.(?=docker\.io\/)/;

/**
 * Matches an image however a person or an advisory names it. The pattern may leave out the registry, leading parts of the
 * path, the tag and the digest, or be only a digest or its start. Case does not count.
 */
export function compileImagePattern(pattern: string): (image: string) => boolean {
  const typed = pattern.trim().toLowerCase().replace(HUB_ALIAS, '');
  const matches = compileGlob(/(^|@)sha\d+:[0-9a-f]+$/.test(typed) ? `${typed}*` : typed);
  return (image) => formsOf(image.toLowerCase().replace(HUB_ALIAS, '')).some(matches);
}

/** Matches the images that may be the one asked for: they have only a tag where it has a digest, or the other way round. */
export function compileNearMiss(pattern: string): (image: string) => boolean {
  const wanted = parseImage(pattern.trim().replace(/^@?(?=sha\d+:)/, '*@'));
  const [isNamed, matches] = [compileImagePattern(imageName(wanted)), compileImagePattern(pattern)];
  return (image) => {
    const { tag, digest } = parseImage(image);
    const isUnsure = wanted.digest ? !digest : wanted.tag !== undefined && digest !== undefined && !tag;
    return isUnsure && isNamed(image) && !matches(image);
  };
}

function formsOf(image: string): string[] {
  const { registry = 'docker.io', repository, digest, tag = digest ? undefined : 'latest' } = parseImage(image);
  const onHub = registry === 'docker.io';
  const parts = [registry, ...(onHub && !repository.includes('/') ? ['library'] : []), ...repository.split('/')];
  const names = parts.map((_part, index) => parts.slice(index).join('/'));
  if (onHub) names.push(`docker.io/${repository.replace(/^library\//, '')}`);
  const versions = tag ? ['', `:${tag}`] : [''];
  const endings = digest ? versions.flatMap((version) => [version, `${version}@${digest}`]) : versions;
  return [
    image,
    ...names.flatMap((name) => endings.map((ending) => name + ending)),
    ...(digest ? [digest, `@${digest}`] : []),
  ];
}
