// The forms that the API server demands of single values.
import { isObject, type Json } from '../../../json.js';
import { listSome, suggest } from '../../../words.js';
import { isLabelKey, isLabelValue, LABEL_FORM } from '../../labels.js';
import { amountOf } from '../../quantity.js';
import { isAddress, isCidr } from '../formats.js';
import { NOT_A_CHOICE } from '../values.js';
import { below, type Form, fault, faultsOf } from './check.js';

export function text(name: string, remedy: string, test: RegExp | ((value: string) => boolean)): Form {
  const accepts = test instanceof RegExp ? (value: string) => test.test(value) : test;
  const found = fault('', `is not ${name}`, remedy);
  return (value) => typeof value === 'string' && !accepts(value) && found;
}

/** The first fault that one of these forms finds. */
export const allOf =
  (...forms: Form[]): Form =>
  (value, context) =>
    forms.reduce<ReturnType<Form>>((found, form) => found || form(value, context), undefined);

/** A form that Kubernetes demands only before some release. */
export const before =
  (release: number, form: Form): Form =>
  (value, context) =>
    context.release < release && form(value, context);

export function choice(choices: string): Form {
  const names = choices.split(' ');
  return (value) =>
    typeof value === 'string' &&
    !names.includes(value) &&
    fault('', NOT_A_CHOICE, suggest(value, names, `The choices are ${listSome(names, 12)}.`));
}

export function range(least: number, most = Infinity): Form {
  const remedy = most === Infinity ? `Make it at least ${least}.` : `Use a number from ${least} to ${most}.`;
  return (value) =>
    (typeof value === 'number' || typeof value === 'bigint') &&
    (value < least || value > most) &&
    fault('', value < least ? 'is too small' : 'is too large', remedy);
}

/** A map whose keys and values have these forms. */
export function mapOf(keys: Form, values?: Form): Form {
  return (map, context) =>
    isObject(map) &&
    faultsOf(Object.keys(map), (key) => below([key], keys(key, context) || values?.(map[key] ?? null, context)));
}

const PART = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = new RegExp(`^(?=.{1,253}$)${PART}(\\.${PART})*$`);
const ENDS = 'with a letter or digit at each end';

export const isSubdomain = (name: string): boolean => SUBDOMAIN.test(name);
export const dnsLabel = text(
  'a valid name',
  `Use at most 63 lower-case letters, digits and "-", ${ENDS}.`,
  new RegExp(`^(?=.{1,63}$)${PART}$`),
);
export const letterFirst = allOf(dnsLabel, text('a valid name', 'Start it with a letter.', /^[a-z]/));
export const serviceName = allOf(dnsLabel, before(36, letterFirst));
export const subdomain = text(
  'a valid name',
  `Use at most 253 lower-case letters, digits, "-" and ".", ${ENDS} and beside each ".".`,
  SUBDOMAIN,
);
/** A form that is judged after `ignored` has been replaced. */
export const apartFrom =
  (ignored: RegExp, replacement: string, form: Form): Form =>
  (value, context) =>
    typeof value === 'string' && form(value.replace(ignored, replacement), context);
export const anyCase =
  (form: Form): Form =>
  (value, context) =>
    typeof value === 'string' && form(value.toLowerCase(), context);
export const longest = (most: number): Form =>
  text('short enough', `Use at most ${most} characters.`, (value) => value.length <= most);

export const pathSegment = text('a valid name', 'Use no "/" or "%".', (name) => !/[/%]|^\.\.?$/.test(name));
export const qualifiedName = text(
  'a valid name',
  `Use ${LABEL_FORM}, after an optional prefix such as "example.com/".`,
  isLabelKey,
);
export const labelValue = text('a valid label value', `Use ${LABEL_FORM}.`, isLabelValue);
export const labels = mapOf(qualifiedName, labelValue);
export const domainPath = text('a path under a domain', 'Write it like example.com/name.', (value) => {
  const [, domain = ''] = /^([^/]+)\/[\w/.~%!$&'()*+,;=:-]+/.exec(value) ?? [];
  return isSubdomain(domain);
});
export const dataKey = text(
  'a valid key',
  'Use at most 253 letters, digits, "-", "_" and ".", and do not start with "..".',
  /^(?!\.$|\.\.)[\w.-]{1,253}$/,
);

export const notNegative = range(0);
export const positive = range(1);
export const portNumber = range(1, 65_535);
export const portName = text(
  'a valid port name',
  `Use at most 15 lower-case letters, digits and single "-", ${ENDS} and at least one letter. A port number takes no quotes.`,
  /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/,
);
export const port = allOf(portNumber, portName);
export const address = text('an IP address', 'Write it like 192.0.2.1 or 2001:db8::1.', isAddress);
export const addressRange = text('an address range', 'Write it like 192.0.2.0/24.', isCidr);

export const countOrPercent = allOf(
  notNegative,
  text('a percentage', 'Write it like 25%, or as a number with no quotes.', /^\d+%$/),
);
export const countOrShare = allOf(
  countOrPercent,
  text('100% or less', 'Lower it.', (value) => Number.parseInt(value, 10) <= 100),
);
export const isZero = (value: Json | undefined): boolean =>
  value === 0 || (typeof value === 'string' && /^0+%$/.test(value));

export const amount: Form = (value) => (amountOf(value) ?? 0) < 0 && fault('', 'is negative', 'Make it at least 0.');
export const positiveAmount: Form = (value) =>
  (amountOf(value) ?? 1) <= 0 && fault('', 'is too small', 'Make it more than 0.');

export const noBacksteps = text('a direct path', 'Remove the ".." from it.', (path) => !path.split('/').includes('..'));
export const absolutePath = text('an absolute path', 'Start it with "/".', /^\//);
export const relativePath = allOf(text('a relative path', 'Remove the "/" at its start.', /^(?!\/)/), noBacksteps);
export const filePath = allOf(relativePath, text('a valid path', 'Do not start it with "..".', /^(?!\.\.)/));
export const fileMode: Form = (value) =>
  typeof value === 'number' &&
  (value < 0 || value > 0o777) &&
  fault('', 'is not a file mode', 'Use a number from 0 to 511, which is 0777 in octal.');
