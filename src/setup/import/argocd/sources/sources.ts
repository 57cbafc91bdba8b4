import { failure } from '../../../../core/diagnostics.js';
import {
  canonicalJson,
  getIn,
  isObject,
  type JsonObject,
  listAt,
  objectAt,
  own,
  stringAt,
} from '../../../../core/json.js';
import type { RemoteChart } from '../../../../core/model/sources.js';
import { KUSTOMIZATION_NAMES, valuesAt } from '../../../../fleet/sources/kustomize/kustomization.js';
import { GIVE_CLUSTERS, UNKNOWN_SERVER } from '../clusters.js';
import { type Context, mergePatch, parseYaml, pathFrom } from '../context.js';
import { matcherOf } from '../globs.js';
import type { Application } from '../model.js';
import { fill } from '../placeholders.js';

/** One source of an Application that gives objects. */
export interface Source {
  readonly application: Application;
  readonly type: 'helm' | 'kustomize' | 'directory';
  /** Its folder, from the top of the checkout. It is `.` for a remote chart. */
  readonly path: string;
  readonly spec: JsonObject;
  /** The same, with placeholders. */
  readonly general: JsonObject;
}

/** A file that a chart's settings name. */
export interface NamedFile {
  /** From the top of the checkout, or of the remote chart. */
  readonly path: string;
  readonly isInChart: boolean;
}

const TYPES = ['helm', 'kustomize', 'directory'] as const;
const TEXTS = [
  'repoURL',
  'targetRevision',
  'path',
  'chart',
  'helm.values',
  'helm.valueFiles.*',
  'helm.parameters.*.value',
];
const UNFILLED = /\{\{ *metadata\.(?:labels|annotations)\.[^}]*\}\}|<no value>/;
export const LEAVE = 'Commit the manifests that it makes, or leave it to Argo CD.';

export async function sourcesOf(application: Application, context: Context): Promise<Source[]> {
  const { origin } = application;
  const [written, general] = [listedIn(application.object), listedIn(application.general)];
  if (written.length === 0) throw failure('it has no source', 'Give it source or sources.', origin);
  expectFilled(application, written);
  const odd = TEXTS.find((field) =>
    valuesAt(written, ['*', ...field.split('.')]).some(({ value }) => typeof value !== 'string'),
  );
  if (odd)
    throw failure(`its source's ${odd} is not a string, so Argo CD would refuse it`, 'Put it in quotes.', origin);
  const sources: Source[] = [];
  for (const [index, spec] of written.entries()) {
    const [url = '', revision = '', folder = ''] = ['repoURL', 'targetRevision', 'path'].map((key) =>
      stringAt(spec, key),
    );
    const source = { application, path: pathFrom('.', folder), spec, general: general[index] ?? spec };
    if (spec.plugin) throw failure('it is made by a plugin', LEAVE, origin);
    if (remoteChartOf(spec)) sources.push({ ...source, path: '.', type: 'helm' });
    else {
      await context.expectHere(url, revision, source.path, origin);
      if (folder !== '' || spec.ref === undefined) sources.push(localSource(source, context));
    }
  }
  return sources;
}

function listedIn(application: JsonObject): JsonObject[] {
  const several = listAt(application, 'spec', 'sources');
  return (several.length > 0 ? several : [getIn(application, ['spec', 'source'])]).filter(isObject);
}

/** A gap in what is known of a cluster would give both sides of the comparison the same wrong text. */
function expectFilled({ object, cluster, origin, parent }: Application, sources: readonly JsonObject[]): void {
  const needed = sources.map(({ helm, ...rest }) =>
    isObject(helm) && helm.ignoreMissingValueFiles === true ? [rest, { ...helm, valueFiles: [] }] : [rest, helm ?? {}],
  );
  const text = canonicalJson([
    needed,
    ...[['destination', 'namespace'], ['project']].map((path) => stringAt(object, 'spec', ...path) ?? ''),
  ]);
  if (text.includes(UNKNOWN_SERVER))
    throw failure(`it reads the address of cluster ${cluster.name}, which is not known`, GIVE_CLUSTERS, origin);
  const gap = parent?.kind === 'ApplicationSet' ? UNFILLED.exec(text)?.[0] : undefined;
  if (gap === undefined) return;
  const cause = `its template reads ${gap.startsWith('{') ? gap : 'a parameter'}, which has no value on cluster ${cluster.name}`;
  const remedy = 'Add it to the file that --clusters names. One that looks like a credential is never read.';
  throw failure(cause, remedy, origin);
}

