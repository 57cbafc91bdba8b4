import type { Diagnostics } from '../../../core/diagnostics.js';
import { equal, formatPath, isObject, type Path } from '../../../core/json.js';
import { isLabelKey, isLabelValue } from '../../../core/kube/labels.js';
import { describeObject, groupKindOf, groupOf, type KubeObject } from '../../../core/kube/object.js';
import type { Catalogue, SchemaProblem } from '../../../core/kube/schemas/catalogue.js';
import { UNKNOWN_FIELD } from '../../../core/kube/schemas/problem.js';
import { variablesIn } from '../../../core/kube/substitute.js';
import type { Serialiser } from '../../../core/kube/yaml/write.js';
import type { Settings } from '../../../core/model/settings.js';
import type { Cast } from '../../../core/moulds.js';
import { isNamespaceName } from '../../namespaces.js';
import { leftUnfilled } from '../../sync/variables.js';
import { type ObjectState, originOfField } from './object-state.js';

export interface Inspection {
  readonly catalogue: Catalogue;
  readonly validation: Settings['validation'];
  readonly serialiser: Serialiser;
  /** Flux is still to fill variables, so the value of a field that holds one cannot be judged. */
  readonly isFilledLater?: boolean;
  /** Called for each object whose kind has no schema. */
  onUnknownKind(state: ObjectState): void;
}

/**
 * Validates a rendered object, and reports each problem at the line that set the field. It returns, unreported, the
 * problems whose severity depends on what is already published.
 */
export function inspect(
  state: ObjectState,
  cast: Cast | undefined,
  inspection: Inspection,
  diagnostics: Diagnostics,
): SchemaProblem[] {
  const { catalogue, validation, serialiser, isFilledLater } = inspection;
  const { object } = state;
  const report = (severity: 'error' | 'warning', { path, message, remedy }: SchemaProblem): void =>
    diagnostics[severity](originOfField(state, path), `${describeObject(object)}: ${message}`, remedy, {
      groupKind: groupKindOf(object),
    });

  const json = serialiser.json(object, cast);
  const fatal = undeliverable(object, serialiser);
  for (const problem of fatal) report('error', problem);
  const recent: SchemaProblem[] = [];
  if (validation === 'off') return recent;

  const { known, problems } = catalogue.validate(object, cast);
  if (!known) inspection.onUnknownKind(state);
  // Each field is reported at most once.
  const reported = [...fatal];
  const unfilled = json.includes('${') ? variablesIn(object) : [];
  if (!isFilledLater) for (const problem of leftUnfilled(object, unfilled, problems)) report('warning', problem);
  for (const problem of [...problems, ...badNames(object), ...(known ? [] : badLabels(object))]) {
    if (reported.some(({ path }) => path.length > 0 && equal(path, problem.path))) continue;
    const use = isFilledLater && unfilled.find(({ path }) => equal(path, problem.path));
    if (use && (use.isKey || !problem.message.endsWith(UNKNOWN_FIELD))) continue;
    if (validation === 'warn' || problem.isWarning) report('warning', problem);
    else if (problem.isRecent) recent.push(problem);
    else report('error', problem);
    if (problem.path[0] === 'metadata') reported.push(problem);
  }
  return recent;
}

const LOCAL_CONFIG = 'config.kubernetes.io/local-config';

/** Problems that make kubectl or kustomize change or drop the object. They are errors even with validation off. */
function undeliverable(object: KubeObject, serialiser: Serialiser): SchemaProblem[] {
  const problems: SchemaProblem[] = [];
  const add = (path: Path, cause: string, remedy: string): void =>
    void problems.push({ path, message: `${formatPath(path)} ${cause}`, remedy });
  const { metadata } = object;
  if (typeof (metadata.namespace ?? '') !== 'string')
    add(['metadata', 'namespace'], 'must be a string', 'Put it in quotes.');
  for (const field of ['labels', 'annotations'] as const) {
    const map = metadata[field] ?? {};
    if (!isObject(map)) add(['metadata', field], 'must be a map', 'Write it as key: value pairs.');
    else
      for (const key in map) {
        const value: unknown = map[key];
        if (typeof value === 'string') continue;
        const remedy =
          value === null ? `Give it a value, or drop it with the ${field} trait's unset.` : 'Put the value in quotes.';
        add(['metadata', field, key], 'must be a string', remedy);
      }
  }
  if ((metadata.annotations?.[LOCAL_CONFIG] ?? 'false') !== 'false') {
    add(
      ['metadata', 'annotations', LOCAL_CONFIG],
      'makes kustomize drop the object',
      'Remove the annotation, or the object.',
    );
  }
  const unwritable = serialiser.unwritable(object);
  if (unwritable)
    add(unwritable.path, `cannot be written safely: ${unwritable.reason}`, 'Remove it, or hold the value in base64.');
  return problems;
}

/** In these API groups a name may be any path segment, such as `system:reader` or `v1.`. */
const FREELY_NAMED = ['rbac.authorization.k8s.io', 'certificates.k8s.io', 'apiregistration.k8s.io'];

function badNames({ apiVersion, kind, metadata: { name, namespace } }: KubeObject): SchemaProblem[] {
  const problems: SchemaProblem[] = [];
  const isFree = FREELY_NAMED.includes(groupOf(apiVersion)) || kind === 'IPAddress';
  if (isFree ? /[/%]|^\.\.?$/.test(name) : !/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(name)) {
    problems.push(
      invalid(['metadata', 'name'], isFree ? 'no "/" or "%"' : 'at most 253 lower-case letters, digits, "-" and "."'),
    );
  }
  if (namespace && !isNamespaceName(namespace)) {
    problems.push(invalid(['metadata', 'namespace'], 'at most 63 lower-case letters, digits and "-"'));
  }
  return problems;
}

function badLabels({ metadata: { labels } }: KubeObject): SchemaProblem[] {
  return Object.entries(isObject(labels) ? labels : {})
    .filter(([key, value]) => !isLabelKey(key) || !isLabelValue(String(value)))
    .map(([key]) => invalid(['metadata', 'labels', key], 'at most 63 letters, digits, "-", "_" and "."'));
}

function invalid(path: Path, rule: string): SchemaProblem {
  return {
    path,
    message: `${formatPath(path)} is not valid`,
    remedy: `Use ${rule}, with a letter or digit at each end.`,
  };
}
