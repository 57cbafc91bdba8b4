import { posix } from 'node:path';
import { Diagnostics } from '../../core/diagnostics.js';
import { bytesToText } from '../../core/kube/yaml/text.js';
import { scan } from '../../core/model/expressions/scan.js';
import { asValuesFile, type WorkloadSpec } from '../../core/model/kinds/workload.js';
import { resolvePath } from '../../core/model/sources.js';
import { fileOrigin } from '../../core/origin.js';
import { documentFiles, readSource } from '../files.js';

const ANY = '\0';

/** A test for whether a path written in `folder` could name a file, for any values of its expressions. */
export function pathMatcher(folder: string, written: string, { orBelow = false } = {}): (file: string) => boolean {
  const outline = (scan(written) ?? [written]).map((piece) => (typeof piece === 'string' ? piece : ANY)).join('');
  const parts = resolvePath(folder, outline).split(ANY);
  const pattern = parts.map((part) => part.replace(/[^\w/]/g, '\\$&')).join('.*');
  const syntax = new RegExp(`^${pattern}${orBelow ? '(/|$)' : '$'}`);
  return (file) => syntax.test(file);
}

/** Warns of the manifests among `files` that a workload's chart or kustomizations will never read. */
export function warnOfUnread(
  files: readonly string[],
  { root, folder, spec }: { root: string; folder: string; spec: WorkloadSpec },
  diagnostics: Diagnostics,
): void {
  const { helm } = spec;
  const chart = helm?.repo === undefined ? (helm?.chart ?? '.') : undefined;
  // Any subfolder of a chart may be read by its templates.
  const isChartsOwn =
    chart === undefined || !helm
      ? () => false
      : resolvePath(folder, chart) === folder
        ? (file: string) => posix.dirname(file) !== folder
        : pathMatcher(folder, chart, { orBelow: true });
  const valuesFiles = (helm?.valuesFiles ?? []).map((entry) => pathMatcher(folder, asValuesFile(entry).path));
  // So may those of the charts that a kustomization inflates.
  const inflated = spec.kustomize
    ? files.filter((file) => file.endsWith('/Chart.yaml')).map((path) => posix.dirname(path))
    : [];
  const ignored = new Diagnostics();
  const texts = new Map(
    [...documentFiles(files, ignored), ...files.filter((file) => file.endsWith('/Kustomization'))]
      .filter((file) => !isChartsOwn(file) && !valuesFiles.some((names) => names(file)))
      .filter((file) => !inflated.some((each) => each !== folder && file.startsWith(`${each}/`)))
      .map((file) => [file, bytesToText(readSource(root, file, ignored) ?? Buffer.alloc(0))]),
  );
  for (const [file, text] of texts) {
    const name = posix.basename(file);
    const isManifest = ['apiVersion', 'kind'].every((key) => new RegExp(`^(${key}|\\{?\\s*"${key}"):`, 'm').test(text));
    if (!isManifest || /^kustomization/i.test(name)) continue;
    if (spec.kustomize && [...texts].some(([other, each]) => other !== file && each.includes(name))) continue;
    const remedy = `List it under the Workload's files, or ${spec.kustomize ? 'in a kustomization' : "move it into the chart's templates"}.`;
    const reader = spec.kustomize ? 'is built by Kustomize' : 'is a Helm chart';
    diagnostics.warning(fileOrigin(file), `this manifest is not read, because its workload ${reader}`, remedy);
  }
}
