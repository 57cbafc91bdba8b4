import type { KubeObject } from './object.js';
import type { Catalogue } from './schemas/catalogue.js';

/** The lower-case plural that names an object's kind in the API. It is guessed if the kind is unknown. */
export function resourceOf({ apiVersion, kind }: KubeObject, catalogue: Catalogue): string {
  return catalogue.kindInfo(apiVersion, kind)?.plural ?? guessPlural(kind.toLowerCase());
}

function guessPlural(singular: string): string {
  if (/(s|x|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}
