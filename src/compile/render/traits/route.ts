import { pathsMatching } from '../../../core/field-path.js';
import { compact, getIn, isObject, type JsonObject, listAt, type Path, setIn } from '../../../core/json.js';
import { describeObject, groupKindOf, type KubeObject } from '../../../core/kube/object.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { listSome } from '../../../core/words.js';
import { defineTrait, type Emitted, isRefusal, type Refusal, type TraitContext } from '../trait.js';
import { emittedFor, followIdentity } from './shared/owners.js';
import { podTemplateOf } from './shared/pods.js';
import { servicesOf } from './shared/selectors.js';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';

const schema = shape.object(
  '',
  {
    host: shape.string('A lower-case host name with no scheme or port, such as shop.example.com or *.example.com.', {
      pattern: `^(\\*\\.)?${LABEL}(\\.${LABEL})*$`,
    }),
    paths: shape.list('Path prefixes. Default: /.', shape.string('A prefix.', { pattern: '^/' }), { minItems: 1 }),
    port: shape.intOrString("The Service's port, by number or name. Default: its only one, or the one named http."),
    name: shape.string("The route's name. Default: the object's, so a second host needs a name of its own.", {
      minLength: 1,
    }),
    class: shape.string("The IngressClass. Default: the cluster's default class."),
    tlsSecret: shape.string("The Secret with the Ingress's certificate."),
    gateway: shape.string('A Gateway, as name or namespace/name. Makes an HTTPRoute instead of an Ingress.', {
      pattern: '^([^/]+/)?[^/]+$',
    }),
  },
  ['host'],
);
type Properties = TypeOf<typeof schema>;

const isService = (object: KubeObject): boolean => groupKindOf(object) === 'Service';

export const route = defineTrait({
  type: 'route',
  description: "Sends a host's HTTP traffic to a Service, through an Ingress or an HTTPRoute.",
  appliesTo: 'Services. When the target picks none, objects whose pods one Service selects.',
  schema,
  example: {
    target: { name: 'web' },
    properties: { host: 'shop.${{ cluster.labels.region }}.example.com', class: 'nginx', tlsSecret: 'shop-tls' },
  },
  suits: (object, _properties, context) =>
    isService(object) || (podTemplateOf(object, context) !== undefined && !context.targets.some(isService)),
  check: (objects, properties) => refuseMixed(properties) ?? refuseSeveral(objects),
  apply(object, properties, context) {
    const service = isService(object) ? object : serviceOf(object, context);
    if (isRefusal(service)) return service;
    const port = portOf(service, properties.port);
    if (typeof port !== 'number') return port;
    // The backend follows a rename only if the object is the Service, or "expose" made the Service from it.
    const sharesName = service === object || context.applied.includes('expose');
    const make = properties.gateway === undefined ? ingress : httpRoute;
    const made = make(object, service.metadata.name, port, properties);
    const named = setIn(made, ['metadata', 'name'], properties.name ?? object.metadata.name);
    return { object, emit: [{ object: named, follow: follower(port, sharesName) }] };
  },
});

function refuseMixed(properties: Properties): Refusal | undefined {
  const other = (['class', 'tlsSecret'] as const).find((name) => name in properties);
  if (properties.gateway === undefined || other === undefined) return undefined;
  return {
    refused: `${other} is for an Ingress, but gateway asks for an HTTPRoute`,
    remedy: 'Keep one of the two. With a Gateway, the certificate belongs to its listener.',
    path: [other],
  };
}

function refuseSeveral(objects: readonly KubeObject[]): Refusal | undefined {
  if (objects.length < 2) return undefined;
  return {
    refused: `one host and path cannot lead to all of ${listSome(objects.map(describeObject))}`,
    remedy: 'Pick one with "target".',
  };
}

function serviceOf(owner: KubeObject, context: TraitContext): KubeObject | Refusal {
  const [service, ...others] = servicesOf(owner, context.objects, context);
  if (service === undefined)
    return { refused: 'no Service selects its pods', remedy: 'Add one first, as with "expose".' };
  if (others.length === 0) return service;
  return { refused: 'several Services select its pods', remedy: 'Pick one of them with "target".' };
}

const portsOf = (service: KubeObject): JsonObject[] => listAt(service, 'spec', 'ports').filter(isObject);

function portOf(service: KubeObject, wanted: number | string | undefined): number | Refusal {
  const ports = portsOf(service);
  const key = wanted ?? (ports.length === 1 ? ports[0]?.port : 'http');
  const found = ports.find(({ name, port }) => name === key || port === key)?.port;
  if (typeof found === 'number') return found;
  const numbers = ports.flatMap(({ port }) => (typeof port === 'number' ? String(port) : []));
  const problem = wanted !== undefined ? `no port ${wanted}` : ports.length > 1 ? 'several ports' : 'no port';
  return {
    refused: `${describeObject(service)} has ${problem}`,
    remedy: numbers.length > 0 ? `Set "port" to one of ${listSome(numbers)}.` : 'Give the Service a port.',
    path: ['port'],
  };
}

function ingress(owner: KubeObject, name: string, port: number, properties: Properties): KubeObject {
  const { host, paths = ['/'], tlsSecret } = properties;
  const backend = { service: { name, port: { number: port } } };
  const spec = compact({
    ingressClassName: properties.class,
    tls: tlsSecret === undefined ? undefined : [{ hosts: [host], secretName: tlsSecret }],
    rules: [{ host, http: { paths: paths.map((path) => ({ path, pathType: 'Prefix', backend })) } }],
  });
  return emittedFor(owner, 'networking.k8s.io/v1', 'Ingress', spec);
}

function httpRoute(
  owner: KubeObject,
  name: string,
  port: number,
  { host, paths = ['/'], gateway = '' }: Properties,
): KubeObject {
  const [gatewayName, namespace] = gateway.split('/').reverse();
  return emittedFor(owner, 'gateway.networking.k8s.io/v1', 'HTTPRoute', {
    parentRefs: [compact({ name: gatewayName, namespace })],
    hostnames: [host],
    rules: [
      { matches: paths.map((value) => ({ path: { type: 'PathPrefix', value } })), backendRefs: [{ name, port }] },
    ],
  });
}

const BACKEND_NAMES: readonly Path[] = [
  ['spec', 'rules', '*', 'http', 'paths', '*', 'backend', 'service', 'name'],
  ['spec', 'rules', '*', 'backendRefs', '*', 'name'],
];

function follower(port: number, sharesName: boolean): Emitted['follow'] {
  return (emitted, owner) => {
    const { before, after } = owner;
    const serves = (service: KubeObject): boolean =>
      isService(service) && portsOf(service).some((each) => each.port === port);
    if (serves(before) && !serves(after)) {
      return {
        refused: `"route" sends traffic to port ${port}, which would be gone`,
        remedy: 'Change the Service before "route" applies.',
      };
    }
    return (sharesName ? BACKEND_NAMES : [])
      .flatMap((pattern) => pathsMatching(emitted, pattern))
      .filter((path) => getIn(emitted, path) === before.metadata.name)
      .reduce((changed, path) => setIn(changed, path, after.metadata.name), followIdentity(emitted, owner));
  };
}
