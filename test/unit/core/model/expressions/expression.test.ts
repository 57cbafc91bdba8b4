import { describe, expect, it } from 'vitest';
import { Diagnostics } from '../../../../../src/core/diagnostics.js';
import { compileExpression, project } from '../../../../../src/core/model/expressions/expression.js';
import { linesOf, pathOrigin } from '../../../../support/origins.js';

const secret = 's3cr3t';
const scope = {
  cluster: {
    name: 'eu-1',
    labels: { region: 'eu', env: 'prod', 'node-pool': 'a' },
    capabilities: ['gpu'],
    properties: { nodes: 7, big: 9007199254740993n, odd: { constructor: 1 }, secret, blank: '' },
  },
  many: Array.from({ length: 1000 }, (_, index) => index),
  long: 'a'.repeat(500_000),
};

function compile(source, diagnostics = new Diagnostics()) {
  return compileExpression(source, ['cluster', 'many', 'long', 'unset'], pathOrigin, diagnostics);
}

function problemOf(source) {
  const { problem, remedy } = compile(source).evaluate(scope);
  return `${problem} | ${remedy}`;
}

it.each([
  ['cluster.properties.nodes / 2 + 1', 4],
  ['cluster.properties.nodes * 1.5', 10.5],
  ['cluster.properties.big + 1', 9007199254740994n],
  ['(1 + 2) * -(3 - 4)', 3],
  ['-0.0', 0],
  ['2u', 2],
  ['math.greatest(2, math.least(cluster.properties.nodes, 5))', 5],
  ['cluster.labels.?zone.orValue("none")', 'none'],
  ['cluster.labels[?"node-pool"].orValue("none")', 'a'],
  ['cluster.properties.?db.?port.orValue(5432)', 5432],
  ['cluster.labels.zone == "a" || true', true],
  ['"gpu" in cluster.capabilities && !("zone" in cluster.labels)', true],
  ['has(cluster.labels.constructor) || "toString" in cluster.labels', false],
  ['cluster.labels.map(key, key).join(",")', 'env,node-pool,region'],
  [
    '{"constructor": [1, "a", null], "b": cluster.properties.odd}',
    { constructor: [1, 'a', null], b: { constructor: 1 } },
  ],
  ['{"prod": 3}[cluster.labels.env]', 3],
  ['true ? dyn(null) : 1', null],
  ['cel.bind(n, cluster.name, n + n)', 'eu-1eu-1'],
  ['cluster.name.matches("(?i)^EU-\\\\d$") && matches("a", r"\\w")', true],
  ['long.matches("^(a+)+b$")', false],
  ['"a-b-c".replace("-", "$&")', 'a$&b$&c'],
  ['["a-b-c".replace("-", "", 1), "ab".replace("", "-"), "ab".replace("a", "", 0)]', ['ab-c', '-a-b-', 'ab']],
  ['["a,b,c".split(",", 2), "a,b".split(",", 0), "😀a".split("")]', [['a', 'b,c'], [], ['😀', 'a']]],
  ['["😀ab".substring(1, 2), "😀a".charAt(0), "😀a".reverse()]', ['a', '😀', 'a😀']],
  ['["😀aa".indexOf("a"), "😀aa".indexOf("a", 2), "😀aa".lastIndexOf("a"), "a".indexOf("b")]', [1, 2, 2, -1]],
  ['"Éa".upperAscii() + "ÉA".lowerAscii()', 'ÉAÉa'],
  ['bytes(cluster.name).base64()', 'ZXUtMQ=='],
  ['timestamp("2026-01-01T01:00:00+01:00") + duration("1h30m") > timestamp("2026-01-01T01:00:00Z")', true],
  ['many.filter(n, n % 2 == 0).map(n, n * 2).size() // a comment', 500],
])('evaluates %s', (source, value) => {
  expect(compile(source).evaluate(scope)).toEqual({ value });
});

it.each(
  [
    [' ', 'the expression is empty'],
    ['clustr.name', 'unknown variable "clustr" | Did you mean "cluster"?'],
    ['cluster.labels.node-pool', 'in brackets'],
    ['cluster.name.startswith("a")', 'unknown function startswith() | Did you mean "startsWith"?'],
    ['__pay(1)', 'unknown function __pay()'],
    ['cluster.name = "a"', 'at character 14: unexpected character: = | Compare with =='],
    ['.Values.tag', 'without a leading dot'],
    ['true ? 1 : "a"', 'wrap one branch in dyn()'],
    ['cluster.name.matches("(?=a)")', 'not a valid regular expression'],
    ['timestamp(0).getHours("Europe/Paris")', 'would depend on the machine'],
    [`"${'a'.repeat(9000)}"`, 'longer than 8,192 characters'],
    [`${'('.repeat(4000)}1${')'.repeat(4000)}`, 'nested too deeply'],
    [`${'!'.repeat(8000)}true`, 'nested too deeply'],
  ].map(([source, line]) => [source.slice(0, 40), source, line]),
)('does not compile %s', (_, source, line) => {
  const diagnostics = new Diagnostics();
  expect(compile(source, diagnostics)).toBeUndefined();
  expect(linesOf(diagnostics)).toEqual([expect.stringContaining(line)]);
});

