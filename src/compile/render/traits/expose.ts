import { compact, isObject, type JsonObject, listAt, objectAt, type StringMap, setIn } from '../../../core/json.js';
import { type LabelSelector, requirementsOf } from '../../../core/kube/labels.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { type Shape, shape, type TypeOf } from '../../../core/shape.js';
import { defineTrait, type Refusal, type TraitContext } from '../trait.js';
import { emittedFor, followIdentity, type OwnerChange } from './shared/owners.js';
import { allContainers, podSpecOf } from './shared/pods.js';
import { followSelector, hasSelectablePods, selectPods } from './shared/selectors.js';

const range = { minimum: 1, maximum: 65535 };
const portFields = shape.object(
  'A port of the Service, or just its number.',
  {
    port: shape.integer('The port that clients connect to.', range),
    targetPort: shape.intOrString("The pods' port, by number or name. Default: the same as port.", range),
    name: shape.string("Default: the container port's name; failing that, one like tcp-80 when there are several."),
    protocol: shape.enum('Default: TCP.', ['TCP', 'UDP', 'SCTP']),
    appProtocol: shape.string('A hint for proxies, such as http.'),
    nodePort: shape.integer('For the types NodePort and LoadBalancer.', range),
  },
  ['port'],
);
type Port = TypeOf<typeof portFields>;
const portShape: Shape<Port | number> = { ...(portFields as JsonObject), ...range, type: ['integer', 'object'] };

export const expose = defineTrait({
  type: 'expose',
  description: "Adds a Service for the object's pods.",
  appliesTo: 'Objects that run pods. Without ports, those whose containers declare some.',
  schema: shape.object('', {
    ports: shape.list('Default: every port that the containers declare.', portShape, { minItems: 1 }),
    type: shape.enum('Default: ClusterIP.', ['ClusterIP', 'NodePort', 'LoadBalancer']),
    name: shape.string("The Service's name. Default: the object's."),
  }),
  example: {
    target: { name: 'web' },
    properties: { name: 'web-public', type: 'LoadBalancer', ports: [{ port: 80, targetPort: 'http' }] },
  },
  suits: (object, { ports }, context) =>
    hasSelectablePods(object, context) && (ports ?? declaredPorts(object, context)).length > 0,
  apply(owner, { ports, type, name = owner.metadata.name }, context) {
    const { object, selector } = selectPods(owner, context);
    const labels = labelsOf(selector);
    if (labels === undefined) return NOT_EQUALITIES;
    const declared = declaredPorts(object, context);
    const wanted = ports?.map((port) => (typeof port === 'number' ? { port } : port)) ?? declared;
    const refusal = refusePorts(wanted, declared, type);
    if (refusal !== undefined) return refusal;
    const spec = compact({ type, selector: labels, ports: withNames(wanted, declared) });
    const service = setIn(emittedFor(object, 'v1', 'Service', spec), ['metadata', 'name'], name);
    return { object, emit: [{ object: service, follow }] };
  },
});

const NOT_EQUALITIES: Refusal = {
  refused: "a Service cannot express the object's selector",
  remedy: 'Write the selector with matchLabels, or write the Service yourself.',
};

function labelsOf(selector: LabelSelector): StringMap | undefined {
  const requirements = requirementsOf(selector);
  const pairs = requirements.flatMap(({ key, operator, values = [] }) =>
    operator === 'In' && values.length === 1 ? values.map((value) => [key, value] as const) : [],
  );
  return pairs.length === requirements.length ? Object.fromEntries(pairs) : undefined;
}

const keyOf = ({ protocol = 'TCP', port }: Port): string => `${protocol.toLowerCase()}-${port}`;

/** An init container serves traffic only when it keeps running. */
function declaredPorts(object: KubeObject, context: TraitContext): Port[] {
  const spec = podSpecOf(object, context);
  const ports = allContainers(spec)
    .filter((container) => container.restartPolicy === 'Always' || listAt(spec, 'containers').includes(container))
    .flatMap((container) => listAt(container, 'ports').filter(isObject))
    .filter(({ containerPort, protocol = 'TCP' }) => typeof containerPort === 'number' && typeof protocol === 'string')
    .map(({ name, containerPort, protocol }) => compact({ name, port: containerPort, protocol }) as Port);
  return ports.filter((port, index) => ports.findIndex((each) => keyOf(each) === keyOf(port)) === index);
}

/** When a Service has several ports, each needs a unique name. */
function withNames(ports: readonly Port[], declared: readonly Port[]): JsonObject[] {
  const entryName = ({ name, port, targetPort = port, protocol }: Port): string | undefined =>
    name ??
    (typeof targetPort === 'string'
      ? targetPort
      : declared.find((each) => keyOf(each) === keyOf({ port: targetPort, protocol }))?.name);
  return ports.map((port) => {
    const isShared = ports.some((other) => other !== port && entryName(other) === entryName(port));
    const name = (isShared ? undefined : entryName(port)) ?? (ports.length > 1 ? keyOf(port) : undefined);
    return compact({ name, ...port, targetPort: port.targetPort ?? port.port });
  });
}

function refusePorts(ports: readonly Port[], declared: readonly Port[], type = 'ClusterIP'): Refusal | undefined {
  for (const [index, port] of ports.entries()) {
    const refuse = (refused: string, remedy: string): Refusal => ({ refused, remedy, path: ['ports', index] });
    const { targetPort, nodePort } = port;
    if (ports.findIndex((each) => keyOf(each) === keyOf(port)) < index) {
      return refuse(`port ${port.port} is listed twice`, 'Remove one.');
    }
    if (typeof targetPort === 'string' && !declared.some(({ name }) => name === targetPort)) {
      return refuse(
        `no container has a port named "${targetPort}"`,
        'Use a name that a container declares, or a number.',
      );
    }
    if (nodePort !== undefined && type === 'ClusterIP') {
      return refuse('a ClusterIP Service has no nodePort', 'Set type to NodePort or LoadBalancer.');
    }
  }
  return undefined;
}

function follow(service: KubeObject, owner: OwnerChange, context: TraitContext): KubeObject | Refusal {
  const moved = followIdentity(service, owner);
  const current = { matchLabels: objectAt(service, 'spec', 'selector') as StringMap | undefined };
  const selector = followSelector(current, owner, context);
  if (selector === current) return moved;
  if ('refused' in selector) return selector;
  const labels = labelsOf(selector);
  return labels === undefined ? NOT_EQUALITIES : setIn(moved, ['spec', 'selector'], labels);
}
