import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { build, FanfoldError } from '../../src/index.js';
import { cluster, placement, workload, yaml } from './fleets.js';
import { makeFolder } from './folders.js';
import { findTool } from './tools.js';

/** The files of a chart in `folder`, whose ConfigMap shows its version, its release and its values. */
export function chartFiles(folder, { name = 'app', version = '1.0.0', values = {}, files = {}, ...chart } = {}) {
  const own = {
    'Chart.yaml': yaml({ apiVersion: 'v2', name, version, ...chart }),
    'values.yaml': yaml(values),
    'templates/info.yaml': `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  version: {{ quote .Chart.Version }}
  release: {{ .Release.Namespace }}/{{ .Release.Name }}
  values: {{ toJson .Values | quote }}
`,
    ...files,
  };
  return Object.fromEntries(Object.entries(own).map(([path, text]) => [`${folder}/${path}`, text]));
}

/** A fleet that puts the workload `app` on the clusters dev and prod. */
export function appFleet(spec, files = {}) {
  return makeFolder({
    'clusters/all.yaml': yaml(cluster('dev', { env: 'dev' }), cluster('prod', { env: 'prod' })),
    'policies/everywhere.yaml': yaml(placement('everywhere')),
    ...(spec && { 'templates/app/workload.yaml': yaml(workload('app', spec)) }),
    ...files,
  });
}

export const documentsIn = (text) => parseAllDocuments(text, { version: '1.1' }).map((each) => each.toJS());

/** The rendered objects of `app`, by name. */
export function rendered(root, clusterName = 'prod') {
  const objects = documentsIn(readFileSync(join(root, 'rendered', clusterName, 'app/manifests.yaml'), 'utf8'));
  return Object.fromEntries(objects.map((object) => [object.metadata.name, object]));
}

const asText = ({ file, line, message, remedy }) => `${file}:${line}: ${message}\n${remedy}`;

/** Builds, and gives the warnings as text. */
/** Leaves out the warning that an object has no namespace, as the small charts and overlays of these tests name none. */
export async function warningsOf(root) {
  return (await build({ root })).diagnostics.map(asText).filter((text) => !text.includes('names no namespace'));
}

/** Runs a command that must fail, and gives the errors as text. */
export async function errorsOf(root, command = build) {
  const error = await command({ root }).then(
    () => new Error('it did not fail'),
    (thrown) => thrown,
  );
  if (!(error instanceof FanfoldError)) throw error;
  return error.diagnostics.filter(({ severity }) => severity === 'error').map(asText);
}

/** Leaves only these programs on PATH for the rest of the test, as `name: tool`. */
export function onlyOnPath(programs) {
  const folder = makeFolder();
  for (const [name, tool] of Object.entries(programs)) symlinkSync(findTool(tool), join(folder, name));
  vi.stubEnv('PATH', folder);
}

/** Puts a shell script first on PATH for the rest of the test. */
export function script(name, text) {
  const folder = makeFolder({ [name]: `#!/bin/sh\n${text}\n` });
  chmodSync(join(folder, name), 0o755);
  vi.stubEnv('PATH', `${folder}${delimiter}${process.env.PATH}`);
}

/** Has `name` start the real `tool`, and gives a function that lists the commands that it has been given. */
export function watch(name, tool = name) {
  const log = join(makeFolder(), 'log');
  script(name, `echo "$1" >> '${log}'\nexec '${findTool(tool)}' "$@"`);
  return () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []);
}
