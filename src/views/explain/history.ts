import { type ObjectState, statesOf } from '../../compile/render/engine/object-state.js';
import type { Trace } from '../../compile/render/render.js';
import type { CompiledStep } from '../../compile/render/step.js';
import { unique } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import { parseFieldPath } from '../../core/field-path.js';
import {
  canonicalJson,
  equal,
  formatPath,
  getIn,
  isList,
  isObject,
  type Json,
  keysOf,
  type Path,
} from '../../core/json.js';
import { describeObject, type KubeObject } from '../../core/kube/object.js';
import { at, type Origin, type Position, positionOf } from '../../core/origin.js';
import { listSome, suggest } from '../../core/words.js';
import { columns } from '../formats/columns.js';
import { HIDDEN, withoutSecrets } from '../secrets.js';
import type { SecretRedactor } from './secret-redactor.js';
import { fileLine, type Section } from './section.js';

/** Every value that one field had; or, without a field, every step that changed the object. */
export interface ObjectHistory {
  readonly object: string;
  readonly field?: string;
  readonly events: readonly HistoryEvent[];
}

interface HistoryEvent extends Position {
  /** Missing for the source. */
  readonly trait?: string;
  readonly policy?: string;
  /** Missing when the field is not there. */
  readonly value?: Json;
  /** Without a field: the fields that the step changed. */
  readonly fields?: readonly string[];
}

export function historyOf(
  trace: Trace,
  object: string,
  field: string | undefined,
  redactor: SecretRedactor,
): ObjectHistory {
  const last = findObject(trace, object);
  const [states, name] = [statesOf(last), describeObject(last.object)];
  if (field === undefined) return { object: name, events: stepsOf(states) };
  const path = parseFieldPath(field.replace(/^\$?\./, ''));
  if (path === undefined) {
    const remedy = "Write one such as spec.replicas, spec.containers[name=web].image or metadata.labels['a.b/c'].";
    throw failure(`"${field}" is not a field path`, remedy);
  }
  return { object: name, field, events: valuesOf(states, path, redactor) };
}

export function historySection({ object, field, events }: ObjectHistory): Section {
  const rows = events.map((event) => {
    const { trait, policy, value, fields } = event;
    const what = fields ? listSome(fields) : value === undefined ? '(not set)' : canonicalJson(value);
    return [fileLine(event), trait === undefined ? 'source' : `${trait}${policy ? ` of policy ${policy}` : ''}`, what];
  });
  return { heading: `${field === undefined ? 'Changes to' : `${field} of`} ${object}, in order`, lines: columns(rows) };
}

/** Finds `Kind/name` or `Kind/namespace/name` by its final name, or else by a name that it had before a trait. */
function findObject({ objects }: Trace, wanted: string): ObjectState {
  const isNamed = ({ object }: ObjectState): boolean =>
    namesOf(object).some((name) => name.toLowerCase() === wanted.toLowerCase());
  const matches = objects.some(isNamed)
    ? objects.filter(isNamed)
    : objects.filter((last) => statesOf(last).some(isNamed));
  const finalNames = (among: readonly ObjectState[], which: number): string[] =>
    among.flatMap(({ object }) => namesOf(object).at(which) ?? []);
  const [found, twin] = matches;
  if (twin) throw failure(`several objects are named ${wanted}`, `Say which: ${listSome(finalNames(matches, -1), 8)}.`);
  if (found) return found;
  const known = finalNames(objects, 0);
  throw failure(
    `the workload has no object ${wanted} on this cluster`,
    suggest(wanted, known, `It has ${listSome(known, 8)}.`),
  );
}

function namesOf({ kind, metadata: { name, namespace } }: KubeObject): string[] {
  return [`${kind}/${name}`, ...(namespace ? [`${kind}/${namespace}/${name}`] : [])];
}

function valuesOf(states: readonly ObjectState[], path: Path, redactor: SecretRedactor): HistoryEvent[] {
  const located = states.map((state) => {
    const exact = resolve(path, state.object);
    return { state, exact, value: getIn(state.object, exact) };
  });
  return located
    .filter(({ value }, index) => index === 0 || !equal(value, located[index - 1]?.value))
    .map(({ state, exact, value }) => ({
      ...eventOf(state, state.step ? originInProperties(state.step, value) : at(state.lineage.origin, ...exact)),
      ...(value !== undefined && {
        value: redactor.scrub(getIn(withoutSecrets(state.object), exact) ?? (value === null ? null : HIDDEN)),
      }),
    }));
}

function stepsOf(states: readonly ObjectState[]): HistoryEvent[] {
  return states.flatMap((state, index) => {
    const before = states[index - 1];
    const fields = before ? changedPaths(before.object, state.object, []).map(formatPath) : [];
    return before && fields.length === 0
      ? []
      : { ...eventOf(state, state.step?.use.origin ?? state.lineage.origin), fields };
  });
}

function eventOf({ step }: ObjectState, origin: Origin): HistoryEvent {
  return {
    ...positionOf(origin),
    ...(step && { trait: step.use.trait.type }),
    ...(step?.use.policy && { policy: step.use.policy.name }),
  };
}

/** Replaces each `[name=web]` with the index of the matching item in this object. */
function resolve(path: Path, object: KubeObject): Path {
  return path.reduce<Path>((exact, step) => {
    const list = getIn(object, exact);
    const [, key, text] = /^([^=]+)=(.*)$/s.exec(`${step}`) ?? [];
    if (!isList(list) || key === undefined) return [...exact, step];
    const index = list.findIndex((entry) => [text, Number(text)].includes(getIn(entry, [key]) as string));
    return [...exact, index < 0 ? list.length : index];
  }, []);
}

/** The origin of the trait's property that holds the value, if exactly one does; otherwise that of the trait. */
function originInProperties({ use: { origin }, properties }: CompiledStep, value: Json | undefined): Origin {
  const holding = (node: Json | undefined, path: Path): Path[] =>
    equal(node, value) ? [path] : keysOf(node).flatMap((key) => holding(getIn(node, [key]), [...path, key]));
  const [only, another] = holding(properties, []);
  return only && !another ? at(origin, 'properties', ...only) : origin;
}

function changedPaths(before: Json | undefined, after: Json | undefined, path: Path): Path[] {
  if (equal(before, after)) return [];
  if (!(isObject(before) && isObject(after)) && !(isList(before) && isList(after))) return [path];
  return unique([...keysOf(before), ...keysOf(after)]).flatMap((key) =>
    changedPaths(getIn(before, [key]), getIn(after, [key]), [...path, key]),
  );
}
