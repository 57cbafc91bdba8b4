import { pathsMatching } from '../field-path.js';
import { type JsonObject, listAt, objectAt, own, type Path, stringAt } from '../json.js';
import { captionOf, type Text, textSearch } from '../texts.js';
import { groupKindOf, type KubeObject } from './object.js';

// References are known by their form, not by the kind that holds them, so those of any custom kind are found too.

/** A place in an object that names a namespace. With neither `kind` nor `name`, it means the namespace as a whole. */
export interface NamespaceReference {
  readonly path: Path;
  /** Where the namespace starts and ends in that field's text. */
  readonly span: readonly [number, number];
  readonly namespace: string;
  readonly kind?: string;
  readonly name?: string;
  /** For a whole namespace: what it picks there. */
  readonly selector?: JsonObject;
  /** `name.namespace`, where no `.svc` follows to show that it is a Service's host. */
  readonly shortHost?: string;
}

export const NAME_LABEL = 'kubernetes.io/metadata.name';
/** Keys under which nothing refers to a namespace. */
export const NO_REFERENCES = /^(openAPIV3Schema|sops|image|binaryData|apiVersion|labels|nodeSelector)$/;

/** The kind that a key, a flag or a variable speaks of. The first match counts. */
const KINDS: readonly (readonly [RegExp, string])[] = [
  [/inject-ca-from$/, 'Certificate'],
  [/service.?account/i, 'ServiceAccount'],
  [/secret|certificate|credential/i, 'Secret'],
  [/config.?map|(tcp|udp)-services|headers$/i, 'ConfigMap'],
  [/service|backend|alertmanagers/i, 'Service'],
  [/claim|pvc/i, 'PersistentVolumeClaim'],
  [/parentRef|gateway/i, 'Gateway'],
  [/cncf\.io\/networks$/, 'NetworkAttachmentDefinition'],
];

const NAME = '(?<name>[a-z0-9][a-z0-9.-]*)';
const NAMESPACE = '(?<namespace>[a-z0-9][a-z0-9-]*)';
const HOST = `(?<![\\w-])(?<name>[a-z0-9-]+)\\.${NAMESPACE}`;
const form = (pattern: string): RegExp => new RegExp(pattern, 'dg');

/** Forms that mean the same in any text, each with the kind that it names. */
const FORMS: readonly (readonly [RegExp, string | undefined])[] = [
  [form(`${HOST}\\.svc(?![\\w-])`), 'Service'],
  [form(`(?<=://(?:[^/\\s]*@)?(?:[\\w-]+\\.)?)${HOST}(?![\\w.-])`), 'Service'],
  [form(`${HOST}:\\d+(?![\\w.-])`), 'Service'],
  [form(`\\*\\.${NAMESPACE}\\.svc(?![\\w-])`), undefined],
  [form(`system:serviceaccount:${NAMESPACE}:${NAME}`), 'ServiceAccount'],
  [form(`system:serviceaccounts:${NAMESPACE}`), undefined],
  [form(`/ns/${NAMESPACE}/sa/${NAME}`), 'ServiceAccount'],
];
const SHORT_HOST = form(`${HOST}$`);
const SLASHED = form(`(?<=^|,\\s?|^(?<flag>--?[\\w.-]+)=)${NAMESPACE}/${NAME}(?=$|,)`);
/** Under these, `a/b` is an image, a path, an entry in a store of secrets or a name for telemetry. */
const OTHER_SLASHED = /image|repo|chart|path|prefix|vault|aws|otel|secrets?.?(id|manager)|^secret_name$/i;
/** Istio's `namespace/host`. */
const SCOPED_HOST = form(`^${NAMESPACE}/(?=\\*|.*\\.)`);
const NAMESPACE_KEY = /^(.*)([nN])amespace$/;
const NAMESPACE_LIST = /^(matchNames|(not|included?|excluded?|watch)?namespaces)$/i;
const NAMESPACE_LABEL = /(^|[:.])(kubernetes\.io\/metadata\.name|io\.kubernetes\.pod\.namespace)$/;

const candidatesIn = textSearch(
  (text, key) => /[./:]/.test(text) || /namespace|^(matchNames|values)$/i.test(key) || NAMESPACE_LABEL.test(key),
  NO_REFERENCES,
);

export function referencesIn(object: KubeObject): NamespaceReference[] {
  const found = candidatesIn(object)
    .filter(({ path }) => !isIdentity(path))
    .flatMap((each) => inField(object, each) ?? inText(object, each));
  return object.kind === 'ClusterRoleBinding' ? [...found, ...bareSubjects(object)] : found;
}

