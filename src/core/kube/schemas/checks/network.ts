import { BlockList, isIPv6 } from 'node:net';
import { type JsonObject, listAt, stringAt } from '../../../json.js';
import { isAddress, isCidr } from '../formats.js';
import {
  atMost,
  atMostOne,
  type Check,
  distinct,
  exactlyOne,
  type Form,
  fault,
  forbids,
  formAt,
  inside,
  neededWith,
  needs,
  needsAny,
  noRepeats,
  onlyWith,
  type Table,
  upTo,
  when,
} from './check.js';
import {
  absolutePath,
  address,
  addressRange,
  allOf,
  apartFrom,
  choice,
  dnsLabel,
  domainPath,
  labels,
  longest,
  pathSegment,
  port,
  portName,
  portNumber,
  qualifiedName,
  range,
  serviceName,
  subdomain,
  text,
} from './forms.js';

const reachable = allOf(
  address,
  text(
    'an address that other machines can reach',
    'Use no loopback, link-local or unspecified address.',
    (ip) => !/^(127\.|169\.254\.|224\.0\.0\.|0\.0\.0\.0$|::1?$|fe80:)/i.test(ip),
  ),
);
const clusterAddress: Form = (value, context) => value !== 'None' && address(value, context);
const wildcardHost = apartFrom(/^\*\./, 'a.', subdomain);

const isHeadless = (spec: JsonObject): boolean => spec.clusterIP === 'None';
const isExposed = ({ type }: JsonObject): boolean => type === 'NodePort' || type === 'LoadBalancer';

const firstAddress: Check = ({ clusterIP, clusterIPs }) =>
  clusterIPs &&
  stringAt(clusterIPs, 0) !== clusterIP &&
  fault('clusterIPs', 'must start with clusterIP', 'Set clusterIP to its first item.');

const exceptionsInside: Check = ({ cidr, except }) => {
  const parse = (range: unknown): readonly [string, number, 'ipv4' | 'ipv6'] | undefined => {
    // Node does not read an octet with a leading zero.
    if (typeof range !== 'string' || !isCidr(range) || /(^|\.)0\d|:.*\./.test(range)) return undefined;
    const [ip = '', bits] = range.split('/');
    return [ip, Number(bits), isIPv6(ip) ? 'ipv6' : 'ipv4'];
  };
  const outer = except ? parse(cidr) : undefined;
  if (outer === undefined) return undefined;
  const block = new BlockList();
  block.addSubnet(...outer);
  return listAt(except).map((each, index) => {
    const inner = parse(each);
    const isOutside = inner && (inner[1] <= outer[1] || inner[2] !== outer[2] || !block.check(inner[0], inner[2]));
    return isOutside && fault(['except', index], 'is not a part of cidr', 'Give a smaller range that lies inside it.');
  });
};

const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';
const oneClass: Check = ({ metadata, spec }) => {
  const [annotated, named] = [stringAt(metadata, 'annotations', CLASS_ANNOTATION), stringAt(spec, 'ingressClassName')];
  // The server refuses this only in a new Ingress.
  const found = fault(
    'spec.ingressClassName',
    `differs from the annotation ${CLASS_ANNOTATION}`,
    'Remove the annotation.',
  );
  return annotated !== undefined && named !== undefined && annotated !== named && { ...found, isWarning: true };
};

