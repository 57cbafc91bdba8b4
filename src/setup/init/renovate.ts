import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonObject } from '../../core/json.js';
import type { Settings } from '../../core/model/settings.js';
import { VENDOR_FOLDER } from '../../fleet/sources/folder.js';
import { holdsText, type NewFiles, OWN_FOLDER } from './assets.js';

/** Renovate reads only the first of these that a repository has. */
const CONFIG_FILES = ['renovate', '.github/renovate', '.gitlab/renovate', '.renovaterc']
  .flatMap((name) => [`${name}.json`, `${name}.json5`])
  .concat('.renovaterc');
const DESCRIPTION = 'Finds image tags and chart versions in a Fanfold fleet, and leaves its output alone.';

// JSONata queries over a file's documents. A value that holds an expression is no version, so it is passed over.
const isPlain = (field: string): string => `$type(${field}) = 'string' and $not($contains(${field}, '\${'))`;
const CHARTS = `$[kind = 'Workload'].spec.helm[${isPlain('repo')} and ${isPlain('chart')} and ${isPlain('version')}].(
  $contains(repo, /^oci:/)
    ? {'datasource': 'docker', 'depName': $replace($substring(repo, 6), /\\/$/, '') & '/' & chart, 'currentValue': $.version}
    : {'datasource': 'helm', 'depName': chart, 'registryUrl': repo, 'currentValue': $.version})`;
const IMAGE_TRAITS = `$.spec.traits[type = 'image'].properties.(
  $name := newName ? newName : name;
  ${isPlain('$name')} and ${isPlain('tag')} and $not($contains($name, /[*?]/))
    ? {'depName': $name, 'currentValue': tag, 'currentDigest': digest})`;
const IMAGE_VALUES = `[$[kind = 'Workload'].spec.helm.values, $[kind = 'TraitPolicy'].spec.values].**[${isPlain('repository')} and ${isPlain('tag')}].{
  'depName': (registry ? registry & '/') & repository, 'currentValue': tag}`;
/** Renovate's own manager reads `image:` only at the start of a line. */
const FLOW_IMAGES = `[{,] *image: *["']?(?<depName>[a-z0-9][\\w./:-]*):(?<currentValue>\\w[\\w.-]*)(?:@(?<currentDigest>sha256:[a-f0-9]{64}))?["']? *[,}]`;

/** Renovate looks for its file at the top of the repository. If there is one already, ours is a preset for it to extend. */
export function renovateFiles(root: string, prefix: string, { paths }: Settings): { files: NewFiles; steps: string[] } {
  const top = prefix.replace(/[^/]+/g, '..');
  const description = `${DESCRIPTION} Fleet: ./${prefix}`;
  const text = `${JSON.stringify({ description, ...configFor(prefix, paths) }, undefined, 2)}\n`;
  const found = CONFIG_FILES.find((name) => lstatSync(join(root, top, name), { throwIfNoEntry: false }));
  const isTaken = found !== undefined && !holdsText(join(root, top, found), JSON.stringify(description));
  const preset = `${OWN_FOLDER}/renovate`;
  const step = isTaken
    ? `In ${found}, add "local>OWNER/REPOSITORY//${prefix}${preset}" to the end of extends.`
    : 'Turn Renovate on for the repository.';
  return { files: new Map([[isTaken ? `${preset}.json` : top + (found ?? 'renovate.json'), text]]), steps: [step] };
}

function configFor(prefix: string, paths: Settings['paths']): JsonObject {
  const yamlIn = (folder: string, name = '.+'): string =>
    `^${(prefix + folder).replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}/${name}\\.ya?ml$`;
  const [templates, both] = [[yamlIn(paths.templates)], [yamlIn(paths.templates), yamlIn(paths.policies)]];
  const query = (description: string, jsonata: string, more: JsonObject = {}): JsonObject => ({
    ...{ description, customType: 'jsonata', fileFormat: 'yaml', fileMatch: both },
    matchStrings: [jsonata.replace(/\s+/g, ' ')],
    ...more,
  });
  const images = { datasourceTemplate: 'docker', versioningTemplate: 'docker' };
  const written = [paths.rendered, paths.status, VENDOR_FOLDER, OWN_FOLDER].map((folder) => `${prefix}${folder}/**`);
  return {
    ignorePaths: ['**/node_modules/**', ...written],
    kubernetes: { fileMatch: templates },
    flux: { fileMatch: templates },
    'helm-values': { fileMatch: [yamlIn(paths.templates, '.*values.*')] },
    customManagers: [
      query("A Workload's remote chart", CHARTS, { versioningTemplate: 'helm' }),
      query('The image trait', IMAGE_TRAITS, images),
      query("Images in a chart's values", IMAGE_VALUES, images),
      {
        description: 'Images in one-line maps',
        customType: 'regex',
        fileMatch: both,
        matchStrings: [FLOW_IMAGES],
        ...images,
      },
    ],
    packageRules: [
      {
        description: 'A build checks each apiVersion against its clusters.',
        matchDatasources: ['kubernetes-api'],
        enabled: false,
      },
      {
        matchFileNames: [`${prefix}${paths.templates}/**`],
        prBodyNotes: [
          'If this changes a chart or a remote base, run `fanfold vendor` on this branch and commit the result.',
        ],
      },
    ],
  };
}
