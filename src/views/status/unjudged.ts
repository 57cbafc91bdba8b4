import { sortBy, splitBy } from '../../core/collections.js';
import { stringAt } from '../../core/json.js';
import { definedKind } from '../../core/model/health-rule.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import type { ObjectReport } from '../../core/model/reports.js';
import { printable } from '../../core/words.js';

export interface UnjudgedKind {
  /** Such as `Widget.example.com`. */
  readonly kind: string;
  /** `silent`: it has no status, though it should. `unreadable`: it has one that no rule understands. */
  readonly cause: 'silent' | 'unreadable';
  /** A WorkloadDefinition to start from, as YAML. */
  readonly definition: string;
}

/** One for each kind among these objects for which the collector suggests a rule. */
export function unjudgedKinds(objects: readonly ObjectReport[]): UnjudgedKind[] {
  const kindOf = ({ group = '', kind }: ObjectReport): string => definedKind({ group, kind });
  const suggesting = objects.filter((each) => each.suggestedHealth !== undefined && /^[\w.-]+$/.test(kindOf(each)));
  const kinds = splitBy(suggesting, kindOf).map((alike): UnjudgedKind => {
    const [first] = alike;
    const healthy = alike.map((each) => stringAt(each.suggestedHealth, 'healthy')).find((each) => each !== undefined);
    const definition = [
      `apiVersion: ${API_VERSION}`,
      'kind: WorkloadDefinition',
      `metadata: {name: ${kindOf(first).toLowerCase()}}`,
      'spec:',
      `  group: ${first.group || '""'}`,
      `  kind: ${first.kind}`,
      '  health:',
      healthy === undefined ? '    statusOptional: true' : `    healthy: ${printable(healthy.replace(/\s+/g, ' '))}`,
    ];
    return {
      kind: kindOf(first),
      cause: healthy === undefined ? 'silent' : 'unreadable',
      definition: `${definition.join('\n')}\n`,
    };
  });
  return sortBy(kinds, ({ kind }) => kind);
}

export function unjudgedLines({ kind, cause, definition }: UnjudgedKind): string[] {
  return [
    cause === 'silent'
      ? `${kind} has no status yet. If this kind never gets one, say so in policies/:`
      : `Fanfold cannot judge the status of ${kind}. Say when it is well, in policies/, starting from this:`,
    ...definition
      .trimEnd()
      .split('\n')
      .map((text) => `  ${text}`),
  ];
}
