import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { build, collect, diff, explain, getRequests, syncInventory } from '../../../src/index.js';
import { built, errorsOf } from '../../support/builds.js';
import { makeDumps, minute } from '../../support/dumps.js';
import { cluster, deployment, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { waves } from '../../support/rollouts.js';

function web(replicas, image = undefined) {
  const object = deployment('web', { replicas, image });
  Object.assign(object.spec.template.spec.containers[0], { resources: { requests: { cpu: '500m' } } });
  return { 'templates/shop/web.yaml': yaml(object) };
}
const sized = (capacity) => ({
  'clusters/all.yaml': yaml(cluster('dev-1', { env: 'dev' }), cluster('eu-1', { env: 'prod' }, { capacity })),
});
const node = (name, spec = {}) => ({
  ...{ apiVersion: 'v1', kind: 'Node', metadata: { name }, spec },
  status: { capacity: { cpu: '4', memory: '16Gi' }, allocatable: { cpu: '3920m', memory: '15000000Ki' } },
});

describe('a capacity', () => {
  it('draws a warning once requests pass it, also while the change waits for a wave', async () => {
    const { root, result } = await built({ ...sized({ cpu: 2 }), ...web(4), ...waves() });
    expect(result.diagnostics).toEqual([]);
    writeFiles(root, web(5));
    const message =
      'requests pass the capacity of cluster eu-1: 2.5 CPU of its 2, once the changes that wait have reached it';
    expect((await build({ root })).diagnostics).toMatchObject([
      { severity: 'warning', file: 'clusters/all.yaml', message },
    ]);
    expect((await getRequests({ root })).rows).toMatchObject([
      { cpu: 2.5 },
      { cpu: 2, capacity: { cpu: 2 }, overloaded: false },
    ]);
    expect(await explain({ root, workload: 'shop', cluster: 'eu-1' })).toMatchObject({
      capacity: { requests: { cpu: 2.5 }, capacity: { cpu: 2 } },
    });
    // It is no input to rendering, so it makes no release.
    writeFiles(root, sized({ cpu: 3 }));
    expect(await build({ root })).toMatchObject({ changes: [], diagnostics: [] });
  });

  it.each([...['64GB', '-1', -1, 'lots', ''].map((value) => ['memory', value]), ['cpu', '64Gi']])(
    'cannot have %s: %j',
    async (key, value) => {
      expect(await errorsOf(makeFolder(smallFleet(sized({ [key]: value }))))).toEqual([
        expect.stringMatching(`^clusters/all.yaml:\\d+: .*${key}`),
      ]);
    },
  );

  it('is filled from the nodes that take pods, and a small change does not rewrite the report', async () => {
    const { root } = await built({ 'clusters/all.yaml': yaml(cluster('eu-1')) });
    const closed = [
      node('a', { unschedulable: true }),
      node('b', { taints: [{ key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' }] }),
    ];
    const synced = async (nodes) => {
      const open = Array.from({ length: nodes }, (_, index) => node(`n${index}`));
      await collect({
        root,
        fromDir: makeDumps(root, (objects) => [...objects, ...closed, ...open]),
        now: minute(nodes),
      });
      await syncInventory({ root });
      return parse(readFiles(root)['clusters/all.yaml']).spec.capacity;
    };
    expect(await synced(20)).toEqual({ cpu: '78400m', memory: '292968Mi', nodes: 20 });
    expect(await synced(21)).toMatchObject({ nodes: 20 });
    expect(await synced(25)).toMatchObject({ cpu: 98, nodes: 25 });
  });
});

it('diff says where a change moves requests much, and only there', async () => {
  const { root } = await built({ ...sized({ cpu: 11 }), ...web(20) });
  const notices = async (files) => {
    writeFiles(root, files);
    return (await diff({ root })).review.notices.map(({ message, clusters }) => `${clusters.description}: ${message}`);
  };
  expect(await notices(web(21, 'web:2'))).toEqual([]);
  expect(await notices(web(23))).toEqual(['eu-1: requests change: CPU from 10 to 11.5, 105% of capacity']);
  expect(await notices(web(10))).toEqual([
    'dev-1: requests change: CPU from 10 to 5',
    'eu-1: requests change: CPU from 10 to 5, 46% of capacity',
  ]);
});
