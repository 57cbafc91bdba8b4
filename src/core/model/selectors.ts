import { getOrCreate, unique } from '../collections.js';
import type { Diagnostics, FleetPart } from '../diagnostics.js';
import { compileGlob, isGlob } from '../glob.js';
import { isList, type JsonObject, own, type Path, type StringMap } from '../json.js';
import { compileLabelSelector, describeRequirement, type LabelRequirement, requirementsOf } from '../kube/labels.js';
import { at, type Origin } from '../origin.js';
import { type Shape, shape, type TypeOf } from '../shape.js';
import { listSome, nearest, suggest } from '../words.js';
import { compileExpression } from './expressions/expression.js';
import { distinctReads } from './expressions/reads.js';
import { alternativesOf, checkLabelSelector, labelSelectorFields } from './label-selectors.js';

const oneSelector = shape.object('Picks those for which every given part holds; {} picks all.', {
  names: shape.strings('Names, of which one must match; * and ? are wildcards.'),
  ...labelSelectorFields,
  where: shape.string('A CEL expression that must be true, written without ${{ }}.'),
});

type Alternative = TypeOf<typeof oneSelector>;
export type SelectorSpec = Alternative | readonly Alternative[];
export type SelectorSubject = 'cluster' | 'workload' | 'location';

export interface Candidate {
  readonly name: string;
  readonly labels: StringMap;
  /** What `where` sees, in the variable named after the subject. */
  readonly facts: JsonObject;
}

export interface Selector {
  matches(candidate: Candidate): boolean;
  /** Every label that it reads by name. A `where` that reads them all shows in `reads`, as `[subject, 'labels']`. */
  readonly labelKeys: readonly string[];
  /** What its `where` may read. */
  readonly reads: readonly Path[];
  /** A short form, for messages. */
  readonly text: string;
  /** It states no condition, as `{}` does. */
  readonly isUnconditional: boolean;
}

type Test = (candidate: Candidate) => boolean;
type Condition = Pick<Selector, 'matches' | 'reads'>;

const partOf: Record<SelectorSubject, FleetPart> = { cluster: 'clusters', location: 'clusters', workload: 'workloads' };
const knownNames = new WeakMap<readonly Candidate[], ReadonlyMap<string, number>>();

export function selectorShape(description: string): Shape<SelectorSpec> {
  return shape.oneOrList(description, oneSelector);
}

/** An absent selector matches everything, and a list matches what any of its entries does. */
export function compileSelector(
  spec: SelectorSpec | undefined,
  subject: SelectorSubject,
  known: readonly Candidate[],
  origin: Origin,
  diagnostics: Diagnostics,
): Selector {
  const conditions = alternativesOf<Alternative>(spec ?? {}, origin).map(([alternative, written]): Condition => {
    checkNames(alternative.names ?? [], subject, known, at(written, 'names'), diagnostics);
    checkLabelSelector(alternative, written, diagnostics);
    const hasName = compileNames(alternative.names);
    const hasLabels = compileLabelSelector(alternative);
    const where = compileWhere(alternative.where, subject, at(written, 'where'), diagnostics);
    return { reads: where.reads, matches: (each) => hasName(each) && hasLabels(each.labels) && where.matches(each) };
  });
  const alternatives = listOf(spec);
  const reads = distinctReads(conditions.flatMap((condition) => condition.reads));
  return {
    matches: (candidate) => conditions.some((condition) => condition.matches(candidate)),
    labelKeys: unique([
      ...alternatives.flatMap(requirementsOf).map(({ key }) => key),
      ...reads.flatMap(([, field, key]) => (field === 'labels' && typeof key === 'string' ? [key] : [])),
    ]),
    reads,
    text: alternatives.map((each) => describe(each) || `every ${subject}`).join(' or ') || `no ${subject}`,
    isUnconditional: alternatives.length === 1 && alternatives.every((each) => !describe(each)),
  };
}

export function select<T extends Candidate>(
  spec: SelectorSpec | undefined,
  subject: SelectorSubject,
  candidates: readonly T[],
  origin: Origin,
  diagnostics: Diagnostics,
): T[] {
  const selector = compileSelector(spec, subject, candidates, origin, diagnostics);
  return (named(listOf(spec), candidates) ?? candidates).filter((candidate) => selector.matches(candidate));
}

/**
 * The candidates that the selector names, if it names them all without globs. Large fleets have many such selectors.
 */
function named<T extends Candidate>(alternatives: readonly Alternative[], candidates: readonly T[]): T[] | undefined {
  if (!alternatives.every(({ names }) => names?.some(isGlob) === false)) return undefined;
  const positions = positionsIn(candidates);
  return unique(alternatives.flatMap(({ names = [] }) => names.flatMap((name) => positions.get(name) ?? [])))
    .sort((a, b) => a - b)
    .flatMap((position) => candidates[position] ?? []);
}

