import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { escapeObject, FLUX_SUBSTITUTE, substitute } from '../../../../src/core/kube/substitute.js';
import { fillText } from '../../../../src/core/kube/variables.js';
import { fluxBuild } from '../../../support/flux.js';
import { makeFolder } from '../../../support/folders.js';
import { describeWith } from '../../../support/tools.js';

const variables = {
  A: 'héllo.big/World.txt',
  EMPTY: '',
  PORT: '8080',
  YES: 'yes',
  OCTAL: '0755',
  LIST: '[a, 1]',
  MAP: '{a: b}',
  QUOTE: '"',
  QUOTED: "'007'",
  DOLLAR: 'a$$b${PORT}$',
  LINES: 'one\ntwo',
  NOTE: 'a # b',
  SPACED: ' a ',
};

const EXPRESSIONS = [
  ...['$A', '$(A)', '$', 'a$', '$$', '$$$', '$${A}', '$$${A}', '$$$${A}', '${A}${A}', 'a\\\\b\\/${A}\\\\', '${LINES}'],
  ...[':=', ':-', '=', ':+', ':?'].flatMap((op) => ['A', 'EMPTY', 'NONE'].map((name) => `\${${name}${op}d e}`)),
  ...['${NONE:=}', '${NONE:=a${PORT}b${NONE:-c}}', '${NONE:=$$x}', '${NONE:=$${PORT}}', '${NONE:={a}}'],
  ...['${A:3}', '${A:3:2}', '${A:3:99}', '${A:99}', '${A: -3}', '${A:x}', '${A:3::2}', '${A:${#PORT}}', '${#A}'],
  ...['#', '##'].flatMap((op) =>
    ['*.', 'h*l?', '*', 'x', '[g-i]', '[^h]', '*/', '[', '\\h'].map((p) => `\${A${op}${p}}`),
  ),
  ...['%', '%%'].flatMap((op) => ['.*', 'x?', '*', '[t]', '/*'].map((pattern) => `\${A${op}${pattern}}`)),
  ...['/', '//', '/#', '/%'].flatMap((op) =>
    ['l/L', 'h/', 'txt/$$&', '\\//-', './${PORT}'].map((p) => `\${A${op}${p}}`),
  ),
  ...['${A^}', '${A^^}', '${A,,}', '${A,}', '${A,^}', '${EMPTY^}'],
];

const FIELDS = [
  ...Object.keys(variables).flatMap((name) =>
    ['${X}', 'a${X}', '${X}${PORT}', '*${X}', 'a: ${X}', 'a\n${X}\n', '\t${X}', '🙂 ${X}', 'a \n${X}']
      .filter((form) => !/^QUOTE /.test(`${name} `) || (form.startsWith('a') && !form.includes(' \n')))
      .filter((form) => !(['QUOTED', 'LIST', 'MAP'].includes(name) && form === '${X}${PORT}'))
      .filter((form) => !(name === 'QUOTED' && /^(\*|a: )/.test(form)) && !(name === 'MAP' && form === 'a${X}'))
      .map((form) => form.replace('X', name)),
  ),
  ...['${QUOTE}${PORT}${QUOTE}', '${NONE:=5}', '${NONE:="5"}', '${NONE:=${PORT}}', '$${PORT} $$ ${PORT}', "it's ${A}"],
  ...[' ${A}\nb', '\n${A}', 'a\n\n  ${A}\n\n', 'a\n${EMPTY}', '${NONE:=a\nb}\n', '#!/bin/sh\necho $${HOME} $$$$\n'],
  `${'long words '.repeat(12)}\${NONE:=with a default} \${A}`,
];

const thing = (spec, metadata = {}) => ({
  apiVersion: 'example.com/v1',
  kind: 'Thing',
  metadata: { name: 'one', namespace: 'shop', ...metadata },
  spec,
});
const everyField = thing({
  items: FIELDS,
  values: FIELDS.map((value) => ({ value })),
  keys: { '${PORT}': 1, '${YES}': 2, 'a-${A}': 3, '$${A}': 4 },
});
const byFlux = (object, substitute) =>
  fluxBuild(makeFolder({ 'one.yaml': JSON.stringify(object) }), { postBuild: { substitute } })[0].spec;

describeWith(['flux'], 'variables, compared with the flux command', () => {
  const envsubst = (input) =>
    spawnSync('flux', ['envsubst', '--strict'], {
      input,
      encoding: 'utf8',
      env: { ...variables, LINES: 'onetwo', PATH: process.env.PATH },
    });

  it('gives the same text for each expression', () => {
    const lines = envsubst(EXPRESSIONS.join('\n')).stdout.split('\n');
    expect(EXPRESSIONS.map((text) => [text, fillText(text, variables)])).toEqual(
      EXPRESSIONS.map((text, index) => [text, lines[index]]),
    );
  });

  it.each(['${NONE}', '${A:=${NONE}}', '${A-d}', '${a.b}', '${{ x }}', '${}', '${A', '${A/x}', '${A#}', '${#A^}'])(
    'refuses %s too',
    (text) => {
      expect(envsubst(text).status).toBe(1);
      expect(() => fillText(text, variables)).toThrow(/has no value|not an expression/);
    },
  );

  it('gives each field the same value and type', () => {
    const { object, problems } = substitute(everyField, variables);
    expect(problems).toEqual([]);
    expect(object.spec).toEqual(byFlux(everyField, variables));
  });

  it.each([0, 1])('gives in two passes what Flux does in one, with half %i of the variables', (half) => {
    const known = Object.fromEntries(Object.entries(variables).filter((_entry, index) => index % 2 === half));
    const { object, problems } = substitute(everyField, known, { again: true });
    expect(problems).toEqual([]);
    expect(object.spec.items).toContain(half === 0 ? 'a8080' : 'ayes');
    expect(byFlux(object, variables)).toEqual(byFlux(everyField, variables));
  });

  it('can escape an object from that pass', () => {
    expect(byFlux(escapeObject(everyField), variables)).toEqual(everyField.spec);
  });

  it.each(['labels', 'annotations'])('skips an object whose %s disable it', (map) => {
    const object = thing({ text: '${NONE} $$' }, { [map]: { [FLUX_SUBSTITUTE]: 'disabled' } });
    expect(substitute(object, variables)).toEqual({ object, problems: [] });
    expect(byFlux(object, variables)).toEqual(object.spec);
  });

  it('refuses a value that breaks the YAML', () => {
    const object = thing({ text: '${X}' });
    expect(() => byFlux(object, { X: 'a: b' })).toThrow(/YAMLToJSON/);
    expect(substitute(object, { X: 'a: b' }).problems).toMatchObject([{ path: ['spec', 'text'] }]);
  });
});
