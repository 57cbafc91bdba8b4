import { expect, it } from 'vitest';
import { Diagnostics } from '../../../../../src/core/diagnostics.js';
import { compileTemplate, hasExpression } from '../../../../../src/core/model/expressions/template.js';
import { linesOf, pathOrigin } from '../../../../support/origins.js';

const scope = { cluster: { name: 'eu-1', nodes: 12345678, zones: ['a'], trick: '${{ 1 }}' } };

function expand(value) {
  const diagnostics = new Diagnostics();
  const template = compileTemplate(value, ['cluster'], pathOrigin, diagnostics);
  return { template, value: template.evaluate(scope, diagnostics), lines: linesOf(diagnostics) };
}

it.each([
  ['${{ cluster.nodes }}', 12345678],
  ['${{cluster.zones}}', ['a']],
  ['${{ null }}', null],
  ['${{ "" }}', ''],
  [' ${{ 1 }}', ' 1'],
  ['${{ 1 }}${{ true }}', '1true'],
  ['n=${{ cluster.nodes }} ${{ 1e21 }} ${{ 0.5 }}', 'n=12345678 1000000000000000000000 0.5'],
  ['$${{ a }} ${{ cluster.name }}', '${{ a }} eu-1'],
  ['$${{ not closed', '${{ not closed'],
  ['${HOME} $(A) {{ b }} $$ }}', '${HOME} $(A) {{ b }} $$ }}'],
  ['${{ {"a": {"b": 1}}}}', { a: { b: 1 } }],
  ['{"a":{"b":${{ 1 }}}}', '{"a":{"b":1}}'],
  [`\${{ "}}" + '\\'}}' + """a"}}""" }}`, `}}'}}a"}}`],
  ["${{ 1 // it's one\n }}", 1],
  ['${{ cluster.trick }}', '${{ 1 }}'],
])('expands %j', (text, value) => {
  expect(expand(text)).toMatchObject({ value, lines: [] });
});

it('shares what holds no expression, and leaves its source alone', () => {
  const source = { plain: { a: [1] }, list: [{ b: 2 }, '${{ cluster.name }}'] };
  const { value, template } = expand(source);
  expect(value).toEqual({ plain: { a: [1] }, list: [{ b: 2 }, 'eu-1'] });
  expect(value.plain).toBe(source.plain);
  expect(value.list[0]).toBe(source.list[0]);
  expect(source.list[1]).toBe('${{ cluster.name }}');
  expect(template).toMatchObject({ isConstant: false, reads: [['cluster', 'name']] });
  expect(expand(source.plain)).toMatchObject({ template: { isConstant: true } });
  expect(expand(source.plain).value).toBe(source.plain);
});

it('reports every failure at its own string', () => {
  const { value, lines } = expand({
    a: ['ok', '${{ cluster.x }}-${{ cluster.y }}'],
    b: '${{ 1 + }}',
    c: '${{ "a }}',
    d: 'in ${{ cluster.zones }}',
    e: { '${{ cluster.name }}': 1 },
  });
  expect(value).toBeUndefined();
  expect(lines).toEqual(
    [
      'a[1] | cluster.x is not set',
      'a[1] | cluster.y is not set',
      'b | the expression is not valid CEL',
      'c | an expression that starts with ${{ is not closed',
      'd | the expression gives a list, which cannot be part of a text',
      'a key cannot hold an expression',
    ].map((line) => expect.stringContaining(line)),
  );
});

it('does not report again what did not compile', () => {
  const { template } = expand('${{ ) }}');
  const diagnostics = new Diagnostics();
  expect(template.evaluate(scope, diagnostics)).toBeUndefined();
  expect(diagnostics.hasErrors).toBe(false);
  expect(template.isConstant).toBe(false);
});

it('finds expressions and escapes at any depth', () => {
  expect([{ a: [{ b: '${{ 1 }}' }] }, '$${{', { a: ['${X}', 1, null] }].map(hasExpression)).toEqual([
    true,
    true,
    false,
  ]);
});
