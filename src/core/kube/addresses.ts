import { BlockList, isIP, SocketAddress } from 'node:net';

/** On a ServiceExport: the IP addresses, joined by commas, at which other clusters reach its Service. */
export const ADDRESSES_ANNOTATION = 'fanfold.dev/addresses';
/** The most endpoints that an EndpointSlice may hold. */
export const MOST_ADDRESSES = 1000;

export type AddressFamily = 'IPv4' | 'IPv6';

export interface Address {
  readonly family: AddressFamily;
  /** In canonical form, which is the only one that an EndpointSlice should hold. */
  readonly ip: string;
}

export interface BadAddress {
  readonly problem: string;
  readonly remedy: string;
}

const UNREACHABLE = [
  ['an unspecified', '0.0.0.0', 32],
  ['an unspecified', '::', 128],
  ['a loopback', '127.0.0.0', 8],
  ['a loopback', '::1', 128],
  ['a link-local', '169.254.0.0', 16],
  ['a link-local', 'fe80::', 10],
  ['a multicast', '224.0.0.0', 4],
  ['a multicast', 'ff00::', 8],
  ['the broadcast', '255.255.255.255', 32],
] as const;

let unreachable: readonly { readonly what: string; readonly range: BlockList }[] | undefined;

/** Reads an address that an EndpointSlice may hold and that another cluster could reach. */
export function parseAddress(text: string): Address | BadAddress {
  const quoted = JSON.stringify(text);
  if (isIP(text) === 0 || text.includes('%')) {
    return {
      problem: `${quoted} is not an IP address`,
      remedy: 'Give an IPv4 or IPv6 address, with no port or prefix length. kube-proxy cannot forward to a host name.',
    };
  }
  const address = new SocketAddress({ address: text, family: familyOf(text) });
  if (address.family === 'ipv6' && address.address.includes('.')) {
    return { problem: `${quoted} is an IPv4 address written as IPv6`, remedy: 'Write it as four numbers with dots.' };
  }
  unreachable ??= UNREACHABLE.map(([what, network, prefix]) => {
    const range = new BlockList();
    range.addSubnet(network, prefix, familyOf(network));
    return { what, range };
  });
  const found = unreachable.find(({ range }) => range.check(address));
  if (found) {
    return {
      problem: `${quoted} is ${found.what} address`,
      remedy: "Give an address that other clusters can reach, such as that of the Service's load balancer.",
    };
  }
  return { family: address.family === 'ipv4' ? 'IPv4' : 'IPv6', ip: address.address };
}

function familyOf(ip: string): 'ipv4' | 'ipv6' {
  return ip.includes(':') ? 'ipv6' : 'ipv4';
}
