import { getIn, listAt, stringAt } from '../../../json.js';
import {
  type Check,
  distinct,
  exactlyOne,
  fault,
  forbids,
  goesWith,
  inside,
  needs,
  needsAny,
  noRepeats,
  onlyWith,
  type Table,
  when,
} from './check.js';
import {
  allOf,
  anyCase,
  apartFrom,
  choice,
  isSubdomain,
  letterFirst,
  pathSegment,
  portNumber,
  qualifiedName,
  range,
  subdomain,
  text,
} from './forms.js';
import { structural } from './structural.js';

const WEBHOOKS = 'admissionregistration.v1.MutatingWebhook admissionregistration.v1.ValidatingWebhook';
const RULES = 'admissionregistration.v1.NamedRuleWithOperations admissionregistration.v1.RuleWithOperations';

const url = text(
  'a plain https address',
  'Write it like https://example.com/path, with no user, query or fragment.',
  /^https:\/\/[^/?#@\s]+(\/[^?#]*)?\??#?$/i,
);
const webhookPath = text(
  'a valid path',
  'Start it with "/", and use lower-case letters, digits, "-" and "." in each part.',
  (path) =>
    /^\/?$/.test(path) || (path.startsWith('/') && path.slice(1).replace(/\/$/, '').split('/').every(isSubdomain)),
);
const jsonPath = text('a JSON path', 'Start it with ".".', /^\./);

const starAlone =
  (field: string): Check =>
  ({ [field]: list }) =>
    listAt(list).length > 1 &&
    listAt(list).includes('*') &&
    fault(field, 'has "*" beside other items', 'Keep "*" alone, or remove it.');

const knownReview =
  (field: string): Check =>
  ({ [field]: list }) =>
    !listAt(list).some((version) => version === 'v1' || version === 'v1beta1') &&
    fault(field, 'must include v1 or v1beta1', 'Add v1.');

const namedAfter =
  (...parts: string[]): Check =>
  (object) =>
    stringAt(object, 'metadata', 'name') !==
      parts.map((part) => stringAt(object, ...part.split('.')) ?? '').join('.') &&
    fault('metadata.name', `must be ${parts.join(' and ')} with a dot between them`, 'Rename the object.');

const APPROVAL = ['metadata', 'annotations', 'api-approved.kubernetes.io'];
const isApproved: Check = (crd) =>
  /(^|\.)(k8s|kubernetes)\.io$/.test(stringAt(crd, 'spec', 'group') ?? '') &&
  !/^unapproved|^\w+:\/\/./.test(stringAt(crd, ...APPROVAL) ?? '') &&
  fault(
    APPROVAL,
    "is required in a group of Kubernetes' own",
    'Give the address of the approval, or use another group.',
  );

const oneStorage: Check = ({ versions }) =>
  listAt(versions).filter((version) => getIn(version, ['storage'])).length !== 1 &&
  fault('versions', 'must have exactly one version with "storage: true"', 'Set it on just one.');

/** What extends the API server: webhooks, admission policies, CRDs, APIServices and its own limits. */
export const EXTENSIONS: Table = {
  [WEBHOOKS]: [
    {
      name: allOf(
        subdomain,
        text('a full domain name', 'Give it at least three parts, as in check.example.com.', /\..*\./),
      ),
      sideEffects: choice('None NoneOnDryRun'),
      reinvocationPolicy: choice('Never IfNeeded'),
      timeoutSeconds: range(1, 30),
      admissionReviewVersions: letterFirst,
    },
    knownReview('admissionReviewVersions'),
    noRepeats('admissionReviewVersions'),
  ],
  [RULES]: [
    {
      'apiVersions resources': text('set', 'Give it a value, or remove it.', /./),
      scope: choice('Cluster Namespaced *'),
      resourceNames: pathSegment,
    },
    needs('operations apiGroups apiVersions resources'),
    ...['operations', 'apiGroups', 'apiVersions'].map(starAlone),
    ({ resources }) => {
      const names = listAt(resources).filter((name) => typeof name === 'string');
      const last = names.findLast((name) => !name.includes('/'));
      const isCovered = (names.includes('*/*') && names.length > 1) || (names.includes('*') && last !== '*');
      return isCovered && fault('resources', 'has a wildcard beside what it covers', 'Remove one of the two.');
    },
  ],
  'admissionregistration.v1.AuditAnnotation': [needs('key valueExpression')],
  'admissionregistration.v1.MatchCondition': [{ name: qualifiedName }, needs('name expression')],
  'admissionregistration.v1.ParamKind': [
    { apiVersion: apartFrom(/^[^/]*\//, '', letterFirst), kind: anyCase(letterFirst) },
    needs('apiVersion kind'),
  ],
  'admissionregistration.v1.ParamRef': [
    { name: pathSegment, parameterNotFoundAction: choice('Allow Deny') },
    exactlyOne('name selector'),
    needs('parameterNotFoundAction'),
  ],
  'admissionregistration.v1.ServiceReference apiextensions.v1.ServiceReference': [
    { port: portNumber, path: webhookPath },
    needs('name namespace'),
  ],
  'admissionregistration.v1.ValidatingAdmissionPolicy admissionregistration.v1.ValidatingAdmissionPolicyBinding apiregistration.v1.APIService':
    [needs('spec')],
  'admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec': [
    { policyName: subdomain },
    needs('policyName validationActions'),
    ({ validationActions: actions }) =>
      ['Deny', 'Warn'].every((action) => listAt(actions).includes(action)) &&
      fault('validationActions', 'has Deny and Warn together', 'Keep one of the two.'),
  ],
  'admissionregistration.v1.ValidatingAdmissionPolicySpec': [
    needs('matchConstraints'),
    inside('matchConstraints', needs('resourceRules')),
    needsAny('validations auditAnnotations'),
    distinct('auditAnnotations', 'key'),
  ],
  'admissionregistration.v1.Validation': [
    { reason: choice('Unauthorized Forbidden Invalid RequestEntityTooLarge') },
    needs('expression'),
  ],
  'admissionregistration.v1.Variable': [
    { name: text('a valid name', 'Use letters, digits and "_", and no digit first.', /^[A-Z_a-z]\w*$/) },
    needs('name expression'),
  ],
  'admissionregistration.v1.WebhookClientConfig apiextensions.v1.WebhookClientConfig': [
    { url },
    exactlyOne('url service'),
  ],
  'apiextensions.v1.CustomResourceColumnDefinition': [
    {
      type: choice('integer number string boolean date'),
      format: choice('int32 int64 float double byte date date-time password'),
      jsonPath,
    },
  ],
  'apiextensions.v1.CustomResourceConversion': [
    { strategy: choice('None Webhook') },
    when(
      ({ strategy }) => strategy === 'Webhook',
      needs('webhook'),
      inside('webhook', needs('clientConfig'), knownReview('conversionReviewVersions')),
    ),
    when(
      ({ strategy }) => strategy !== 'Webhook',
      inside('webhook', forbids('clientConfig conversionReviewVersions', 'unless strategy is Webhook')),
    ),
    needs('strategy'),
  ],
  'apiextensions.v1.CustomResourceDefinition': [namedAfter('spec.names.plural', 'spec.group'), isApproved],
  'apiextensions.v1.CustomResourceDefinitionNames': [
    { 'plural singular shortNames categories': letterFirst, 'kind listKind': anyCase(letterFirst) },
    ({ kind, listKind }) => kind && kind === listKind && fault('listKind', 'is the same as kind', 'Remove it.'),
  ],
  'apiextensions.v1.CustomResourceDefinitionSpec': [
    {
      group: allOf(subdomain, text('a domain', 'Give it a dot, as in example.com.', /\./)),
      scope: choice('Namespaced Cluster'),
    },
    oneStorage,
    ({ preserveUnknownFields }) =>
      preserveUnknownFields &&
      fault(
        'preserveUnknownFields',
        'cannot be true',
        "Set x-kubernetes-preserve-unknown-fields in the version's schema instead.",
      ),
    distinct('versions', 'name'),
  ],
  'apiextensions.v1.CustomResourceDefinitionVersion': [
    { name: letterFirst },
    when(({ deprecated }) => !deprecated, forbids('deprecationWarning', 'unless deprecated is true')),
  ],
  'apiextensions.v1.CustomResourceSubresourceScale': [
    {
      specReplicasPath: text('a path under .spec', 'Write it like .spec.replicas.', /^\.spec\./),
      statusReplicasPath: text('a path under .status', 'Write it like .status.replicas.', /^\.status\./),
    },
    needs('specReplicasPath statusReplicasPath'),
  ],
  'apiextensions.v1.CustomResourceValidation': [
    { 'openAPIV3Schema.type': choice('object') },
    needs('openAPIV3Schema'),
    inside(
      'openAPIV3Schema',
      structural,
      inside('properties.metadata.properties', (fields) =>
        Object.keys(fields).map(
          (name) => !/^(name|generateName)$/.test(name) && fault([name], 'cannot be described by a CRD', 'Remove it.'),
        ),
      ),
    ),
  ],
  'flowcontrol.v1.FlowSchemaSpec': [{ matchingPrecedence: range(1, 10_000) }, needs('priorityLevelConfiguration')],
  'flowcontrol.v1.LimitedPriorityLevelConfiguration': [
    { lendablePercent: range(0, 100), 'nominalConcurrencyShares borrowingLimitPercent': range(0) },
    needs('limitResponse'),
  ],
  'flowcontrol.v1.LimitResponse': [
    { type: choice('Queue Reject') },
    needs('type'),
    onlyWith('type', 'Queue', 'queuing'),
  ],
  'flowcontrol.v1.PriorityLevelConfigurationReference': [{ name: subdomain }, needs('name')],
  'flowcontrol.v1.PriorityLevelConfigurationSpec': [
    { type: choice('Limited Exempt') },
    needs('type'),
    goesWith('type', 'Limited', 'limited'),
  ],
  'apiregistration.v1.APIService': [namedAfter('spec.version', 'spec.group')],
  'apiregistration.v1.APIServiceSpec': [
    {
      group: subdomain,
      version: letterFirst,
      groupPriorityMinimum: range(1, 20_000),
      versionPriority: range(1, 1000),
      'service.port': portNumber,
    },
    needs('version groupPriorityMinimum versionPriority'),
    inside('service', needs('name namespace')),
    when(({ insecureSkipTLSVerify }) => insecureSkipTLSVerify, forbids('caBundle', 'beside insecureSkipTLSVerify')),
    when(({ service }) => !service, forbids('caBundle insecureSkipTLSVerify', 'without a service')),
  ],
};
