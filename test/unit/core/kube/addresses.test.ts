import { expect, it } from 'vitest';
import { parseAddress } from '../../../../src/core/kube/addresses.js';

it.each([
  ['192.0.2.1', 'IPv4', '192.0.2.1'],
  ['10.0.0.1', 'IPv4', '10.0.0.1'],
  ['2001:0DB8:0:0::0001', 'IPv6', '2001:db8::1'],
  ['fd00::1', 'IPv6', 'fd00::1'],
  ['64:ff9b::192.0.2.1', 'IPv6', '64:ff9b::c000:201'],
])('reads %s', (text, family, ip) => {
  expect(parseAddress(text)).toEqual({ family, ip });
});

it.each([
  ...['', 'lb.example.com', '192.0.2.256', '192.0.2', '192.0.02.1', '192.0.2.1:80', '192.0.2.0/24', ' 192.0.2.1'].map(
    (text) => [text, 'is not an IP address'],
  ),
  ['[2001:db8::1]', 'is not an IP address'],
  ['2001:db8::1%eth0', 'is not an IP address'],
  ['::ffff:c000:201', 'is an IPv4 address written as IPv6'],
  ['0.0.0.0', 'is an unspecified address'],
  ['::', 'is an unspecified address'],
  ['127.1.2.3', 'is a loopback address'],
  ['0:0:0:0:0:0:0:1', 'is a loopback address'],
  ['169.254.1.1', 'is a link-local address'],
  ['fe80::1', 'is a link-local address'],
  ['224.0.0.1', 'is a multicast address'],
  ['ff02::1', 'is a multicast address'],
  ['255.255.255.255', 'is the broadcast address'],
])('refuses "%s"', (text, problem) => {
  expect(parseAddress(text).problem).toBe(`"${text}" ${problem}`);
});
