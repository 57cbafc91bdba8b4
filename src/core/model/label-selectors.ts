import type { Diagnostics } from '../diagnostics.js';
import { isList, type Json } from '../json.js';
import { isLabelKey, isLabelValue, type LabelRequirement, type LabelSelector, labelOperators } from '../kube/labels.js';
import { at, type Origin } from '../origin.js';
import { shape } from '../shape.js';
import { suggest } from '../words.js';

export const labelSelectorFields = {
  matchLabels: shape.stringMap('Labels that must all have these values.'),
  matchExpressions: shape.list(
    'Requirements on labels that must all hold.',
    shape.object(
      'A requirement on one label.',
      {
        key: shape.string('The label.'),
        operator: shape.enum('How to test it. NotIn also holds where the label is absent.', labelOperators),
        values: shape.strings('The values for In and NotIn.'),
      },
      ['key', 'operator'],
    ),
  ),
};

/** The entries of a field that takes one map or a list of them, each with its own origin. */
export function alternativesOf<T extends Json>(spec: T | readonly T[], origin: Origin): [T, Origin][] {
  return isList(spec) ? (spec as readonly T[]).map((each, index) => [each, at(origin, index)]) : [[spec, origin]];
}

const nameRule = 'at most 63 letters, digits, "-", "_" and ".", starting and ending with a letter or digit';

/** Reports what Kubernetes would refuse in a label selector. */
export function checkLabelSelector(selector: LabelSelector, origin: Origin, diagnostics: Diagnostics): void {
  for (const [key, value] of Object.entries(selector.matchLabels ?? {})) {
    checkKey(key, at(origin, 'matchLabels', key), diagnostics);
    checkValue(value, at(origin, 'matchLabels', key), diagnostics);
  }
  for (const [index, requirement] of (selector.matchExpressions ?? []).entries()) {
    checkRequirement(requirement, at(origin, 'matchExpressions', index), diagnostics);
  }
}

function checkRequirement(requirement: LabelRequirement, origin: Origin, diagnostics: Diagnostics): void {
  const { key, operator, values = [] } = requirement;
  checkKey(key, at(origin, 'key'), diagnostics);
  for (const [index, value] of values.entries()) checkValue(value, at(origin, 'values', index), diagnostics);
  const needsValues = operator === 'In' || operator === 'NotIn';
  if (!labelOperators.includes(operator)) {
    const remedy = suggest(operator, labelOperators, `The operators are ${labelOperators.join(', ')}.`);
    diagnostics.error(at(origin, 'operator'), `"${operator}" is not a label operator`, remedy);
  } else if (needsValues && values.length === 0) {
    const remedy = 'List at least one under "values", or use Exists or DoesNotExist.';
    diagnostics.error(at(origin, 'values'), `the operator ${operator} needs values`, remedy);
  } else if (!needsValues && values.length > 0) {
    const remedy = 'Remove "values", or use In or NotIn.';
    diagnostics.error(at(origin, 'values'), `the operator ${operator} takes no values`, remedy);
  }
}

function checkKey(key: string, origin: Origin, diagnostics: Diagnostics): void {
  if (isLabelKey(key)) return;
  const remedy = `Use ${nameRule}, after an optional prefix such as "example.com/".`;
  diagnostics.error(origin, `"${key}" is not a valid label key`, remedy);
}

function checkValue(value: string, origin: Origin, diagnostics: Diagnostics): void {
  if (isLabelValue(value)) return;
  const remedy = /[*?,|]/.test(value)
    ? 'Label values are compared exactly. To accept several, list them under matchExpressions with the operator In.'
    : `Use ${nameRule}.`;
  diagnostics.error(origin, `"${value}" is not a valid label value`, remedy);
}