function localSource(source: Omit<Source, 'type'>, { checkout }: Context): Source {
  const { path, application } = source;
  const { origin, name } = application;
  if (checkout.typeOf(path) !== 'folder')
    throw failure(`its path, ${path}, is no folder of this repository`, 'Create it, or correct the path.', origin);
  const has = (file: string): boolean => checkout.typeOf(pathFrom(path, file)) === 'file';
  // Argo CD Image Updater writes such files.
  const overrides = ['.argocd-source.yaml', `.argocd-source-${name}.yaml`].filter(has).map((file): JsonObject => {
    const value = parseYaml(checkout.read(pathFrom(path, file)), pathFrom(path, file), origin);
    return Object.fromEntries(TYPES.filter((key) => objectAt(value, key)).map((key) => [key, objectAt(value, key)]));
  });
  const overridden = (spec: JsonObject): JsonObject => overrides.reduce(mergePatch, spec);
  const spec = overridden(source.spec);
  // Argo CD drops settings that say nothing, before it looks at them.
  const isSet = (key: string): boolean => /true|:"[^"]|\d|\["/.test(canonicalJson(spec[key]));
  const [chosen, second] = TYPES.filter(isSet);
  if (second) throw failure(`its source has settings for both ${chosen} and ${second}`, 'Remove one.', origin);
  const found = KUSTOMIZATION_NAMES.some(has) ? 'kustomize' : has('Chart.yaml') ? 'helm' : 'directory';
  return { ...source, spec, general: overridden(source.general), type: chosen ?? found };
}

export function remoteChartOf(spec: JsonObject): RemoteChart | undefined {
  const [url = '', name, written] = ['repoURL', 'chart', 'targetRevision'].map((key) => stringAt(spec, key));
  const [, registry, last = ''] = /^(oci:\/\/.+)\/([^/]+)$/.exec(url) ?? [];
  const version = written || '*';
  if (registry !== undefined && (!name || name === last)) return { repo: registry, name: last, version };
  return name ? { repo: url.includes('://') ? url : `oci://${url}`, name, version } : undefined;
}

/** Where a values file is. `written` may hold placeholders, and the path then does too. */
export function locateFile(written: string, source: Source, folder = source.path): NamedFile {
  const { object, origin, cluster } = source.application;
  const [, ref, rest = written] = /^\$(?!ARGOCD_)([\w-]+)\/(.*)/.exec(written) ?? [];
  const text = withEnvironment(rest, source);
  const scheme = /^[\w+-]+:\/\//.exec(fill(text, cluster))?.[0];
  if (scheme) {
    const remedy = 'Put the file in the repository. For a secret, give the chart the name of an existing Secret.';
    throw failure(`its values come from an address that starts with ${scheme}`, remedy, origin);
  }
  if (ref === undefined) return { path: pathFrom(folder, text), isInChart: remoteChartOf(source.spec) !== undefined };
  if (listedIn(object).some((each) => each.ref === ref)) return { path: pathFrom('.', text), isInChart: false };
  throw failure(`no source has ref: ${ref}`, 'Add that source, or correct the path.', origin);
}

/** The files that a values file's name stands for, if it is a pattern. */
export function filesMatching(pattern: string, paths: readonly string[]): string[] | undefined {
  if (!/[*?[]/.test(pattern)) return undefined;
  return paths.filter(matcherOf(pattern.replaceAll('**/', '*'), { crossesFolders: pattern.includes('**') }));
}

/** Fills in the variables of Argo CD's build environment. The result may hold placeholders. */
export function withEnvironment(text: string, { application, spec }: Source): string {
  const variables = {
    $: '$',
    ARGOCD_APP_NAME: stringAt(application.general, 'metadata', 'name'),
    ARGOCD_APP_NAMESPACE: stringAt(application.general, 'spec', 'destination', 'namespace'),
    ARGOCD_APP_PROJECT_NAME: stringAt(application.object, 'spec', 'project'),
    ARGOCD_APP_SOURCE_REPO_URL: stringAt(spec, 'repoURL'),
    ARGOCD_APP_SOURCE_PATH: stringAt(spec, 'path'),
    ARGOCD_APP_SOURCE_TARGET_REVISION: stringAt(spec, 'targetRevision'),
  };
  return text.replace(/\$(?:\{(\w+)\}|([$\d*#@!?-]|\w+))/g, (_all, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? '';
    if (!name.startsWith('ARGOCD_APP_REVISION')) return own(variables, name) ?? '';
    const remedy = 'Write a fixed value: a fleet gives the same output at every commit.';
    throw failure(`it reads $${name}`, remedy, application.origin);
  });
}
