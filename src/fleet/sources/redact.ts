import { Diagnostics } from '../../core/diagnostics.js';
import { getIn, isList, isObject, type Json, stringAt } from '../../core/json.js';
import { bytesToText } from '../../core/kube/yaml/text.js';
import type { FileContents } from './folder.js';
import { valuesAt } from './kustomize/kustomization.js';
import { readLeniently } from './lenient.js';

/** Redacting shorter texts would also hide parts of ordinary words. */
const SHORTEST = 4;

/** Go's YAML parser quotes the text that it fails on, such as an unquoted password that starts with * or {. */
const QUOTED_BY_PARSER =
  /(unknown anchor |invalid map key: |unsupported map key of type: |cannot unmarshal !!\w+ (?=`)).*/g;

const SECRET_NAME = /(pass(word|wd|phrase)?|pwd|secret|token|credential|key|data)s?$/i;

/** A program that fails may quote its input. This hides the secrets in what it said. */
export function redact(complaint: string, secrets: readonly string[]): string {
  return (
    secrets
      .filter((secret) => secret.length >= SHORTEST)
      // A message may quote a value with escapes, or show it as a template encoded it for a Secret.
      .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), Buffer.from(secret).toString('base64')])
      .flatMap((secret) => secret.split('\n').map((line) => line.trim()))
      .filter((line) => line.length >= SHORTEST)
      .sort((a, b) => b.length - a.length)
      .reduce((text, line) => text.replaceAll(line, '***'), complaint.replace(QUOTED_BY_PARSER, '$1***'))
  );
}

/** We cannot know which values a chart puts into a Secret, so this guesses from their keys. */
export function secretsInValues(value: Json | undefined, key = ''): string[] {
  if (SECRET_NAME.test(key)) return stringsIn(value);
  // An environment variable has its name beside its value.
  if (isObject(value) && 'value' in value && SECRET_NAME.test(stringAt(value, 'name') ?? ''))
    return stringsIn(value.value);
  if (isList(value)) return value.flatMap((item) => secretsInValues(item));
  return isObject(value) ? Object.entries(value).flatMap(([name, item]) => secretsInValues(item, name)) : [];
}

export function secretsInOverlay(files: FileContents): string[] {
  return [...files.values()].flatMap((bytes) => secretsInText(bytesToText(bytes)));
}

function secretsInText(text: string): string[] {
  const envValues = [...text.matchAll(/^[\w.-]+=(.+)$/gm)].map(([, value = '']) => value);
  if (!/secret|valuesInline/i.test(text)) return envValues;
  return [...envValues, ...readLeniently(text, '', new Diagnostics()).flatMap(({ value }) => secretsInDocument(value))];
}

function secretsInDocument(value: Json): string[] {
  const at = (field: string): string[] => valuesAt(value, field.split('.')).flatMap((found) => stringsIn(found.value));
  const literals = [...at('secretGenerator.*.literals'), ...at('literals')];
  const patchesOfSecrets = valuesAt(value, ['patches', '*'])
    .filter((patch) => stringAt(patch.value, 'target', 'kind') === 'Secret')
    .flatMap((patch) => readLeniently(stringAt(patch.value, 'patch') ?? '', '', new Diagnostics()))
    .flatMap((patch) => valuesAt(patch.value, ['*', 'value']).flatMap((found) => stringsIn(found.value)));
  return [
    ...literals.map((literal) => literal.slice(literal.indexOf('=') + 1)),
    ...(getIn(value, ['kind']) === 'Secret' ? [...at('data'), ...at('stringData')] : []),
    ...[...at('patches.*.patch'), ...at('patchesStrategicMerge')].flatMap(secretsInText),
    ...patchesOfSecrets,
    ...valuesAt(value, ['helmCharts', '*', 'valuesInline']).flatMap((found) => secretsInValues(found.value)),
  ];
}

function stringsIn(value: Json | undefined): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return isList(value) || isObject(value) ? Object.values(value).flatMap(stringsIn) : [];
}
