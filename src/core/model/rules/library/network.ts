// IP addresses, address ranges and URLs.
import { isIP } from 'node:net';
import type Ipaddr from 'ipaddr.js';
import { groupBy, mapValues } from '../../../collections.js';
import { lazyPackage } from '../../../packages.js';
import { required, Typed } from '../values.js';
import type { Library } from './basics.js';

const ipaddr = lazyPackage<typeof Ipaddr>('ipaddr.js');

type Address = Typed<Ipaddr.IPv4 | Ipaddr.IPv6>;
type Range = Typed<{ readonly address: Address; readonly bits: number }>;

const address = (value: Address['value']): Address => new Typed('IP', value.toString(), value);
const range = (start: Address, bits: number): Range =>
  new Typed('CIDR', `${start.text}/${bits}`, { address: start, bits });

/** Kubernetes takes neither a zone, nor an IPv4 address written as an IPv6 one. */
function readAddress(text: string): Address | undefined {
  const parsed = isIP(text) && !text.includes('%') ? ipaddr().parse(text) : undefined;
  return parsed && parsed.range() !== 'ipv4Mapped' ? address(parsed) : undefined;
}

function readRange(text: string): Range | undefined {
  const [, written = '', bits] = /^(.*)\/(0|[1-9]\d*)$/.exec(text) ?? [];
  const start = readAddress(written);
  return start && Number(bits) <= start.value.toByteArray().length * 8 ? range(start, Number(bits)) : undefined;
}

const toAddress = (text: string): Address => required(readAddress(text), 'an IP address');
const toRange = (text: string): Range => required(readRange(text), 'an address range');

const hasAddress = ({ value: { address, bits } }: Range, { value }: Address): boolean =>
  value.kind() === address.value.kind() && value.match(address.value, bits);
const hasRange = (outer: Range, { value }: Range): boolean =>
  outer.value.bits <= value.bits && hasAddress(outer, value.address);

const within =
  (...ranges: string[]) =>
  (given: Address): boolean =>
    ranges.some((text) => hasAddress(toRange(text), given));
const isUnspecified = within('0.0.0.0/32', '::/128');
const isLoopback = within('127.0.0.0/8', '::1/128');
const isLinkLocal = within('169.254.0.0/16', 'fe80::/10');
const isForMany = within('224.0.0.0/4', '255.255.255.255/32', 'ff00::/8');

type Url = Typed<Readonly<Record<'scheme' | 'host' | 'hostname' | 'port' | 'path' | 'query', string>>>;

const URL_PARTS = /^(?:([a-z][a-z\d+.-]*):|(?=\/|\*$))(?:\/\/(?:([^/?]*)@)?([^/?]*))?([^?]*)(?:\?(.*))?$/i;
const HOST = /^(?:\[([^\]]*)\]|((?:[\w!$&'()*+,;=:<>".~\u0080-\uffff-]|%[89a-f][\da-f])*?))(?::(\d*))?$/i;

/** An absolute URL or path, read as Go does. JavaScript's URL would drop a default port, and tidy the host and path. */
export function readUrl(text: string): Url | undefined {
  // Go first checks it as the target of a request, in which a "#" is nothing special.
  return splitUrl(text) && splitUrl(text.replace(/#.*/, ''));
}

function splitUrl(text: string): Url | undefined {
  const parts = /\p{Cc}/u.test(text) ? null : URL_PARTS.exec(text);
  const [, scheme = '', user = '', host = '', path = '', query = ''] = parts ?? [];
  const [isHost, bracketed, plain, port = ''] = HOST.exec(host) ?? [];
  const hasBadPort = plain?.includes(':') && !/:\d*$/.test(host);
  const isOpaque = host === '' && !path.startsWith('/');
  if (!parts || isHost === undefined || hasBadPort || /[^\w.~!$&'()*+,;=:%@-]/.test(user)) return undefined;
  if (!isOpaque && /%(?![\da-f]{2})/i.test(path)) return undefined;
  const value = { scheme: scheme.toLowerCase(), host, hostname: bracketed ?? plain ?? '', port, query };
  return new Typed('URL', text, { ...value, path: isOpaque ? '' : path });
}

export const network: Library = {
  'ip(string)': toAddress,
  'isIP(string)': (text: string) => readAddress(text) !== undefined,
  'ip.isCanonical(string)': (text: string) => toAddress(text).text === text,
  'family(IP)': ({ value }: Address) => (value.kind() === 'ipv4' ? 4n : 6n),
  'isUnspecified(IP)': isUnspecified,
  'isLoopback(IP)': isLoopback,
  'isLinkLocalUnicast(IP)': isLinkLocal,
  'isLinkLocalMulticast(IP)': (given: Address) => within('224.0.0.0/24')(given) || /^ff[\da-f]2:/.test(given.text),
  'isGlobalUnicast(IP)': (given: Address) =>
    ![isUnspecified, isLoopback, isLinkLocal, isForMany].some((is) => is(given)),

  'cidr(string)': toRange,
  'isCIDR(string)': (text: string) => readRange(text) !== undefined,
  'ip(CIDR)': ({ value }: Range) => value.address,
  'prefixLength(CIDR)': ({ value }: Range) => BigInt(value.bits),
  'masked(CIDR)': ({ text, value }: Range) =>
    range(address((text.includes(':') ? ipaddr().IPv6 : ipaddr().IPv4).networkAddressFromCIDR(text)), value.bits),
  'containsIP(CIDR, IP)': hasAddress,
  'containsIP(CIDR, string)': (outer: Range, text: string) => hasAddress(outer, toAddress(text)),
  'containsCIDR(CIDR, CIDR)': hasRange,
  'containsCIDR(CIDR, string)': (outer: Range, text: string) => hasRange(outer, toRange(text)),

  'url(string)': (text: string) => required(readUrl(text), 'a URL'),
  'isURL(string)': (text: string) => readUrl(text) !== undefined,
  'getScheme(URL)': ({ value }: Url) => value.scheme,
  'getHost(URL)': ({ value }: Url) => value.host,
  'getHostname(URL)': ({ value }: Url) => value.hostname,
  'getPort(URL)': ({ value }: Url) => value.port,
  'getEscapedPath(URL)': ({ value }: Url) => encodeURI(value.path).replaceAll('%25', '%'),
  'getQuery(URL)': ({ value }: Url) =>
    mapValues(
      groupBy(new URLSearchParams(value.query), ([key]) => key),
      (pairs) => pairs.map(([, each]) => each),
    ),
};
