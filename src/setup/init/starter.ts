import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { Diagnostics } from '../../core/diagnostics.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import { SETTINGS_FILE, type Settings } from '../../core/model/settings.js';
import { packageFile } from '../../core/package-files.js';
import { documentFiles, listFiles } from '../../fleet/files.js';
import { asset, type NewFiles, OWN_FOLDER } from './assets.js';

const EDITOR_FOLDER = `${OWN_FOLDER}/editor`;
const SAMPLE = 'hello';

/** Everything but the pipeline. */
export function starterFiles(root: string, settings: Settings): NewFiles {
  const folders = Object.fromEntries(Object.entries(settings.paths).map(([key, path]) => [key.toUpperCase(), path]));
  const files: NewFiles = new Map([
    [SETTINGS_FILE, settingsText(settings)],
    ['README.md', asset('README.md', folders)],
    ['.gitattributes', asset('gitattributes', folders)],
    ...(holdsAFleet(root, settings) ? [] : sampleFiles(settings)),
  ]);
  for (const name of ['fanfold.json', 'settings.json']) {
    files.set(`${EDITOR_FOLDER}/${name}`, readFileSync(packageFile(`schemas/${name}`)));
  }
  if (settings.output.branch !== undefined) files.set('.gitignore', `/${settings.paths.rendered}/\n`);
  return files;
}

function settingsText({ output, collect }: Settings): string {
  const chosen = {
    ...(output.branch !== undefined && { output: { branch: output.branch } }),
    ...(collect.branch !== 'main' && { collect: { branch: collect.branch } }),
  };
  return asset('settings.yaml') + (Object.keys(chosen).length === 0 ? '' : `\n${toYaml(chosen)}`);
}

/** A sample added to a real fleet would be rolled out to its clusters. */
function holdsAFleet(root: string, { paths }: Settings): boolean {
  const ignored = new Diagnostics();
  const holdsDocuments = (folder: string): boolean =>
    existsSync(join(root, folder)) && documentFiles(listFiles(root, folder, ignored), ignored).length > 0;
  const taken = ['', '.yaml', '.yml', '.json'].some((end) => existsSync(join(root, paths.templates, SAMPLE + end)));
  return taken || holdsDocuments(paths.clusters) || holdsDocuments(paths.policies);
}

function sampleFiles({ paths }: Settings): [string, string][] {
  const sources = {
    'clusters.yaml': `${paths.clusters}/clusters.yaml`,
    'workload.yaml': `${paths.templates}/${SAMPLE}/workload.yaml`,
    'web.yaml': `${paths.templates}/${SAMPLE}/web.yaml`,
    'policies.yaml': `${paths.policies}/${SAMPLE}.yaml`,
    'rollout.yaml': `${paths.policies}/rollout.yaml`,
  };
  return Object.entries(sources).map(([source, path]) => [
    path,
    asset(`sample/${source}`, { SCHEMA: posix.relative(posix.dirname(path), `${EDITOR_FOLDER}/fanfold.json`) }),
  ]);
}