it.each([
  ['cluster.labels.zone', 'cluster.labels.zone is not set | Set it, give a default with cluster.labels.?zone.orValue'],
  ['cluster.labels.regoin', 'Did you mean cluster.labels.region?'],
  ['cluster.labels["a/b"]', "cluster.labels['a/b'] is not set | Set it, or give a default with cluster.labels[?'a/b']"],
  ['has(cluster.properties.db.port)', 'cluster.properties.db is not set'],
  ['cluster.constructor', 'cluster.constructor is not set'],
  ['cluster.name.length', 'cluster.name is not a map'],
  ['cluster.capabilities[1]', 'past the end of the list'],
  ['{"dev": 1}[cluster.labels.env]', '{"dev": 1}[cluster.labels.env] is not set'],
  ['unset.a', 'unset is not set'],
  ['cluster.labels.env + 1', 'string + int | Convert one side'],
  ['int(cluster.properties.blank)', 'int() cannot read'],
  ['timestamp("2026-01-01T00:00:00.000")', 'a time with its zone'],
  ['{"a": 1, "a": 2}', 'the same key twice'],
  ['1 / 0', 'divides by zero'],
  ['9223372036854775807 + 1', 'does not fit in 64 bits'],
  ['1.0 / 0.0', 'not a finite number'],
  ['cluster.labels.?zone', 'Give a default with .orValue'],
  ['b"a"', 'the result is bytes'],
  ['[duration("1s")]', 'a manifest cannot hold'],
  ['{1: 2}', 'a key that is not a string'],
])('explains why %s fails', (source, line) => {
  expect(problemOf(source)).toContain(line);
});

it.each([
  'bool(S)',
  'int(S)',
  'double(S)',
  'duration(S)',
  'timestamp(S)',
  'cluster.labels[S]',
  'many[S]',
  'S.a',
  'S + 1',
  'S ? 1 : 2',
  '"a".matches(S + "(")',
  '{S: 1} + 1',
  'S.all(a, true)',
])('quotes no value when %s fails', (source) => {
  const outcome = compile(
    `dyn(${source.replace('{S: 1}', 'dyn({S: 1})').replace('S', 'cluster.properties.secret')})`,
  ).evaluate(scope);
  expect(outcome).toHaveProperty('problem');
  expect(JSON.stringify(outcome)).not.toContain(secret);
});

describe('cost', () => {
  const doubling = (double) => `cel.bind(x, "ab", ${`cel.bind(x, ${double}, `.repeat(60)}x${')'.repeat(61)}`;

  it.each([
    ['nested loops', 'many.map(a, many.map(b, many.map(c, 1)))'],
    ['loops whose errors are swallowed', 'many.exists(a, many.exists(b, many.exists(c, c.x))) || true'],
    ['searches in a loop', 'many.all(a, a in many)'],
    ['a doubling string', doubling('x + x')],
    ['a doubling list of shared parts', doubling('[x, x]')],
    ['a doubling optional', doubling('optional.of([x, x])')],
    ['a huge replacement', 'long.replace("a", long)'],
    ['a huge join', 'many.map(a, "").join(long)'],
    ['a quadratic search', 'long.lastIndexOf(long.substring(250000) + "b")'],
    ['a large pattern on a long text', 'long.matches("a{1000}b")'],
  ])('stops %s', (_, source) => {
    expect(problemOf(source)).toContain('takes more than 200,000 steps');
  });

  it('gives each evaluation a budget of its own', () => {
    const expression = compile('size(long)');
    for (let run = 0; run < 10; run++) expect(expression.evaluate(scope)).toEqual({ value: 500_000 });
  });
});

describe('reads', () => {
  it.each([
    ['1', []],
    ['cluster.labels.region + cluster["labels"].?region.orValue("")', ['cluster.labels.region']],
    ['cluster.labels[cluster.name].a', ['cluster.labels', 'cluster.name']],
    ['has(cluster.labels.a) || "b" in cluster.labels', ['cluster.labels.a', 'cluster.labels.b']],
    ['cluster.labels.all(key, key != long)', ['cluster.labels', 'long']],
    ['cluster.capabilities.map(cluster, cluster.name)', ['cluster.capabilities']],
    ['cel.bind(c, cluster, c.name)', ['cluster']],
  ])('of %s', (source, paths) => {
    expect(compile(source).reads.map((path) => path.join('.'))).toEqual(paths);
  });

  it('cut a scope down, keeping lists whole and the parents of absent keys', () => {
    const { reads } = compile('[cluster.name, cluster.capabilities[0], has(cluster.labels.zone)]');
    expect(project(scope, reads)).toEqual({ cluster: { name: 'eu-1', capabilities: ['gpu'], labels: {} } });
  });
});
