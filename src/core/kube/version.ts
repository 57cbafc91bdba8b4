export interface KubernetesVersion {
  readonly major: number;
  readonly minor: number;
  readonly patch?: number;
}

/** Reads `1.34`, `v1.34.3` and what vendors make of them, such as `v1.34.3-eks-1` or `1.34+`. */
export function parseVersion(text: string): KubernetesVersion | undefined {
  const match = /^v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?(?:[-+][\w.+-]*)?$/.exec(text);
  if (match === null) return undefined;
  const version = { major: Number(match[1]), minor: Number(match[2]) };
  return match[3] === undefined ? version : { ...version, patch: Number(match[3]) };
}

/** `1.34` for `v1.34.3-eks-1`. */
export function minorOf(text: string): string | undefined {
  const version = parseVersion(text);
  return version && `${version.major}.${version.minor}`;
}
