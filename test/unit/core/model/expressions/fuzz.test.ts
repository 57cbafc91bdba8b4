import { Environment } from '@marcbachmann/cel-js';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Diagnostics } from '../../../../../src/core/diagnostics.js';
import { compileExpression, project } from '../../../../../src/core/model/expressions/expression.js';
import { compileTemplate } from '../../../../../src/core/model/expressions/template.js';
import { fromCel, toCel } from '../../../../../src/core/model/expressions/values.js';
import { pathOrigin } from '../../../../support/origins.js';

const settings = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 3000) };
const scope = { v: { a: { a: 1, b: 'a', c: [1, 2] }, b: ['a', 'b'], c: true, d: 2 }, x: { a: 'b' } };
const leaves = [
  'v',
  'x',
  'x.a',
  'v.a',
  'v.a.a',
  'v.a.b',
  'v.a.c',
  'v.b',
  'v.c',
  'v.d',
  'v.z',
  '1',
  '"a"',
  'true',
  'null',
];
// `#` stands for a smaller expression.
const forms = [
  ...['+', '-', '*', '/', '==', '<', 'in', '&&', '||'].flatMap((operator) => [`# ${operator} #`, `(# ${operator} #)`]),
  ...['!#', '-#', '(# ? # : #)', '[#, #]', '{"a": #}', '#.a', '#[#]', '#.?b.orValue(#)', '#[?#].hasValue()', 'size(#)'],
  ...['has(v.a.b)', 'has(x.z)', '#.map(x, #)', '#.filter(x, #)', '#.exists(x, #)', 'cel.bind(x, #, #)', 'string(#)'],
];
const sources = fc.letrec((tie) => ({
  source: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...leaves),
    ...Array(3).fill(
      fc
        .tuple(fc.constantFrom(...forms), tie('source'), tie('source'), tie('source'))
        .map(([form, ...parts]) => form.replaceAll('#', () => parts.pop())),
    ),
  ),
})).source;

function expand(text) {
  const diagnostics = new Diagnostics();
  const value = compileTemplate(text, ['v', 'x'], pathOrigin, diagnostics).evaluate(scope, diagnostics);
  expect(diagnostics.hasErrors).toBe(value === undefined);
  return value;
}

it('gives what the unmetered library gives on the whole scope, also on the projected one', () => {
  const library = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
    .registerVariable('v', 'dyn')
    .registerVariable('x', 'dyn');
  const asMaps = (value) => {
    if (Array.isArray(value)) return value.map(asMaps);
    return value?.constructor === Object ? new Map(Object.entries(value).map(([k, v]) => [k, asMaps(v)])) : value;
  };
  const reference = (source) => {
    try {
      return fromCel(asMaps(library.evaluate(source, toCel(scope, undefined))));
    } catch {
      return undefined;
    }
  };
  let values = 0;
  const agrees = fc.property(sources, (source) => {
    const expression = compileExpression(source, ['v', 'x'], pathOrigin, new Diagnostics());
    const outcome = expression?.evaluate(scope);
    // Mixed arithmetic lets more through the type check than the library does.
    if (library.check(source).valid) expect(outcome?.value).toEqual(reference(source));
    expect(expression?.evaluate(project(scope, expression.reads)).value).toEqual(outcome?.value);
    if (outcome?.value !== undefined) values++;
  });
  fc.assert(agrees, settings);
  expect(values).toBeGreaterThan(settings.numRuns / 10);
});

it('gives a value or a diagnostic for any text', () => {
  const unit = fc.constantFrom(
    ...leaves,
    '${{',
    '}}',
    '//',
    '"""',
    'has',
    'all',
    'cel.bind',
    ...'${}[]()"\'\\.,?:+-!rb \n😀',
  );
  const ends = fc.property(fc.string({ unit }), (text) => {
    expand(text);
    expand(`\${{${text}}}`);
  });
  fc.assert(ends, settings);
});

it('gives back any text that was escaped or quoted', () => {
  const roundTrip = fc.property(fc.string({ unit: fc.constantFrom('${{', '}}', ...'${}a"\'\\/\n') }), (text) => {
    expect(expand(text.replaceAll('${{', () => '$${{'))).toBe(text);
    expect(expand(`\${{ ${JSON.stringify(text)} }}`)).toBe(text);
  });
  fc.assert(roundTrip, settings);
});
