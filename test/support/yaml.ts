import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { Diagnostics } from '../../src/core/diagnostics.js';
import { readDocuments } from '../../src/core/kube/yaml/read.js';
import { makeFolder } from './folders.js';

export function read(content) {
  const diagnostics = new Diagnostics();
  const documents = readDocuments(content, 'a.yaml', diagnostics);
  return { documents, values: documents.map(({ value }) => value), problems: diagnostics.list() };
}

const run = (program, args, input) =>
  execFileSync(program, args, { input, encoding: 'utf8', maxBuffer: 1 << 28, stdio: 'pipe' });

/** JSON by a reader that owes nothing to ours, with large integers kept exact. */
export function parseExactly(json) {
  const marked = json.replace(/"(?:[^"\\]|\\.)*"|-?[\d.]+(?:e[-+]?\d+)?/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) && BigInt.asIntN(64, BigInt(token)) === BigInt(token)
      ? `{"$bigint":"${token}"}`
      : token,
  );
  return JSON.parse(marked, (_, value) => (value?.$bigint ? BigInt(value.$bigint) : value));
}

/** The objects that kubectl finds in a text. It contacts no server. */
export function kubectlReads(text) {
  const output = run('kubectl', ['patch', '--local', '-f', '-', '--type', 'merge', '-p', '{}', '-o', 'json'], text);
  return output.split(/(?<=\n\}\n)/).map(parseExactly);
}

export function kustomizeBuilds(text) {
  const kustomization = 'resources: [objects.yaml]\nsortOptions: {order: fifo}\n';
  return run('kustomize', ['build', makeFolder({ 'kustomization.yaml': kustomization, 'objects.yaml': text })]);
}

export const HEADER = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n';

const PIECES = [
  ...'-?:,[]{}#&*!|>\'"%@`~=<+._/\\$ \t\n\r01789aeExXobynkm\0\x1b\xa0é\u2028\u2029\ufeff\ufffd😀',
  ...[
    '\n',
    '\n',
    ' ',
    ': ',
    ' #',
    '- ',
    '---',
    '...',
    '\n\n',
    '\n  ',
    'word',
    'word',
    'null',
    'On',
    'true',
    'Mi',
    '.inf',
  ],
  ...['0x', '2024-01-02', '12:30', '${{', '}}', '<<<<<<< ', '+argocd:skip-file-rendering'],
];

/** Strings made of what YAML gives a meaning to. */
export const awkwardText = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 7 });

const multiLineText = fc
  .array(fc.oneof(fc.constantFrom('line', '  deeper', '', ' ', '\t', 'a: b '), awkwardText), {
    minLength: 1,
    maxLength: 4,
  })
  .map((lines) => `first\n${lines.join('\n')}`);

/** Numbers in the one form that a reader gives: a bigint exactly where a number would round. */
const numbers = fc.oneof(
  fc.integer(),
  fc.double({ noNaN: true, noDefaultInfinity: true }).filter((n) => !Number.isInteger(n) || Math.abs(n) > 2 ** 64),
  fc.bigInt(2n ** 53n, 2n ** 63n - 1n),
  fc.bigInt(-(2n ** 63n), -(2n ** 53n)),
);

export const writableValue = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(
      awkwardText,
      awkwardText.map((text) => `a${text}`),
      multiLineText,
      numbers,
      fc.constantFrom(null, true, false),
    ),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(
      awkwardText.filter((key) => key !== '<<'),
      tie('value'),
      { maxKeys: 4, noNullPrototype: true },
    ),
  ),
})).value;
