import { chmodSync, copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { extract } from 'tar';
import { failure } from '../core/diagnostics.js';
import { sha256 } from '../core/hash.js';
import type { ToolName } from '../core/model/settings.js';
import { at, type Origin } from '../core/origin.js';
import { loadSettings } from '../fleet/settings.js';
import { downloadFile } from '../fleet/sources/vendor/download.js';
import { withScratch } from '../system/store/scratch.js';

export interface InstallToolsOptions {
  readonly root: string;
  /** Where the programs go. It is created if it is missing. */
  readonly folder: string;
  /** In place of the makers' own sites. It has their files under `<program>/<version>/`. */
  readonly mirror?: string;
}

export interface InstallToolsResult {
  readonly installed: readonly { readonly name: ToolName; readonly version: string; readonly path: string }[];
}

const LARGEST_ARCHIVE = 200 * 2 ** 20;
const [OS, CPU] = [process.platform, process.arch === 'x64' ? 'amd64' : process.arch];

/** Where each program's makers publish a version, its checksum, and the program's path in the archive. */
const RELEASES = {
  helm: (version: string) => ({
    site: 'https://get.helm.sh',
    archive: `helm-v${version}-${OS}-${CPU}.tar.gz`,
    checksums: `helm-v${version}-${OS}-${CPU}.tar.gz.sha256sum`,
    program: `${OS}-${CPU}/helm`,
  }),
  kustomize: (version: string) => ({
    site: `https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv${version}`,
    archive: `kustomize_v${version}_${OS}_${CPU}.tar.gz`,
    checksums: 'checksums.txt',
    program: 'kustomize',
  }),
};

/** Downloads the versions of Helm and Kustomize that the fleet pins. If one fails, none is installed. */
export function installTools({ root, folder, mirror }: InstallToolsOptions): Promise<InstallToolsResult> {
  return withScratch(async (scratch) => {
    const settings = loadSettings(root);
    const fetched = [];
    for (const [name, version] of Object.entries(settings.tools) as [ToolName, string][]) {
      const origin = at(settings.origin, 'tools', name);
      const release = RELEASES[name](version);
      const site = mirror === undefined ? release.site : `${mirror.replace(/\/$/, '')}/${name}/${version}`;
      const cwd = scratch.make(new Map([[release.archive, await download({ ...release, site }, origin)]]));
      await extract({ file: join(cwd, release.archive), cwd }, [release.program]);
      if (!existsSync(join(cwd, release.program)))
        throw failure(`${release.archive} does not hold ${release.program}`, `Install ${name} by hand.`, origin);
      fetched.push({ name, version, copy: join(cwd, release.program) });
    }
    mkdirSync(folder, { recursive: true });
    const installed = fetched.map(({ name, version, copy }) => {
      const path = resolve(folder, name);
      copyFileSync(copy, path);
      chmodSync(path, 0o755);
      return { name, version, path };
    });
    return { installed };
  });
}

async function download(
  { site, archive, checksums }: { site: string; archive: string; checksums: string },
  origin: Origin,
): Promise<Buffer> {
  const bytes = await downloadFile(`${site}/${archive}`, origin, LARGEST_ARCHIVE);
  const lines = (await downloadFile(`${site}/${checksums}`, origin)).toString().split('\n');
  if (lines.some((line) => line.startsWith(sha256(bytes)) && line.trimEnd().endsWith(archive))) return bytes;
  throw failure(`${archive} does not match its published checksum`, 'Try again, or check the mirror.', origin);
}
