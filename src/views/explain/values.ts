import type { Json } from '../../core/json.js';
import type { ChartRequest } from '../../core/model/sources.js';
import { at, fileOrigin, type Position, positionOf } from '../../core/origin.js';
import { columns } from '../formats/columns.js';
import { brief } from './parameters-and-traits.js';
import type { SecretRedactor } from './secret-redactor.js';
import { fileLine, type Section } from './section.js';

/** One source of a chart's values. Each overrides those before it, and the chart's defaults. */
export interface ValuesLayer extends Position {
  readonly layer: 'valuesFiles' | 'helm.values' | 'policy';
  readonly policy?: string;
  /** Missing for a file, which only Helm reads. */
  readonly values?: Json;
}

export function layersOf(
  { valuesFiles, values, policies, origin }: ChartRequest,
  redactor: SecretRedactor,
): ValuesLayer[] {
  const firstOfPolicies = values.length - policies.length;
  const given = values.map((each, index): ValuesLayer => {
    const policy = policies[index - firstOfPolicies];
    const source = policy
      ? ({ layer: 'policy', policy: policy.name, ...positionOf(policy.origin) } as const)
      : ({ layer: 'helm.values', ...positionOf(at(origin, 'values')) } as const);
    return { ...source, values: redactor.keepPublic(each) };
  });
  return [
    ...valuesFiles.map(({ path }): ValuesLayer => ({ layer: 'valuesFiles', ...positionOf(fileOrigin(path)) })),
    ...given,
  ];
}

export function valuesSection(layers: readonly ValuesLayer[]): Section {
  const rows = layers.map((each) => [
    fileLine(each),
    each.policy === undefined ? each.layer : `policy ${each.policy}`,
    each.values === undefined ? '' : brief(each.values),
  ]);
  return { heading: "Helm values, in order, over the chart's own", lines: columns(rows) };
}
