import { pathsMatching } from '../field-path.js';
import { getIn, type Json, type Path, stringAt } from '../json.js';
import { groupKindOf, type Identity, type KubeObject } from './object.js';

/** A field in one object that names the namespace of another. */
export interface NamespaceReference {
  readonly to: Identity;
  /** The field that holds the namespace, alone or within a longer text. */
  readonly path: Path;
  /** That field's value once the other object is in `namespace`. */
  valueFor(namespace: string): string;
}

/** Reads the value at `path`; `undefined` if it is not a reference. */
type Reader = (value: Json | undefined, path: Path, holder: KubeObject) => NamespaceReference | undefined;
type Rule = readonly [pattern: Path, read: Reader];

/** A map with `name` and `namespace`. With `typed`, its own `group` and `kind` replace the given ones. */
function byFields(group: string, kind: string, typed = false): Reader {
  return (value, path, holder) => {
    const [name, namespace] = [stringAt(value, 'name'), stringAt(value, 'namespace')];
    // In a namespaced object, a reference without a namespace means the object's own.
    if (name === undefined || (namespace === undefined && holder.kind !== 'ClusterRoleBinding')) return undefined;
    const type = typed
      ? { group: stringAt(value, 'group') ?? group, kind: stringAt(value, 'kind') ?? kind }
      : { group, kind };
    return {
      to: { ...type, namespace: namespace ?? '', name },
      path: [...path, 'namespace'],
      valueFor: (next) => next,
    };
  };
}

/** A text whose pattern has the groups `namespace` and, unless it refers to the Namespace itself, `name`. */
function byText(group: string, kind: string, pattern: RegExp): Reader {
  return (value, path) => {
    if (typeof value !== 'string') return undefined;
    const match = pattern.exec(value);
    const { name, namespace = '' } = match?.groups ?? {};
    const span = match?.indices?.groups?.namespace;
    if (span === undefined) return undefined;
    const to = name === undefined ? { group, kind, namespace: '', name: namespace } : { group, kind, namespace, name };
    return { to, path, valueFor: (next) => value.slice(0, span[0]) + next + value.slice(span[1]) };
  };
}

const service = byFields('', 'Service');
const serviceAccount = byFields('', 'ServiceAccount');
const serviceHost = byText('', 'Service', /^(?:[^.]+\.)?(?<name>[^.]+)\.(?<namespace>[^.]+)\.svc(?:\.|$)/d);
const namespaceName = byText('', 'Namespace', /^(?<namespace>.+)$/d);
const accountUser = byText('', 'ServiceAccount', /^system:serviceaccount:(?<namespace>[^:]+):(?<name>[^:]+)$/d);
const accountGroup = byText('', 'Namespace', /^system:serviceaccounts:(?<namespace>[^:]+)$/d);
const SLASHED = /^(?<namespace>[^/]+)\/(?<name>[^/]+)$/d;
const NAME_LABEL = 'kubernetes.io/metadata.name';

const subject: Reader = (value, path, holder) => {
  const kind = stringAt(value, 'kind');
  if (kind === 'ServiceAccount') return serviceAccount(value, path, holder);
  return (kind === 'Group' ? accountGroup : accountUser)(getIn(value, ['name']), [...path, 'name'], holder);
};

const selectedName: Reader = (value, path, holder) =>
  stringAt(holder, ...path.slice(0, -2), 'key') === NAME_LABEL ? namespaceName(value, path, holder) : undefined;

const namespaceSelector = (...path: Path): Rule[] => [
  [[...path, 'namespaceSelector', 'matchLabels', NAME_LABEL], namespaceName],
  [[...path, 'namespaceSelector', 'matchExpressions', '*', 'values', '*'], selectedName],
];

/** cert-manager's annotations for injecting a CA bundle. */
const injectedCa: Rule[] = [
  [['metadata', 'annotations', 'cert-manager.io/inject-ca-from'], byText('cert-manager.io', 'Certificate', SLASHED)],
  [['metadata', 'annotations', 'cert-manager.io/inject-ca-from-secret'], byText('', 'Secret', SLASHED)],
];
const binding: Rule[] = [[['subjects', '*'], subject]];
const webhooks: Rule[] = [
  [['webhooks', '*', 'clientConfig', 'service'], service],
  ...namespaceSelector('webhooks', '*'),
  ...injectedCa,
];
const monitor: Rule[] = [[['spec', 'namespaceSelector', 'matchNames', '*'], namespaceName]];
const GATEWAY_API = 'gateway.networking.k8s.io';
const gatewayRoute: Rule[] = [
  [['spec', 'parentRefs', '*'], byFields(GATEWAY_API, 'Gateway', true)],
  [['spec', 'rules', '*', 'backendRefs', '*'], byFields('', 'Service', true)],
];

const RULES = new Map<string, readonly Rule[]>([
  ['RoleBinding.rbac.authorization.k8s.io', binding],
  ['ClusterRoleBinding.rbac.authorization.k8s.io', binding],
  ['MutatingWebhookConfiguration.admissionregistration.k8s.io', webhooks],
  ['ValidatingWebhookConfiguration.admissionregistration.k8s.io', webhooks],
  ['APIService.apiregistration.k8s.io', [[['spec', 'service'], service], ...injectedCa]],
  [
    'CustomResourceDefinition.apiextensions.k8s.io',
    [[['spec', 'conversion', 'webhook', 'clientConfig', 'service'], service], ...injectedCa],
  ],
  [
    'FlowSchema.flowcontrol.apiserver.k8s.io',
    [[['spec', 'rules', '*', 'subjects', '*', 'serviceAccount'], serviceAccount]],
  ],
  [
    'NetworkPolicy.networking.k8s.io',
    [...namespaceSelector('spec', 'ingress', '*', 'from', '*'), ...namespaceSelector('spec', 'egress', '*', 'to', '*')],
  ],
  ['PersistentVolume', [[['spec', 'claimRef'], byFields('', 'PersistentVolumeClaim')]]],
  ['Service', [[['spec', 'externalName'], serviceHost]]],
  [
    'Certificate.cert-manager.io',
    [
      [['spec', 'dnsNames', '*'], serviceHost],
      [['spec', 'commonName'], serviceHost],
    ],
  ],
  [
    `Gateway.${GATEWAY_API}`,
    [[['spec', 'listeners', '*', 'tls', 'certificateRefs', '*'], byFields('', 'Secret', true)]],
  ],
  ['Prometheus.monitoring.coreos.com', [[['spec', 'alerting', 'alertmanagers', '*'], service]]],
  ['PodMonitor.monitoring.coreos.com', monitor],
  ['ServiceMonitor.monitoring.coreos.com', monitor],
  ...['GRPC', 'HTTP', 'TCP', 'TLS', 'UDP'].map(
    (protocol) => [`${protocol}Route.${GATEWAY_API}`, gatewayRoute] as const,
  ),
]);

/** The references in known fields. Free text, such as an argument or a script, is not searched. */
export function referencesIn(object: KubeObject): NamespaceReference[] {
  return (RULES.get(groupKindOf(object)) ?? []).flatMap(([pattern, read]) =>
    pathsMatching(object, pattern).flatMap((path) => read(getIn(object, path), path, object) ?? []),
  );
}
