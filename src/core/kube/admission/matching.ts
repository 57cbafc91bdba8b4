// Which requests an admission policy, its binding or a webhook applies to.
import { type Json, type JsonObject, listAt, objectAt, type StringMap, stringAt } from '../../json.js';
import { UNKNOWN } from '../../model/rules/reads.js';
import { compileLabelSelector, type LabelSelector, requirementsOf } from '../labels.js';

export const NAME_LABEL = 'kubernetes.io/metadata.name';

export interface Resource {
  readonly group: string;
  readonly version: string;
  /** The lower-case plural. */
  readonly resource: string;
  readonly isNamespaced: boolean;
}

export interface Request extends Resource {
  readonly name: string;
  readonly operation: 'CREATE' | 'UPDATE';
}

const lists = (rule: Json, field: string, value: string): boolean =>
  listAt(rule, field).some((each) => each === '*' || each === value);

function covers(rule: Json, { group, resource, isNamespaced }: Resource): boolean {
  const hasResource = listAt(rule, 'resources').some((each) =>
    [resource, `${resource}/*`, '*', '*/*'].includes(stringAt(each) ?? ''),
  );
  return (
    hasResource &&
    lists(rule, 'apiGroups', group) &&
    stringAt(rule, 'scope') !== (isNamespaced ? 'Cluster' : 'Namespaced')
  );
}

/** `matchConstraints`, `matchResources`, or a webhook. */
export class Match {
  private readonly rules: readonly Json[];
  private readonly exclusions: readonly Json[];
  private readonly isExact: boolean;
  readonly selectsObjects: ((labels: StringMap | undefined) => boolean) | undefined;
  private readonly namespaceTests: readonly (readonly [string, (labels: StringMap) => boolean])[];

  /** With `isNarrowing`, having no rules means every resource, as it does in a binding. */
  constructor(spec: JsonObject | undefined, isNarrowing = false) {
    const rules = [...listAt(spec, 'resourceRules'), ...listAt(spec, 'rules')];
    const any = { apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['*'] };
    this.rules = isNarrowing && rules.length === 0 ? [any] : rules;
    this.exclusions = listAt(spec, 'excludeResourceRules');
    this.isExact = spec?.matchPolicy === 'Exact';
    const [objects = {}, namespaces = {}] = ['objectSelector', 'namespaceSelector'].map(
      (name) => objectAt(spec, name) as LabelSelector | undefined,
    );
    this.selectsObjects = requirementsOf(objects).length > 0 ? compileLabelSelector(objects) : undefined;
    this.namespaceTests = requirementsOf(namespaces).map((each) => [
      each.key,
      compileLabelSelector({ matchExpressions: [each] }),
    ]);
  }

  get selectsNamespaces(): boolean {
    return this.namespaceTests.length > 0;
  }

  /** Whether it matters that an object is new. */
  get tellsUpdatesApart(): boolean {
    return [...this.rules, ...this.exclusions].some(
      (rule) => lists(rule, 'operations', 'CREATE') !== lists(rule, 'operations', 'UPDATE'),
    );
  }

  mayCover(resource: Resource): boolean {
    return this.rules.some((rule) => covers(rule, resource));
  }

  /** The version in which it sees the request's object, or undefined if its rules leave the request out. */
  versionFor(request: Request, isServed: (version: string) => boolean): string | undefined {
    const versionIn = (rules: readonly Json[]): string | undefined => {
      const covering = rules.filter((rule) => {
        const names = listAt(rule, 'resourceNames');
        return (
          covers(rule, request) &&
          lists(rule, 'operations', request.operation) &&
          (names.length === 0 || names.includes(request.name))
        );
      });
      if (covering.some((rule) => lists(rule, 'apiVersions', request.version))) return request.version;
      const others = this.isExact ? [] : covering.flatMap((rule) => listAt(rule, 'apiVersions'));
      return others.map((version) => stringAt(version) ?? '').find(isServed);
    };
    return versionIn(this.exclusions) === undefined ? versionIn(this.rules) : undefined;
  }

  /** Undefined if that depends on labels which are not known. Of a Namespace that is not rendered, only the name is. */
  selectsNamespace(name: string, labels: StringMap | undefined): boolean | undefined {
    const all = { ...labels, [NAME_LABEL]: name };
    const results = this.namespaceTests.map(([key, test]) =>
      (labels || key === NAME_LABEL) && labels?.[key] !== UNKNOWN ? test(all) : undefined,
    );
    return results.includes(false) ? false : results.includes(undefined) ? undefined : true;
  }
}
