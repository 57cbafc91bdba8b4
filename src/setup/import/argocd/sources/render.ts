// The old side of the comparison. Nothing here looks at a draft.
import { Diagnostics, failure } from '../../../../core/diagnostics.js';
import { getIn, stringAt } from '../../../../core/json.js';
import type { KubeObject } from '../../../../core/kube/object.js';
import { bytesToText } from '../../../../core/kube/yaml/text.js';
import type { Chart } from '../../../../fleet/sources/helm/chart.js';
import { readLeniently } from '../../../../fleet/sources/lenient.js';
import { objectsIn } from '../../../../fleet/workloads/objects.js';
import type { Context } from '../context.js';
import { matcherOf } from '../globs.js';
import { runHelm } from './helm.js';
import { runKustomize } from './kustomize.js';
import { LEAVE, type Source } from './sources.js';

/** What Argo CD makes of a source. */
export interface Rendered extends Source {
  /** Each with the file that it comes from, or else its source's folder. */
  readonly objects: readonly { readonly object: KubeObject; readonly file: string }[];
  /** The checkout's files that were read. */
  readonly files: readonly string[];
  readonly chart?: Chart;
}

export async function render(source: Source, context: Context): Promise<Rendered> {
  const problems = new Diagnostics();
  if (source.type === 'directory') {
    const files = manifestFiles(source, context);
    const documents = files.flatMap((file) => readLeniently(context.checkout.read(file), file, problems));
    const objects = documents.flatMap((document) => objectsIn(document, false, problems));
    problems.stopOnErrors();
    return { ...source, files, objects: objects.map(({ object, origin }) => ({ object, file: origin.source.file })) };
  }
  const { output, ...read } = await (source.type === 'helm' ? runHelm : runKustomize)(source, context);
  const file = source.path === '.' ? source.application.origin.source.file : source.path;
  const objects = context.reader.read(output, () => file, problems);
  problems.stopOnErrors();
  return { ...source, ...read, objects: objects.map(({ object }) => ({ object, file })) };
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
