// What validation says. Whether it agrees with a real API server is tested in test/e2e/validation.test.ts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { mergeDeep } from '../../../../../src/core/json.js';
import { Catalogue } from '../../../../../src/core/kube/schemas/catalogue.js';
import { repository } from '../../../../support/tools.js';

const custom = readFileSync(join(repository, 'test/fixtures/validation/custom.yaml'), 'utf8');
const [crd, widget] = parseAllDocuments(custom).map((document) => document.toJS());
const catalogue = Catalogue.builtIn().withDefinitions([crd]);

const object = (kind, fields) => ({ apiVersion: 'v1', kind, metadata: { name: 'one' }, ...fields });
const pod = (container) => object('Pod', { spec: { containers: [{ name: 'web', image: 'web', ...container }] } });
const said = (each) => catalogue.validate(each).problems.map(({ message, remedy }) => `${message}. ${remedy}`);

describe('a container', () => {
  it.each([
    ['comand: [a]', 'comand is not a known field. Did you mean "command"?'],
    ['constructor: a', 'constructor is not a known field.'],
    ['env: [{nmae: A}]', 'env[0].nmae is not a known field. Did you mean "name"?'],
    ['env: [{value: a}]', 'env[0].name is required. Add it.'],
    ['env: [{name: A, value: 1}]', 'env[0].value must be a string, not a number. Put the value in quotes.'],
    ['env: [{name: A, value: true}]', 'env[0].value must be a string, not a boolean. Put the value in quotes.'],
    ['env: [{name: A}, {name: B}, {name: A}]', 'env[2] has the same name as env[0].'],
    ['env: [null]', 'env[0] is empty.'],
    ['env: {A: a}', 'env must be a list, not a map.'],
    ['image: ""', 'image must not be empty.'],
    [
      'ports: [{containerPort: "80"}]',
      'ports[0].containerPort must be a whole number, not a string. Remove the quotes',
    ],
    [
      'ports: [{containerPort: 1}, {containerPort: 1, protocol: TCP}]',
      'ports[1] has the same containerPort and protocol',
    ],
    ['imagePullPolicy: always', 'imagePullPolicy is not one of the allowed values. Did you mean "Always"?'],
    ['resources: {limits: {memory: 1GB}}', 'resources.limits.memory is not a quantity.'],
    ['livenessProbe: {exec: {command: [a]}, grpc: {port: 1}}', 'livenessProbe has exec and grpc together.'],
  ])('with %s is refused', (text, words) => {
    expect(said(pod(parse(text)))).toEqual([expect.stringContaining(`spec.containers[0].${words}`)]);
  });

  it.each([
    'resources: null',
    'imagePullPolicy: ""',
    'resources: {limits: {cpu: 0.5}}',
    'env: [{name: A, value: "", valueFrom: {fieldRef: {fieldPath: metadata.name}}}]',
    'ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]',
  ])('with %s passes', (text) => {
    expect(said(pod(parse(text)))).toEqual([]);
  });
});

describe('a custom resource', () => {
  it.each([
    ['size: 10', 'spec.size is too large. Make it less than 10.'],
    ['owner: a', 'spec.owner is too short. Give it at least 2 characters.'],
    ['code: a1', 'spec.code does not have the form that its schema asks for. Make it match (?i)'],
    ['enabled: null', 'spec.enabled must be true or false, not null. Give it a value, or remove it.'],
    ['source: {image: there}', 'spec.source fits more than one of the forms that its schema allows.'],
    ['address: {value: nowhere}', 'spec.address fits none of the forms that its schema allows.'],
    ['template: {metadata: {nmae: a}}', 'spec.template.metadata.nmae is not a known field.'],
    ['formats: {duration: soon}', 'spec.formats.duration is not a duration. Write it like 90s or 1h30m.'],
  ])('with %s is refused', (text, words) => {
    expect(said(mergeDeep(widget, { spec: parse(text) }))).toEqual([expect.stringContaining(words)]);
  });
});

it("reports every problem with its path, and no Secret's value", () => {
  const secret = object('Secret', {
    data: { a: 'hunter2', b: 'a2V5\n' },
    stringData: { c: 8675309 },
    type: ['hunter2'],
  });
  const { problems } = catalogue.validate(secret);
  expect(problems.map(({ path }) => path)).toEqual([['data', 'a'], ['stringData', 'c'], ['type']]);
  expect(JSON.stringify(problems)).not.toMatch(/hunter2|8675309/);
});

describe('a shared subtree', () => {
  it('is read only for the first object that has it', () => {
    let reads = 0;
    const resources = {
      get limits() {
        reads++;
        return { cpu: 1 };
      },
    };
    expect(said(pod({ resources }))).toEqual([]);
    expect(reads).toBeGreaterThan(0);
    reads = 0;
    for (const value of ['a', 'b', 'c']) expect(said(pod({ resources, env: [{ name: 'A', value }] }))).toEqual([]);
    expect(reads).toBe(0);
  });

  it('is reported each time that it is wrong', () => {
    const resources = { limit: {} };
    expect([...said(pod({ resources })), ...said(pod({ resources }))]).toHaveLength(2);
  });

  it('is checked again in another place', () => {
    const data = { key: 'plain text' };
    expect(said(object('ConfigMap', { data }))).toEqual([]);
    expect(said(object('Secret', { data }))).toHaveLength(1);
  });
});