const PUBLIC_HOSTS = new Map<string, readonly string[]>([
  ['Ingress.networking.k8s.io', ['spec rules * host', 'spec tls * hosts *']],
  ['Gateway.gateway.networking.k8s.io', ['spec listeners * hostname']],
  ...['HTTP', 'GRPC', 'TLS'].map((sort) => [`${sort}Route.gateway.networking.k8s.io`, ['spec hostnames *']] as const),
  ['Gateway.networking.istio.io', ['spec servers * hosts *']],
  ['Route.route.openshift.io', ['spec host']],
  ['Service', ['metadata annotations external-dns.alpha.kubernetes.io/hostname']],
]);

/** The hosts under which an object serves the world outside. One such as `web.dev` only looks like a Service's. */
export function publicHostsOf(object: KubeObject): string[] {
  return (PUBLIC_HOSTS.get(groupKindOf(object)) ?? [])
    .flatMap((pattern) => pathsMatching(object, pattern.split(' ')))
    .flatMap((path) => stringAt(object, ...path) ?? []);
}

/** The object's own name and namespace, and the labels by which it picks pods. */
export function isIdentity(path: Path): boolean {
  if (path[0] === 'metadata') return path[1] !== 'annotations';
  return path.at(-2) === 'selector';
}

/** A field that holds a namespace and nothing else. */
function inField(object: KubeObject, { path, text }: Text): NamespaceReference | undefined {
  const keys = path.filter((step) => typeof step === 'string');
  const [key = '', above = ''] = keys.toReversed();
  const map = objectAt(object, ...path.slice(0, path.lastIndexOf(key)));
  const whole = { path, span: [0, text.length], namespace: text } as const;
  const label = key === 'values' ? (stringAt(map, 'key') ?? '') : key;
  if (NAMESPACE_LABEL.test(label) || (NAMESPACE_LIST.test(key) && typeof path.at(-1) === 'number')) {
    const scope = path.lastIndexOf('namespaceSelector');
    const peer = scope < 0 ? map : objectAt(object, ...path.slice(0, scope));
    const selector = objectAt(peer, 'podSelector') ?? objectAt(peer, 'labelSelector') ?? objectAt(peer, 'selector');
    return { ...whole, selector };
  }
  const [, prefix, initial] = NAMESPACE_KEY.exec(key) ?? [];
  if (prefix === undefined || /^(matchLabels|data|stringData)$/.test(above)) return undefined;
  // As in name and namespace, or secretName and secretNamespace.
  const named = [`${prefix}${initial}ame`, prefix || 'secretName'].find((each) => typeof own(map, each) === 'string');
  const kind = (prefix === '' && stringAt(map, 'kind')) || kindIn(named ?? '') || kindIn(above);
  if (named !== undefined) return { ...whole, kind, name: stringAt(map, named) };
  // A ReferenceGrant admits all objects of a kind.
  return above === 'from' && kind ? { ...whole, kind } : undefined;
}

function inText(object: KubeObject, { path, text }: Text): NamespaceReference[] {
  if (!/[./]|system:/.test(text)) return [];
  const caption = captionOf(object, path);
  const find = (pattern: RegExp, kindOf: (flag?: string) => string | undefined): NamespaceReference[] =>
    (text.search(pattern) < 0 ? [] : [...text.matchAll(pattern)]).flatMap(
      ({ groups: { namespace = '', name, flag } = {}, indices }) => {
        const [span, kind] = [indices?.groups?.namespace, kindOf(flag)];
        // With no word of what it is, a/b may as well be an image or a chart.
        if (!span || (name && !kind)) return [];
        const isShort = text[span[0] - 1] === '.' && !text.startsWith('.svc', span[1]);
        return { path, span, namespace, kind, name, ...(isShort && { shortHost: `${name}.${namespace}` }) };
      },
    );
  return [
    ...FORMS.flatMap(([pattern, kind]) => find(pattern, () => kind)),
    ...(/host|dns|addr|server|(common|external)Name/i.test(caption) ? find(SHORT_HOST, () => 'Service') : []),
    ...(caption === 'hosts' ? find(SCOPED_HOST, () => undefined) : []),
    ...(OTHER_SLASHED.test(caption) ? [] : find(SLASHED, (flag) => kindIn(flag ?? caption))),
  ];
}

/** An account with no namespace is in `default`, as the objects that name none are. */
function bareSubjects(binding: KubeObject): NamespaceReference[] {
  return listAt(binding, 'subjects').flatMap((subject, index) => {
    const [kind, name] = [stringAt(subject, 'kind'), stringAt(subject, 'name')];
    if (kind !== 'ServiceAccount' || stringAt(subject, 'namespace') !== undefined) return [];
    return { path: ['subjects', index, 'namespace'], span: [0, 0], namespace: 'default', kind, name } as const;
  });
}

function kindIn(words: string): string | undefined {
  return KINDS.find(([pattern]) => pattern.test(words))?.[1];
}
