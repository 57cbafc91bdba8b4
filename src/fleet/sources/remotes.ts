import type { RemoteChart } from '../../core/model/sources.js';
import type { Origin } from '../../core/origin.js';
import type { SourceFolder } from './folder.js';

/** A file or folder to read: in the fleet, in the vendor folder, or just downloaded. */
export interface LocalCopy {
  readonly folder: SourceFolder;
  readonly path: string;
}

/** Where remote things come from: the vendor folder for a build, the network for `vendor`. */
export interface Remotes {
  chart(chart: RemoteChart, origin: Origin): Promise<LocalCopy>;
  /** A remote file or base that a kustomization names. `mayBeBase` is false for fields that take only files. */
  address(address: string, origin: Origin, mayBeBase: boolean): Promise<LocalCopy>;
}

export interface GitAddress {
  readonly repository: string;
  readonly path: string;
  readonly ref: string;
  readonly submodules: boolean;
}

/** Whether Kustomize would look for this on the network. */
export function isAddress(reference: string): boolean {
  return /^(git::|[a-z][a-z0-9+.-]*:\/\/|[a-z][\w.-]*@[\w.-]+[:/]|github\.com[:/])/i.test(reference);
}

/** Splits an address as Kustomize does: at `_git/name`, `//` or `.git`, or else after two segments. */
export function parseGitAddress(address: string): GitAddress | undefined {
  const [location = '', query] = address.replace(/^git::/i, '').split('?');
  const [, host, rest] =
    /^((?:https?|ssh):\/\/\w[^/]*\/|[a-z][\w.-]*@\w[\w.-]*[:/])(.+)$/i.exec(
      location
        .replace(/^github\.com[:/]/i, 'https://github.com/')
        .replace(/^(ssh:\/\/[^/]*github\.com):(?!\d+\/)/i, '$1/'),
    ) ?? [];
  const [, name, path = ''] =
    [/^(.*?_git\/[^/]+)(.*)$/, /^(.+?)\/\/(.*)$/, /^(.+?\.git)(\/.*)?$/, /^([^/]+\/[^/]+)(.*)$/]
      .map((syntax) => syntax.exec(rest ?? ''))
      .find((match) => match !== null) ?? [];
  const options = new URLSearchParams(query);
  const ref = options.get('ref') || options.get('version') || 'HEAD';
  if (host === undefined || name === undefined || !/^\w[^\s:*^~]*$/.test(ref)) return undefined;
  return {
    repository: (host.includes('://') ? host : host.replace(/\/$/, ':')) + name,
    path: path.replace(/^\/+|\/+$/g, '') || '.',
    ref,
    submodules: !/^(0|f|false)$/i.test(options.get('submodules') ?? ''),
  };
}

/** An address with no password, and no query but the ref: a token may stand in either. */
export function publicAddress(address: string): string {
  const [location = '', query] = address.replace(/(https?:\/\/|oci:\/\/)[^/]*@/i, '$1').split('?');
  const ref = query?.split('&').find((part) => /^(ref|version)=/.test(part));
  return ref === undefined ? location : `${location}?${ref}`;
}
