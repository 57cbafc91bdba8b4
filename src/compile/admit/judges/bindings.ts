// The ValidatingAdmissionPolicies that a cluster's bindings put in force.
import { getOrCreate } from '../../../core/collections.js';
import { formatPath, getIn, type Json, type JsonObject, listAt, objectAt, stringAt } from '../../../core/json.js';
import { Match, type Request, type Resource } from '../../../core/kube/admission/matching.js';
import { type LabelSelector, matchesLabels } from '../../../core/kube/labels.js';
import { isAddedBySync, isNeverUpdated } from '../../../core/kube/marks.js';
import { describeObject, groupOf, isNamespace, type KubeObject, type KubeType } from '../../../core/kube/object.js';
import { type Reads, UNKNOWN } from '../../../core/model/rules/reads.js';
import { at, fileAndLine } from '../../../core/origin.js';
import { isNamespaced, namespaceOf } from '../../namespaces.js';
import type { Case } from '../case.js';
import {
  type Answer,
  CLUSTER_DECIDES,
  causesIn,
  type Finding,
  hasRead,
  isLabel,
  type Judge,
  type Unjudged,
} from '../judge.js';
import { ADMISSION, isInSelectedNamespace, resourceFor } from '../requests.js';
import { crdKeyOf, type Site, type Subject } from '../sites.js';
import { type Outcome, POLICY, type Policy, policyOf } from './policy.js';

/** So that a policy cannot lock everyone out of mending it. */
const EXEMPT = /^(Validating|Mutating)AdmissionPolicy(Binding)?$/;

export function admissionPolicies(): (site: Site) => Judge[] {
  const judges = new Map<string, Judge>();
  const ids = new Map<unknown, number>();
  const idOf = (value: unknown): number => getOrCreate(ids, value, () => ids.size);
  const judgesOf = (bindings: readonly Subject[], all: readonly Subject[], site: Site): Judge[] => {
    const policies = new Map(all.map((each) => [each.object.metadata.name, each]));
    return bindings.flatMap((binding) => {
      const subject = policies.get(stringAt(binding.object, 'spec', 'policyName') ?? '');
      const spec = objectAt(subject?.object, 'spec');
      const instead = (why: string, remedy: string): Judge =>
        getOrCreate(judges, `${idOf(binding)} ${why}`, () => notChecked(binding, why, remedy));
      if ([binding, subject].some((each) => each && site.formsOf(each).applied.spec !== each.object.spec))
        return instead('SOPS or Flux is still to fill in a part of the policy or its binding', CLUSTER_DECIDES);
      if (!subject || !spec)
        return instead(
          'the policy is not in the output',
          'Correct the name, or put the policy in a workload that these clusters get.',
        );
      if (policyOf(spec).expressions.some(({ program }) => program.mistake)) return [];
      const paramKind = objectAt(binding.object, 'spec', 'paramRef') && objectAt(spec, 'paramKind');
      const params = paramKind && paramsOf(binding, paramKind, site);
      const readsNamespaces =
        policyOf(spec).uses.has('namespaceObject') || matchesOf(spec, binding).some((match) => match.selectsNamespaces);
      const key = [spec, binding.object.spec, site.catalogue, readsNamespaces && site.namespaces, ...(params ?? [])]
        .map(idOf)
        .join();
      const create = (): Judge => new Binding(subject, binding, policyOf(spec), matchesOf(spec, binding), params);
      return [getOrCreate(judges, `${binding.key} ${key}`, create)];
    });
  };
  const known = new Map<string, Judge[]>();
  return (site) => {
    const bindings = site.all(ADMISSION, `${POLICY}Binding`);
    if (bindings.length === 0) return [];
    const policies = site.all(ADMISSION, POLICY);
    // Parameters may be any objects of the cluster.
    const hasParams = bindings.some(({ object }) => objectAt(object.spec, 'paramRef'));
    const key = [hasParams && site, site.catalogue, site.namespaces, ...bindings, ...policies].map(idOf).join();
    return getOrCreate(known, key, () => judgesOf(bindings, policies, site));
  };
}

const narrowings = new WeakMap<object, Match>();

function matchesOf(policy: JsonObject, { object }: Subject): readonly [Match, Match] {
  const spec = objectAt(object, 'spec') ?? {};
  return [
    policyOf(policy).match,
    getOrCreate(narrowings, spec, () => new Match(objectAt(spec, 'matchResources'), true)),
  ];
}

/** In every namespace, since a binding that names none takes those beside the object. */
function paramsOf({ object: binding }: Subject, paramKind: JsonObject, site: Site): Subject[] {
  const { name, selector } = objectAt(binding, 'spec', 'paramRef') ?? {};
  return site
    .all(groupOf(stringAt(paramKind, 'apiVersion') ?? ''), stringAt(paramKind, 'kind') ?? '')
    .filter(({ object: { metadata } }) =>
      name ? metadata.name === name : matchesLabels((selector ?? {}) as LabelSelector, metadata.labels),
    );
}

