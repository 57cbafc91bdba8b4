import { isList, isObject, type JsonObject, own, type StringMap } from '../json.js';

export const labelOperators = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;

export type LabelRequirement = {
  readonly key: string;
  readonly operator: (typeof labelOperators)[number];
  readonly values?: readonly string[];
};

export type LabelSelector = {
  readonly matchLabels?: StringMap;
  readonly matchExpressions?: readonly LabelRequirement[];
};

const labelName = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
export const DNS_LABEL = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;

/** The form of a label's name or value, for remedies. */
export const LABEL_FORM = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf('/');
  if (!labelName.test(key.slice(slash + 1)) || slash > 253) return false;
  const prefix = slash < 0 ? [] : key.slice(0, slash).split('.');
  return prefix.every((part) => DNS_LABEL.test(part));
}

export function isLabelValue(value: string): boolean {
  return value === '' || labelName.test(value);
}

/** Kubernetes' rules: every part must hold, and `NotIn` holds where the label is absent. */
export function matchesLabels(selector: LabelSelector, labels: StringMap | undefined): boolean {
  return compileLabelSelector(selector)(labels);
}

export function compileLabelSelector(selector: LabelSelector): (labels: StringMap | undefined) => boolean {
  const tests = requirementsOf(selector).map(compileRequirement);
  return (labels) => tests.every((test) => test(labels));
}

/** `matchLabels` and `matchExpressions` as one list. */
export function requirementsOf({ matchLabels, matchExpressions }: LabelSelector): LabelRequirement[] {
  const equalities = Object.entries(matchLabels ?? {}).map(
    ([key, value]): LabelRequirement => ({ key, operator: 'In', values: [value] }),
  );
  return [...equalities, ...[matchExpressions ?? []].flat().map(wellFormed)];
}

/** Selectors inside manifests are not validated yet. As in Kubernetes, a malformed one matches nothing. */
function wellFormed(requirement: LabelRequirement): LabelRequirement {
  const { key, operator, values }: JsonObject = isObject(requirement) ? requirement : {};
  const isValid = typeof key === 'string' && labelOperators.some((each) => each === operator) && isList(values ?? []);
  if (!isValid) return { key: '', operator: 'In', values: [] };
  return values === null ? { ...requirement, values: [] } : requirement;
}

/** As `kubectl --selector` takes it: `env=prod`, `region in (eu, us)`, `!edge`. */
export function describeRequirement({ key, operator, values = [] }: LabelRequirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${values.join(', ')})`;
}

function compileRequirement({ key, operator, values }: LabelRequirement): (labels: StringMap | undefined) => boolean {
  const listed = new Set<string | undefined>(values);
  switch (operator) {
    case 'In':
      return (labels) => listed.has(labels?.[key]);
    case 'NotIn':
      return (labels) => !listed.has(labels?.[key]);
    case 'Exists':
      return (labels) => own(labels, key) !== undefined;
    case 'DoesNotExist':
      return (labels) => own(labels, key) === undefined;
  }
}
