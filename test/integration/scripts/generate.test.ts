import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, it, describe as suite } from 'vitest';
import { parse } from 'yaml';
import { generatedFiles } from '../../../scripts/generate/files.js';
import { describe } from '../../../src/api/describe.js';
import { deployment, ours, traitPolicy } from '../../support/fleets.js';
import { repository } from '../../support/tools.js';

const files = generatedFiles();

it.each([...files.keys()])('%s is current; if not, run `npm run generate`', (path) => {
  expect(readFileSync(join(repository, path), 'utf8')).toBe(files.get(path));
});

suite("the editors' schemas", () => {
  const validator = (name) =>
    new Ajv({ strict: false, validateFormats: false }).compile(JSON.parse(files.get(`schemas/${name}.json`)));
  const any = validator('fanfold');
  const { kinds, traits } = describe();

  it.each(kinds)('take the example of $name', ({ name, example }) => {
    expect([any(parse(example)), validator(name)(parse(example))]).toEqual([true, true]);
  });
  it('take the example of every trait', () => {
    expect(traits.filter(({ example }) => !any(parse(example)))).toEqual([]);
  });

  const using = (type, properties) => traitPolicy('a', { traits: [{ type, properties }] });
  it.each([
    ['an expression in place of a number', using('replicas', { count: '${{ parameters.size }}' }), true],
    ["a fleet's own trait", using('mine', { any: 'thing' }), true],
    ['a plain manifest', deployment('web'), true],
    ['a text in place of a number', using('replicas', { count: 'two' }), false],
    ["another trait's property", using('replicas', { count: 1, tag: 'a' }), false],
    ['an unknown kind', ours('Clutser', 'a'), false],
    ['an unknown field', ours('Cluster', 'a', { version: '1.34' }), false],
  ])('judge %s', (_name, document, isValid) => expect(any(document)).toBe(isValid));

  it('judge the settings', () => {
    expect([{ validation: 'warn' }, { validation: 'loose' }].map((each) => validator('settings')(each))).toEqual([
      true,
      false,
    ]);
  });
});