export const NETWORK: Table = {
  'core.v1.EndpointAddress': [{ ip: reachable, hostname: dnsLabel, nodeName: subdomain }, needs('ip')],
  'core.v1.EndpointPort': [{ name: dnsLabel, port: portNumber, appProtocol: qualifiedName }, needs('port')],
  'core.v1.EndpointSubset': [
    needsAny('addresses notReadyAddresses'),
    when(({ ports }) => listAt(ports).length > 1, inside('ports', needs('name', 'when there are several ports'))),
  ],
  'core.v1.Service': [{ 'metadata.name': serviceName }],
  'core.v1.ServicePort': [
    { name: dnsLabel, 'port nodePort': portNumber, targetPort: port, appProtocol: qualifiedName },
    needs('port'),
  ],
  'core.v1.ServiceSpec': [
    {
      selector: labels,
      'clusterIP clusterIPs': clusterAddress,
      externalIPs: reachable,
      healthCheckNodePort: portNumber,
      loadBalancerClass: qualifiedName,
      loadBalancerSourceRanges: apartFrom(/^\s+|\s+$/g, '', addressRange),
      trafficDistribution: choice('PreferClose PreferSameZone PreferSameNode'),
    },
    distinct('ports', 'name'),
    distinct('ports', 'nodePort', { protocol: 'TCP' }),
    when((spec) => spec.type !== 'ExternalName' && !isHeadless(spec), needs('ports', 'unless the Service is headless')),
    when(
      ({ type = 'ClusterIP' }) => type === 'ClusterIP',
      inside(
        'ports',
        ({ nodePort }) =>
          nodePort && fault('nodePort', 'cannot be set when type is ClusterIP', 'Remove it, or change the type.'),
      ),
    ),
    (spec) =>
      isExposed(spec) &&
      isHeadless(spec) &&
      fault('clusterIP', 'cannot be None with this type', 'Remove it, or use the type ClusterIP.'),
    when(
      (spec) => !isExposed(spec) && !spec.externalIPs,
      forbids('externalTrafficPolicy', 'unless the Service can be reached from outside'),
    ),
    onlyWith(
      'type',
      'LoadBalancer',
      'allocateLoadBalancerNodePorts healthCheckNodePort loadBalancerClass loadBalancerSourceRanges',
    ),
    onlyWith('externalTrafficPolicy', 'Local', 'healthCheckNodePort'),
    neededWith('type', 'ExternalName', 'externalName'),
    when(
      ({ type }) => type === 'ExternalName',
      formAt('externalName', apartFrom(/\.$/, '', subdomain)),
      forbids('clusterIP clusterIPs ipFamilies ipFamilyPolicy', 'when type is ExternalName'),
    ),
    when(
      ({ sessionAffinity }) => sessionAffinity === 'ClientIP',
      formAt('sessionAffinityConfig.clientIP.timeoutSeconds', range(1, 86_400)),
    ),
    firstAddress,
    atMost('clusterIPs', 2),
    noRepeats('ipFamilies'),
    when(({ ipFamilyPolicy }) => ipFamilyPolicy === 'SingleStack', atMost('ipFamilies', 1), atMost('clusterIPs', 1)),
  ],
  'discovery.v1.Endpoint': [{ hostname: dnsLabel, nodeName: subdomain }, needs('addresses'), atMost('addresses', 100)],
  'discovery.v1.EndpointPort': [
    { name: (name, context) => name !== '' && dnsLabel(name, context), appProtocol: qualifiedName },
  ],
  'discovery.v1.EndpointSlice': [
    needs('addressType'),
    distinct('ports', 'name'),
    ...['IPv4', 'IPv6'].map((family) =>
      when(
        ({ addressType }) => addressType === family,
        formAt(
          'endpoints.addresses',
          allOf(
            reachable,
            text(`an ${family} address`, 'Change it, or the addressType.', (ip) => isIPv6(ip) === (family === 'IPv6')),
          ),
        ),
      ),
    ),
  ],
  'networking.v1.HTTPIngressPath': [
    { path: absolutePath },
    when(
      ({ pathType }) => pathType === 'Exact' || pathType === 'Prefix',
      needs('path'),
      formAt(
        'path',
        text(
          'a plain path',
          'Remove "//", "/./", "/../" and "%2F" from it.',
          (path) => !/\/\/|\/\.\.?(\/|$)|%2f/i.test(path),
        ),
      ),
    ),
  ],
  'networking.v1.Ingress': [oneClass],
  'networking.v1.IngressBackend': [
    { 'resource.apiGroup': subdomain, 'resource.kind resource.name': pathSegment },
    exactlyOne('service resource'),
    inside('resource', needs('kind name')),
  ],
  'networking.v1.IngressClass': [needs('spec')],
  'networking.v1.IngressClassParametersReference': [
    { apiGroup: subdomain, 'kind name': pathSegment, namespace: dnsLabel, scope: choice('Cluster Namespace') },
    needs('kind name'),
    neededWith('scope', 'Namespace', 'namespace'),
    onlyWith('scope', 'Namespace', 'namespace'),
  ],
  'networking.v1.IngressClassSpec': [{ controller: allOf(domainPath, longest(250)) }, needs('controller')],
  'networking.v1.IngressRule': [
    {
      host: allOf(
        wildcardHost,
        text('a host name', 'An Ingress takes no IP address here. Remove the host.', (host) => !isAddress(host)),
      ),
    },
  ],
  'networking.v1.IngressServiceBackend': [{ name: serviceName }],
  'networking.v1.IngressSpec': [{ ingressClassName: subdomain }, needsAny('rules defaultBackend')],
  'networking.v1.IngressTLS': [{ hosts: wildcardHost, secretName: subdomain }],
  'networking.v1.IPBlock': [{ 'cidr except': addressRange }, exceptionsInside],
  'networking.v1.NetworkPolicyPeer': [
    needsAny('podSelector namespaceSelector ipBlock'),
    atMostOne('ipBlock podSelector'),
    atMostOne('ipBlock namespaceSelector'),
  ],
  'networking.v1.NetworkPolicyPort': [
    { port, endPort: portNumber },
    when(({ port }) => typeof port !== 'number', forbids('endPort', 'unless port is a number')),
    upTo('port', 'endPort'),
  ],
  'networking.v1.NetworkPolicySpec': [atMost('policyTypes', 2)],
  'networking.v1.ServiceBackendPort': [{ name: portName, number: portNumber }, exactlyOne('name number')],
  'networking.v1.ServiceCIDRSpec': [{ cidrs: addressRange }, needs('cidrs'), atMost('cidrs', 2)],
};
