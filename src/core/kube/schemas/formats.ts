import { isIP, isIPv6 } from 'node:net';
import { own } from '../../json.js';
import type { SchemaNode } from './node.js';
import type { Fault } from './problem.js';

interface Format extends Fault {
  readonly accepts: (text: string) => boolean;
}

function format(name: string, example: string, test: RegExp | ((text: string) => boolean)): Format {
  const accepts = test instanceof RegExp ? (text: string) => test.test(text) : test;
  return { says: `is not ${name}`, remedy: `Write it like ${example}.`, accepts };
}

/** The API server lets an octet have leading zeros. */
function isIPv4(text: string): boolean {
  const octets = text.split('.');
  return octets.length === 4 && octets.every((octet) => /^\d+$/.test(octet) && Number(octet) < 256);
}

export const isAddress = (text: string): boolean => isIPv4(text) || isIPv6(text);

export function isCidr(text: string): boolean {
  const [, address = '', bits] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  return isIPv4(address) ? Number(bits) <= 32 : isIP(address) !== 0 && Number(bits) <= 128;
}

const DATE = String.raw`\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])`;
const timestamp = format(
  'a timestamp',
  '2026-01-31T12:00:00Z',
  new RegExp(String.raw`^${DATE}T\d\d?:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:\d\d)`, 'i'),
);

/** Some of these are looser than the API server's rules. None may refuse what the server accepts. */
const FORMATS: Readonly<Record<string, Format>> = {
  byte: {
    says: 'is not valid base64',
    remedy: 'Encode the value as base64. A Secret takes plain text under stringData.',
    accepts: (text) => {
      const joined = text.replace(/[\r\n]/g, '');
      return joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined);
    },
  },
  'date-time': timestamp,
  datetime: timestamp,
  date: format('a date', '2026-01-31', new RegExp(`^${DATE}$`)),
  duration: format('a duration', '90s or 1h30m', /^[+-]?0$|\d\.?\s*[a-zµμ]/i),
  ipv4: format('an IPv4 address', '192.0.2.1', (text) => isIPv4(text) || (isIPv6(text) && text.includes('.'))),
  ipv6: format('an IPv6 address', '2001:db8::1', isIPv6),
  cidr: format('an address range', '192.0.2.0/24', isCidr),
  mac: format('a MAC address', '00:00:5e:00:53:01', /^[\da-f:.-]{12,59}$/i),
  uuid: format('a UUID', '123e4567-e89b-12d3-a456-426614174000', /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i),
  hostname: format('a host name', 'shop.example.com', /^[\p{L}\p{S}\d.-]{1,255}$/u),
  email: format('an email address', 'team@example.com', /.@./),
  uri: format('a URI', 'https://example.com/path', /^([a-z][a-z\d+.-]*:|\/|\*$)/i),
};

export function hasFormat(text: string, name: string): boolean {
  return own(FORMATS, name)?.accepts(text) ?? true;
}

export function formatFault(text: string, { schema }: SchemaNode): Fault | undefined {
  const known = schema.format === undefined ? undefined : own(FORMATS, schema.format);
  return known === undefined || known.accepts(text) ? undefined : known;
}
