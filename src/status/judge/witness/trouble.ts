import { unique } from '../../../core/collections.js';
import { objectAt } from '../../../core/json.js';
import { describeIdentity, isSecret } from '../../../core/kube/object.js';
import type { StoredObject } from '../../../output/output.js';
import { boundedLine } from '../bounds.js';
import type { Trouble } from './witness.js';

// A sync tool passes on what the API server said, which can quote a Secret's data or a whole patch. Reports stay in git
// for ever. So of an error that may be about a Secret, only the phrases below are kept.

const SAFE_PHRASES = new RegExp(
  [
    'field is immutable',
    '(?:Invalid|Required|Unsupported|Duplicate) value',
    'Too long',
    'illegal base64 data',
    'admission webhook "[\\w.-]+" denied the request',
    'failed calling webhook "[\\w.-]+"',
    "ValidatingAdmissionPolicy '[\\w.-]+'",
    'not permitted in project [\\w.-]+',
    'exceeded quota',
    'is forbidden',
    'is being terminated',
    'decryption failed',
    'Operation terminated',
    'path (?:does not exist|not found)',
    'no clusters with this name',
    'authentication required',
    'provide credentials',
    'Unauthorized',
    'connection refused',
    'no such host',
    'i/o timeout',
    'deadline exceeded',
    'certificate',
    'not found',
    'not ready',
  ].join('|'),
  'g',
);

/** In order. They drop credentials, and whatever differs between two tries that fail alike. */
const TIDYING: readonly (readonly [RegExp, string])[] = [
  [/(:\/\/)\S*@/g, '$1***@'],
  [/(:\/\/[^\s?]*\?)[^\s'"]+/g, '$1***'],
  [/rpc error: code = \w+ desc = |error when \w+ "\/[^"]*": /g, ''],
  [/\.? Retrying attempt #\d+ at \S+| \(retried \d+ times\)\.?/g, ''],
  [/\/(?:tmp|dev\/shm)\/[\w.-]+/g, '…'],
  [/\b(?:[0-9a-f]{40}|[0-9a-f]{64})\b/g, '…'],
  [/:\d+->/g, '->'],
];
const LONGEST_DETAIL = 8192;
/** A shorter value would be found in ordinary words. */
const SHORTEST_VALUE = 4;

/** One line for a report. `objects` are those that the tool was syncing; if they are not given, any may be a Secret. */
export function describeTrouble({ summary, object, detail = '' }: Trouble, objects?: readonly StoredObject[]): string {
  const secrets = objects?.filter((each) => each.digest === '' || isSecret(each.object));
  const mayQuoteSecret =
    secrets === undefined ||
    /\bsecrets?\b/i.test(`${object?.kind} ${detail}`) ||
    (object === undefined ? secrets.length > 0 : secrets.some((each) => each.object.metadata.name === object.name));
  const text = mayQuoteSecret ? safePhrasesIn(detail) : tidied(detail, secrets);
  return boundedLine([summary, object && describeIdentity(object), text].filter(Boolean).join(': '));
}

function safePhrasesIn(detail: string): string {
  const phrases = unique(detail.slice(0, LONGEST_DETAIL).match(SAFE_PHRASES) ?? []).join('; ');
  if (detail === '') return '';
  return phrases === ''
    ? 'the cause is left out, as it may quote a Secret'
    : `${phrases} (the rest is left out, as it may quote a Secret)`;
}

function tidied(detail: string, secrets: readonly StoredObject[]): string {
  const valuesIn = (field: string): string[] =>
    secrets.flatMap(({ object }) => Object.values(objectAt(object, field) ?? {}).filter((v) => typeof v === 'string'));
  const plain = [...valuesIn('stringData'), ...valuesIn('data').map((each) => Buffer.from(each, 'base64').toString())];
  const hidden = [...plain, ...plain.map((each) => Buffer.from(each).toString('base64'))]
    .map((each) => each.trim())
    .filter((each) => each.length >= SHORTEST_VALUE)
    .sort((a, b) => b.length - a.length)
    .reduce((text, value) => text.replaceAll(value, '***'), detail);
  return TIDYING.reduce(
    (text, [pattern, by]) => text.replace(pattern, by),
    withoutObjects(hidden).slice(0, LONGEST_DETAIL),
  );
}

/** Drops all from the first brace to the last. If the text was cut short inside an object, the rest goes too. */
function withoutObjects(text: string): string {
  const start = text.search(/\{|map\[/);
  if (start < 0) return text;
  const rest = text.slice(start);
  const isClosed = rest.split(/[{[]/).length <= rest.split(/[}\]]/).length;
  const end = rest.startsWith('{') ? rest.lastIndexOf('}') : Math.max(rest.lastIndexOf('}'), rest.lastIndexOf(']'));
  return `${text.slice(0, start)}{…}${isClosed && end >= 0 ? rest.slice(end + 1) : ''}`;
}
