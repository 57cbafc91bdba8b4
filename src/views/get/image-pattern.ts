import { compileGlob } from '../../core/glob.js';
import { parseImage } from '../../core/kube/images.js';

const DOCKER_HUB = /^(index\.|registry-1\.)?docker\.io$/;

/**
 * Matches an image however a person or an advisory names it. The pattern may leave out the registry, leading parts of the
 * path, the tag and the digest, or be only a digest or its start. Case does not count.
 */
export function compileImagePattern(pattern: string): (image: string) => boolean {
  const typed = pattern.trim().toLowerCase();
  const matches = compileGlob(/(^|@)sha\d+:[0-9a-f]+$/.test(typed) ? `${typed}*` : typed);
  return (image) => formsOf(image.toLowerCase()).some(matches);
}

function formsOf(image: string): string[] {
  const { registry = 'docker.io', repository, digest, tag = digest ? undefined : 'latest' } = parseImage(image);
  const onHub = DOCKER_HUB.test(registry);
  const parts = [
    onHub ? 'docker.io' : registry,
    ...(onHub && !repository.includes('/') ? ['library'] : []),
    ...repository.split('/'),
  ];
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