function positionsIn(candidates: readonly Candidate[]): ReadonlyMap<string, number> {
  return getOrCreate(knownNames, candidates, () => new Map(candidates.map(({ name }, position) => [name, position])));
}

function listOf(spec: SelectorSpec = {}): readonly Alternative[] {
  return isList(spec) ? spec : [spec];
}

function compileNames(names: readonly string[] | undefined): Test {
  if (names === undefined) return () => true;
  const literals = new Set(names);
  const globs = names.filter(isGlob).map(compileGlob);
  return ({ name }) => literals.has(name) || globs.some((matches) => matches(name));
}

function checkNames(
  names: readonly string[],
  subject: SelectorSubject,
  known: readonly Candidate[],
  origin: Origin,
  diagnostics: Diagnostics,
): void {
  for (const [index, name] of names.entries()) {
    if (isGlob(name)) continue;
    const existing = positionsIn(known);
    if (existing.has(name)) continue;
    const remedy = suggest(name, existing.keys(), `Correct the name, or remove it if the ${subject} is gone.`);
    diagnostics.error(at(origin, index), `there is no ${subject} named "${name}"`, remedy, {
      absentFrom: partOf[subject],
      ...(subject === 'workload' && { absentName: name }),
    });
  }
}

function compileWhere(
  source: string | undefined,
  subject: SelectorSubject,
  origin: Origin,
  diagnostics: Diagnostics,
): Condition {
  if (source === undefined) return { reads: [], matches: () => true };
  const expression = compileExpression(source, [subject], origin, diagnostics);
  if (expression === undefined) return { reads: [], matches: () => false };
  const matches: Test = ({ name, facts }) => {
    const outcome = expression.evaluate({ [subject]: facts });
    if ('value' in outcome && typeof outcome.value === 'boolean') return outcome.value;
    const { problem, remedy } = 'problem' in outcome ? outcome : notACondition;
    if (subject === 'cluster') diagnostics.error(origin, problem, remedy, { cluster: name });
    else
      diagnostics.error(
        origin,
        `${problem} (for ${subject} ${name})`,
        remedy,
        subject === 'workload' ? { workload: name } : {},
      );
    return false;
  };
  return { reads: expression.reads, matches };
}

const notACondition = {
  problem: '"where" gives neither true nor false',
  remedy: 'Compare the value with something, as in == "true". Labels are always strings.',
};

function describe(alternative: Alternative): string {
  const { names, where } = alternative;
  return [
    ...(names === undefined ? [] : [`names [${names.length > 4 ? listSome(names) : names.join(', ')}]`]),
    ...requirementsOf(alternative).map(describeRequirement),
    ...(where === undefined ? [] : [`where ${where.trim().replace(/\s+/g, ' ')}`]),
  ].join(', ');
}

/** A remedy for a selector that matched nothing: it names the part that no candidate meets. */
export function emptySelectionHint(spec: SelectorSpec | undefined, candidates: readonly Candidate[]): string {
  if (candidates.length === 0) return 'There is nothing to select from yet.';
  const hints = listOf(spec).map((alternative) => hintFor(alternative, candidates));
  return unique(hints).join(' ') || 'An empty list selects nothing; write {} to select everything.';
}

function hintFor(alternative: Alternative, candidates: readonly Candidate[]): string {
  const { names, where } = alternative;
  if (names?.length === 0) return 'An empty "names" selects nothing; leave it out to accept every name.';
  const named = candidates.filter(compileNames(names));
  if (named.length === 0) {
    return `No name matches ${names?.join(' or ')}; there are ${listSome(candidates.map(({ name }) => name).sort(), 5)}.`;
  }
  for (const requirement of requirementsOf(alternative)) {
    const holds = compileLabelSelector({ matchExpressions: [requirement] });
    if (!candidates.some(({ labels }) => holds(labels))) return hintForLabel(requirement, candidates);
  }
  const hasLabels = compileLabelSelector(alternative);
  if (where !== undefined && named.some(({ labels }) => hasLabels(labels)))
    return 'Check "where": it is true for none.';
  return `None meets all of ${describe({ ...alternative, where: undefined })} at once; write a list of selectors to accept any of them.`;
}

function hintForLabel(requirement: LabelRequirement, candidates: readonly Candidate[]): string {
  const { key, operator, values = [] } = requirement;
  const inUse = unique(candidates.flatMap(({ labels }) => own(labels, key) ?? [])).sort();
  if (inUse.length === 0) {
    const guess = nearest(key, unique(candidates.flatMap(({ labels }) => Object.keys(labels))));
    return `${guess === undefined ? '' : `Did you mean the label ${guess}? `}None has the label ${key}.`;
  }
  if (operator !== 'In') return `None meets ${describeRequirement(requirement)}.`;
  const [guess] = values.flatMap((value) => nearest(value, inUse) ?? []);
  return guess === undefined
    ? `The label ${key} is only ever ${listSome(inUse, 8)}.`
    : `Did you mean ${key}: ${guess}?`;
}
