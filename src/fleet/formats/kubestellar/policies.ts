import type { Diagnostics } from '../../../core/diagnostics.js';
import { compact, type JsonObject } from '../../../core/json.js';
import { type LabelSelector, requirementsOf } from '../../../core/kube/labels.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import type { Declared } from '../../../core/model/fleet.js';
import type { ObjectRule, PlacementPolicySpec } from '../../../core/model/kinds/placement-policy.js';
import { statusCollectorKind } from '../../../core/model/kinds/status-collector.js';
import { checkLabelSelector, labelSelectorFields } from '../../../core/model/label-selectors.js';
import { at, type Origin } from '../../../core/origin.js';
import { type Shape, shape, type TypeOf } from '../../../core/shape.js';
import { documentReader } from './documents.js';

const selectors = shape.list('', shape.object('', labelSelectorFields));

const clause = shape.object('', {
  apiGroup: shape.string(''),
  resources: shape.strings(''),
  namespaces: shape.strings(''),
  namespaceSelectors: selectors,
  objectSelectors: selectors,
  objectNames: shape.strings(''),
  createOnly: shape.boolean(''),
  wantSingletonReportedState: shape.boolean(''),
  wantMultiWECReportedState: shape.boolean(''),
  statusCollectors: shape.strings(''),
});
type Clause = TypeOf<typeof clause>;

const LISTS = ['resources', 'namespaces', 'namespaceSelectors', 'objectSelectors', 'objectNames'] as const;

/** What KubeStellar never ships, whatever a clause says. */
const NEVER_SHIPPED: ObjectRule['except'] = {
  groups: [
    'apiregistration.k8s.io',
    'control.kubestellar.io',
    'coordination.k8s.io',
    'discovery.k8s.io',
    'flowcontrol.apiserver.k8s.io',
  ],
  resources: ['csinodes', 'csistoragecapacities', 'endpoints', 'events', 'nodes'],
};

/** KubeStellar's names for our fields, so that a later message points at the right line. */
const THEIR_FIELDS = new Map(Object.entries({ clusters: 'clusterSelectors', rules: 'downsync' }));

const readDocument = documentReader(
  'BindingPolicy',
  shape.object('', { clusterSelectors: selectors, downsync: shape.list('', clause) }),
);

export const readStatusCollector = documentReader('StatusCollector', statusCollectorKind.spec as Shape<JsonObject>);

export function readBindingPolicy(document: Document, diagnostics: Diagnostics): Declared | undefined {
  const theirs = readDocument(document, diagnostics);
  if (theirs === undefined) return undefined;
  const { clusterSelectors = [], downsync = [] } = theirs.spec;
  const { origin } = theirs;
  for (const [index, each] of downsync.entries()) checkClause(each, at(origin, 'spec', 'downsync', index), diagnostics);
  const spec: PlacementPolicySpec = {
    workloads: {},
    clusters: clusterSelectors,
    rules: downsync.map(ruleOf),
    // An empty list is deliberate, but a selector that matches nothing may be a mistake.
    allowEmpty: clusterSelectors.length === 0 || downsync.length === 0,
  };
  return { ...theirs, kind: 'PlacementPolicy', spec, origin: { ...origin, writtenAs: THEIR_FIELDS } };
}

function ruleOf(clause: Clause): ObjectRule {
  const { apiGroup, resources, namespaces, namespaceSelectors, objectSelectors, objectNames, ...flags } = clause;
  return compact({
    ...flags,
    group: apiGroup,
    resources: unlessMatchesAll(resources, isWildcard),
    namespaces: unlessMatchesAll(namespaces, isWildcard),
    names: unlessMatchesAll(objectNames, isWildcard),
    namespaceSelectors: unlessMatchesAll(namespaceSelectors, isEmptySelector),
    objectSelectors: unlessMatchesAll(objectSelectors, isEmptySelector),
    except: NEVER_SHIPPED,
  });
}

/** `undefined` if the list matches everything: it is empty, or one of its entries does. */
function unlessMatchesAll<T>(
  list: readonly T[] | undefined,
  passesAll: (entry: T) => boolean,
): readonly T[] | undefined {
  return list?.length && !list.some(passesAll) ? list : undefined;
}

function isWildcard(name: string): boolean {
  return name === '*';
}

function isEmptySelector(selector: LabelSelector): boolean {
  return requirementsOf(selector).length === 0;
}

function checkClause(clause: Clause, origin: Origin, diagnostics: Diagnostics): void {
  if (clause.apiGroup === undefined && LISTS.every((field) => !clause[field]?.length)) {
    const remedy = `Give apiGroup or one of ${LISTS.join(', ')}. To take everything, write resources: ["*"].`;
    diagnostics.error(origin, 'this downsync clause does not say which objects it takes', remedy);
  }
  for (const field of ['namespaceSelectors', 'objectSelectors'] as const) {
    for (const [index, selector] of (clause[field] ?? []).entries()) {
      checkLabelSelector(selector, at(origin, field, index), diagnostics);
    }
  }
  for (const [index, resource] of (clause.resources ?? []).entries()) {
    if (/^(\*|[a-z0-9-]+)$/.test(resource)) continue;
    const remedy = 'Write the lower-case plural, such as deployments, and give the group as apiGroup.';
    diagnostics.error(at(origin, 'resources', index), `"${resource}" is not the name of a resource`, remedy);
  }
}
