import { expect, it, describe as suite } from 'vitest';
import { parse } from 'yaml';
import { describe } from '../../../src/api/describe.js';
import { planFleet } from '../../../src/api/plan-fleet.js';
import { definitions } from '../../support/definitions.js';
import { ours, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder } from '../../support/folders.js';

const { kinds, traits } = describe();
const textsOf = async (files) => {
  const { wanted } = await planFleet({ root: makeFolder(smallFleet(files)) });
  const { objects, namespaces } = wanted.get('shop').get('eu-1');
  return [...objects, ...namespaces].map(({ object }) => object);
};

suite('every example builds', () => {
  it.each(kinds)('$name', async ({ name, folder, example }) => {
    expect(parse(example).kind).toBe(name);
    expect(
      await textsOf({ [folder === 'templates' ? 'templates/shop/workload.yaml' : `${folder}/example.yaml`]: example }),
    ).not.toEqual([]);
  });

  const defined = describe({ root: makeFolder(smallFleet(definitions)) }).traits.filter(({ definedAt }) => definedAt);
  it.each([...traits, ...defined])('$name, and changes the output', async ({ example }) => {
    const conf = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'conf' } };
    const patch = { spec: { template: { spec: { volumes: [{ name: 'conf', configMap: { name: 'conf' } }] } } } };
    const spec = {
      namespace: 'shop',
      traits: [{ type: 'mergePatch', target: { kind: 'Deployment' }, properties: { patch } }],
    };
    const base = {
      ...definitions,
      'templates/shop/conf.yaml': yaml(conf),
      'templates/shop/workload.yaml': yaml(ours('Workload', 'shop', spec)),
    };
    expect(await textsOf({ ...base, 'policies/example.yaml': example })).not.toEqual(await textsOf(base));
  });
});
