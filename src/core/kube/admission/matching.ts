// Which requests an admission policy, its binding or a webhook applies to.
import { type Json, type JsonObject, listAt, objectAt, type StringMap, stringAt } from '../../json.js';
import { UNKNOWN } from '../../model/rules/reads.js';
import { compileLabelSelector, type LabelSelector, requirementsOf } from '../labels.js';
import { isAddedBySync } from '../marks.js';
import { NAME_LABEL } from '../references.js';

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
  private readonly objectTests: readonly LabelTest[];
  private readonly namespaceTests: readonly LabelTest[];

  /** With `isNarrowing`, having no rules means every resource, as it does in a binding. */
  constructor(spec: JsonObject | undefined, isNarrowing = false) {
    const rules = [...listAt(spec, 'resourceRules'), ...listAt(spec, 'rules')];
    const any = { apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['*'] };
    this.rules = isNarrowing && rules.length === 0 ? [any] : rules;
    this.exclusions = listAt(spec, 'excludeResourceRules');
    this.isExact = spec?.matchPolicy === 'Exact';
    this.objectTests = testsOf(objectAt(spec, 'objectSelector'));
    this.namespaceTests = testsOf(objectAt(spec, 'namespaceSelector'));
  }

  get selectsObjects(): boolean {
    return this.objectTests.length > 0;
  }

  get selectsNamespaces(): boolean {
    return this.namespaceTests.length > 0;
  }

  get namesObjects(): boolean {
    return [...this.rules, ...this.exclusions].some((rule) => listAt(rule, 'resourceNames').length > 0);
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

  /** Undefined if that depends on a label which is not known. */
  selectsObject(labels: StringMap | undefined): boolean | undefined {
    return meets(this.objectTests, labels ?? {}, () => true);
  }

  /** The same. Of a Namespace that is not rendered, only the name is known. */
  selectsNamespace(name: string, labels: StringMap | undefined): boolean | undefined {
    const isKnown = (key: string): boolean => labels !== undefined || key === NAME_LABEL;
    return meets(this.namespaceTests, { ...labels, [NAME_LABEL]: name }, isKnown);
  }
}

type LabelTest = readonly [key: string, test: (labels: StringMap) => boolean];

function testsOf(selector: LabelSelector = {}): LabelTest[] {
  return requirementsOf(selector).map((each) => [each.key, compileLabelSelector({ matchExpressions: [each] })]);
}

function meets(tests: readonly LabelTest[], labels: StringMap, isKnown: (key: string) => boolean): boolean | undefined {
  const results = tests.map(([key, test]) =>
    isKnown(key) && labels[key] !== UNKNOWN && !isAddedBySync(key) ? test(labels) : undefined,
  );
  return results.includes(false) ? false : results.includes(undefined) ? undefined : true;
}
