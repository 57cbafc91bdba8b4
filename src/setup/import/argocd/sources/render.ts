// The old side of the comparison. Nothing here looks at a draft.

import { Diagnostics, failure } from '../../../../core/diagnostics.js';
import { canonicalJson, getIn, objectAt, stringAt } from '../../../../core/json.js';
import type { KubeObject } from '../../../../core/kube/object.js';
import { bytesToText } from '../../../../core/kube/yaml/text.js';
import { fileOrigin } from '../../../../core/origin.js';
import type { Chart } from '../../../../fleet/sources/helm/chart.js';
import { readLeniently } from '../../../../fleet/sources/lenient.js';
import type { Printed } from '../../../../fleet/sources/output.js';
import { objectsIn } from '../../../../fleet/workloads/objects.js';
import { type Context, pathFrom } from '../context.js';
import { matcherOf } from '../globs.js';
import { runHelm } from './helm.js';
import { runKustomize } from './kustomize.js';
import { LEAVE, remoteChartOf, type Source } from './sources.js';

/** What Argo CD makes of a source. */
export interface Rendered extends Source {
  /** Each with the file that it comes from, or else its source's folder. */
  readonly objects: readonly { readonly object: KubeObject; readonly file: string }[];
  /** The checkout's files that were read. */
  readonly files: readonly string[];
  readonly chart?: Chart;
  /** The charts of a kustomization's `helmCharts`. */
  readonly inflated?: readonly Chart[];
  /** Those of the files that had to be edited. */
  readonly written?: ReadonlyMap<string, string>;
}

export async function render(source: Source, context: Context): Promise<Rendered> {
  const problems = new Diagnostics();
  if (source.type === 'directory') {
    const files = manifestFiles(source, context);
    const written = new Map(files.flatMap((file) => withNamedHooks(file, context)));
    const documents = files.flatMap((file) =>
      readLeniently(written.get(file) ?? context.checkout.read(file), file, problems),
    );
    const objects = documents.flatMap((document) => objectsIn(document, false, problems));
    problems.stopOnErrors();
    return {
      ...source,
      files,
      written,
      objects: objects.map(({ object, origin }) => ({ object, file: origin.source.file })),
    };
  }
  const { output, ...read } = await (source.type === 'helm' ? runHelm : runKustomize)(source, context);
  const objects = context.reader.read(context.reader.split(output), (document) => fileOf(document, source), problems);
  problems.stopOnErrors();
  return { ...source, ...read, objects: objects.map(({ object, origin }) => ({ object, file: origin.source.file })) };
}

/** The nearest thing to the file that a program made a document from. */
function fileOf({ source }: Printed, { type, path, spec, application }: Source): string {
  if (remoteChartOf(spec)) return application.origin.source.file;
  const template = source?.startsWith('templates/') ? source : undefined;
  return pathFrom(path, type === 'helm' ? (template ?? 'Chart.yaml') : 'kustomization.yaml');
}

/** Every object of a fleet needs a name. A hook that has one still runs at each sync, since Argo CD replaces it. */
function withNamedHooks(file: string, { checkout }: Context): [file: string, text: string][] {
  const text = bytesToText(checkout.read(file));
  const named = text.split(/(?=^---)/m).map((document) => {
    const [value] = document.includes('generateName') ? readLeniently(document, file, new Diagnostics()) : [];
    const metadata = objectAt(value?.value, 'metadata');
    if (metadata?.name !== undefined || !/\/hook"/.test(canonicalJson(metadata?.annotations))) return document;
    return document.replace(/^( +)generateName:( *["']?[\w.-]*?)[.-]*(["']?(?:\s|$))/m, '$1name:$2$3');
  });
  if (named.join('') === text) return [];
  const remedy = "Nothing more is needed. Argo CD now deletes the hook's last run before it starts the next.";
  checkout.diagnostics.warning(fileOrigin(file), "a hook's generateName becomes its name in the fleet", remedy);
  return [[file, named.join('')]];
}

/** The files that Argo CD takes for manifests. */
export function manifestFiles({ path, spec, application }: Source, { checkout }: Context): string[] {
  const matcher = (key: string, otherwise: string): ((name: string) => boolean) =>
    matcherOf(stringAt(spec, 'directory', key) || otherwise, { crossesFolders: true });
  const [isIncluded, isExcluded] = [matcher('include', '*'), matcher('exclude', '')];
  const isDeep = getIn(spec, ['directory', 'recurse']) === true;
  const prefix = path === '.' ? '' : `${path}/`;
  return checkout.paths.filter((file) => {
    const name = file.slice(prefix.length);
    if (!file.startsWith(prefix) || !/\.(ya?ml|json|jsonnet)$/.test(name) || (!isDeep && name.includes('/')))
      return false;
    if (!isIncluded(name) || isExcluded(name) || checkout.typeOf(file) !== 'file') return false;
    if (name.endsWith('.jsonnet')) throw failure(`${file} is Jsonnet`, LEAVE, application.origin);
    const text = bytesToText(checkout.read(file));
    const looksLikeOne = [/apiVersion"?\s*:/, /kind"?\s*:/, /metadata"?\s*:/].every((key) => key.test(text));
    return looksLikeOne && !text.includes('+argocd:skip-file-rendering');
  });
}
