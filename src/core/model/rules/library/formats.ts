// The named formats, as in `format.dns1123Label().validate(name)`.
import { DNS_LABEL, isLabelKey, isLabelValue } from '../../../kube/labels.js';
import { hasFormat } from '../../../kube/schemas/formats.js';
import { Optional, Typed } from '../values.js';
import type { Library } from './basics.js';
import { readUrl } from './network.js';

type Test = (text: string) => boolean;

const label: Test = (text) => text.length <= 63 && DNS_LABEL.test(text);
const NAMES: Readonly<Record<string, Test>> = {
  dns1123Label: label,
  dns1123Subdomain: (text) => text.length <= 253 && text.split('.').every((part) => DNS_LABEL.test(part)),
  dns1035Label: (text) => label(text) && /^[a-z]/.test(text),
};

const TESTS: readonly (readonly [string, Test])[] = [
  ...Object.entries(NAMES),
  ...Object.entries(NAMES).map(
    ([name, test]) => [`${name}Prefix`, (text: string) => test(text.replace(/.-$/, 'a'))] as const,
  ),
  ...['uuid', 'byte', 'date', 'datetime'].map((name) => [name, (text: string) => hasFormat(text, name)] as const),
  ['qualifiedName', isLabelKey],
  ['labelValue', isLabelValue],
  ['uri', (text) => readUrl(text) !== undefined],
];

const FORMATS = new Map(TESTS.map(([name, test]) => [name, new Typed('Format', name, test)]));

export const formats: Library = {
  ...Object.fromEntries([...FORMATS].map(([name, format]) => [`format.${name}()`, () => format])),
  'format.named(string)': (name: string) => new Optional(FORMATS.get(name)),
  'validate(Format, string)': ({ text: name, value: test }: Typed<Test>, text: string) =>
    new Optional(test(text) ? undefined : [`must have the format ${name}`]),
};