/** Stands in for a binding that can judge nothing, and says so once. */
function notChecked({ key, object, isSealed }: Subject, why: string, remedy: string): Judge {
  const title = isSealed ? describeObject(object) : `${POLICY} ${stringAt(object, 'spec', 'policyName')}`;
  const finding = { title, why, remedy, at: { key, path: ['spec', 'policyName'] }, isOfAll: true };
  return {
    readsOld: false,
    concerns: ({ kind }) => kind === object.kind,
    judge: ({ subject }) => ({ findings: subject.key === key ? [finding] : [] }),
  };
}

class Binding implements Judge {
  readonly readsOld: boolean;
  private readonly title: string;
  private readonly namesObjects: boolean;
  private readonly actions: readonly Json[];
  /** The version in which the policy sees each sort of request, which most objects share with others. */
  private readonly versions = new Map<string, string | null>();

  constructor(
    private readonly subject: Subject,
    private readonly binding: Subject,
    private readonly policy: Policy,
    private readonly matches: readonly [Match, Match],
    private readonly params: readonly Subject[] | undefined,
  ) {
    this.title = `${POLICY} ${subject.object.metadata.name}`;
    this.actions = listAt(binding.object, 'spec', 'validationActions');
    this.namesObjects = matches.some((match) => match.namesObjects);
    const { uses } = policy;
    this.readsOld =
      uses.has('oldObject') ||
      uses.has('request') ||
      matches.some((each) => each.tellsUpdatesApart || each.selectsObjects);
  }

  concerns(sample: KubeType, catalogue: Site['catalogue']): boolean {
    const resource = resourceFor(sample, catalogue);
    if (resource.group === ADMISSION && EXEMPT.test(sample.kind)) return false;
    return (
      this.actions.some((action) => action === 'Deny' || action === 'Warn') &&
      this.matches.every((match) => match.mayCover(resource))
    );
  }

  judge(on: Case): Answer {
    const read: Reads[] = [];
    const picksByLabel = this.matches.some(
      (match) => match.selectsObjects || (match.selectsNamespaces && isNamespace(on.subject.object)),
    );
    return {
      findings: this.findingsOn(on, read),
      dependsOn: (path) => read.some((reads) => hasRead(reads, path)) || (picksByLabel && isLabel(path)),
    };
  }

  private findingsOn(on: Case, read: Reads[]): readonly Finding[] {
    const { subject, now, site } = on;
    const old = this.readsOld ? on.old : undefined;
    const version = this.versionFor(subject, old ? 'UPDATE' : 'CREATE', site);
    if (version === null) return [];
    let doubt: string | undefined;
    for (const match of this.matches) {
      // It is enough that either copy has the labels.
      const isPicked = (old ? [now, old] : [now]).map(
        (copy) => !match.selectsObjects || match.selectsObject(copy.applied.metadata.labels),
      );
      const isWithin = isInSelectedNamespace(match, now.applied, site);
      if (isWithin === false || isPicked.every((each) => each === false)) return [];
      if (!isPicked.includes(true)) doubt = 'it picks objects by a label that only the cluster knows';
      if (!isWithin)
        doubt = `Namespace ${namespaceOf(subject.object)} is not in the output, so its labels are not known`;
    }
    const params = this.paramsFor(subject.object, site);
    if (params?.length === 0)
      return [this.unjudged('its parameters are not in the output', this.binding, ['spec', 'paramRef'])];

    const findings = (params ?? [undefined]).flatMap((param) => {
      const { result, reads } = this.policy.outcomes(subject.key, this.scopeOf(on, param, version));
      read.push(reads);
      return result.map((outcome) => this.findingOf(outcome, on, param));
    });
    if (findings.length === 0) return findings;
    doubt ??= conversionDoubt(subject.object, version, site);
    return doubt === undefined
      ? findings
      : [this.unjudged(`it may refuse, but ${doubt}`, this.subject, ['spec', 'matchConstraints'])];
  }

  private versionFor({ object, key }: Subject, operation: Request['operation'], { catalogue }: Site): string | null {
    return getOrCreate(
      this.versions,
      `${operation} ${object.apiVersion} ${this.namesObjects ? key : object.kind}`,
      () => {
        const request = { ...resourceFor(object, catalogue), name: object.metadata.name, operation };
        const isServed = (version: string): boolean =>
          catalogue.apis.has(`${apiVersionOf(request, version)}/${object.kind}`);
        const [own, narrowed] = this.matches.map((match) => match.versionFor(request, isServed));
        return (narrowed && own) ?? null;
      },
    );
  }

