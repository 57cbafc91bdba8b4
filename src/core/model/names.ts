import { shortHash } from '../hash.js';

export const NAME_RULE =
  'Use at most 63 lower-case letters, digits, "-" and ".", with a letter or digit at each end, and no name that Windows reserves, such as con or aux.';

/** Whether a name is safe as a label value, and as a folder on Linux, macOS and Windows. */
export function isName(name: string): boolean {
  return /^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$/.test(name) && !/^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/.test(name);
}

/** A name of ours may have a dash or a dot beside a dot. A Kubernetes name may not, so it gets a hash instead. */
export function asNamePart(name: string): string {
  return /\.[.-]|-\./.test(name) ? shortHash(name) : name;
}