  private paramsFor(object: KubeObject, site: Site): readonly Subject[] | undefined {
    const namespace =
      stringAt(this.binding.object, 'spec', 'paramRef', 'namespace') ||
      (isNamespaced(object, site) && namespaceOf(object));
    return this.params?.filter((param) => !isNamespaced(param.object, site) || namespaceOf(param.object) === namespace);
  }

  /** Only the variables that the policy names are worked out. */
  private scopeOf(on: Case, param: Subject | undefined, version: string): JsonObject {
    const { now, site } = on;
    const { uses } = this.policy;
    const { live } = now;
    const isConverted = !live.apiVersion.endsWith(version);
    const inVersion = (object: KubeObject): KubeObject =>
      isConverted ? { ...object, apiVersion: object.apiVersion.replace(/[^/]+$/, version) } : object;
    const before = uses.has('oldObject') ? on.old?.live : undefined;
    const old = before && isNeverUpdated(on.subject.object) ? live : before;
    return {
      object: inVersion(live),
      oldObject: old === undefined ? null : old.apiVersion === live.apiVersion ? inVersion(old) : UNKNOWN,
      params: param ? site.formsOf(param).live : null,
      request: uses.has('request') ? requestOf(on, version) : null,
      namespaceObject: uses.has('namespaceObject') ? namespaceObjectOf(live, site) : null,
      authorizer: UNKNOWN,
    };
  }

  private findingOf(
    { path, verdict, message }: Outcome,
    { subject: { object }, site }: Case,
    param: Subject | undefined,
  ): Finding {
    if (verdict.is === 'unknown') return this.unjudged(verdict.why, this.subject, path);
    const causes = causesIn('object', verdict.causes);
    const added = causes.find((cause) => isAddedBySync(String(cause.at(-1))) && getIn(object, cause) === undefined);
    if (added) return this.unjudged(`it reads ${formatPath(added)}, which a sync tool may add`, this.subject, path);
    const isDenied = this.actions.includes('Deny');
    const id = `${formatPath(causes.at(-1) ?? []) || 'it'} breaks ${this.title}`;
    const readsNamespace =
      this.policy.uses.has('namespaceObject') || this.matches.some((match) => match.selectsNamespaces);
    const judges = [
      this.subject,
      this.binding,
      param,
      readsNamespace ? site.namespace(namespaceOf(object)) : undefined,
    ];
    return {
      ...{
        weight: isDenied ? 'new' : 'warning',
        id: `${id} ${path.join()} ${isDenied}`,
        message: `${id}: ${message}`,
        causes,
        mutable: true,
      },
      remedy: `The cluster ${isDenied ? 'refuses' : 'warns of'} it. Change the object, or the policy at ${fileAndLine(at(this.subject.origin, ...path))}.`,
      judges: judges.flatMap((each) => each?.key ?? []),
    };
  }

  private unjudged(why: string, { key }: Subject, path: Outcome['path']): Unjudged {
    return { title: this.title, why, remedy: CLUSTER_DECIDES, at: { key, path } };
  }
}

const apiVersionOf = ({ group }: Resource, version: string): string => (group ? `${group}/${version}` : version);

/** Between the versions of a CRD with no conversion webhook, only `apiVersion` changes. */
function conversionDoubt(object: KubeObject, version: string, site: Site): string | undefined {
  const { resource, group, version: own } = resourceFor(object, site.catalogue);
  const crd = site.find(crdKeyOf(`${resource}.${group}`))?.object;
  const isExact = version === own || (crd && stringAt(crd, 'spec', 'conversion', 'strategy') !== 'Webhook');
  return isExact ? undefined : `it sees the object converted to ${version}`;
}

function requestOf({ subject: { object }, now, old, site }: Case, version: string): JsonObject {
  const { group, resource, version: requested } = resourceFor(object, site.catalogue);
  const { kind } = object;
  // A request for a Namespace counts as one in that namespace.
  const { name, namespace = isNamespace(object) ? name : undefined } = now.applied.metadata;
  return {
    ...{ kind: { group, version, kind }, resource: { group, version, resource } },
    ...{ requestKind: { group, version: requested, kind }, requestResource: { group, version: requested, resource } },
    ...{ name, ...(namespace && { namespace }), operation: old ? 'UPDATE' : 'CREATE', dryRun: false },
    ...{ userInfo: UNKNOWN, uid: UNKNOWN, options: UNKNOWN },
  };
}

function namespaceObjectOf({ metadata: { namespace: name } }: KubeObject, site: Site): Json {
  if (name === undefined) return null;
  const rendered = site.namespace(name);
  const unrendered = { metadata: { name, labels: UNKNOWN, annotations: UNKNOWN }, spec: UNKNOWN, status: UNKNOWN };
  return rendered ? site.formsOf(rendered).live : unrendered;
}
