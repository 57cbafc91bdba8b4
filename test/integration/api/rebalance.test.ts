import { expect, it } from 'vitest';
import { rebalance } from '../../../src/api/rebalance.js';
import { build } from '../../../src/index.js';
import { built, errorsOf } from '../../support/builds.js';
import { deployment, placement, yaml } from '../../support/fleets.js';
import { readFiles, writeFiles } from '../../support/folders.js';

const preferring = (name, more = {}) => ({
  'policies/everywhere.yaml': yaml(
    ...['blog', 'shop'].map((each) =>
      placement(each, { workloads: { names: [each] }, pick: { count: 1, prefer: [{ clusters: { names: [name] } }] } }),
    ),
    placement('base', { workloads: { names: ['base-*'] } }),
  ),
  ...Object.fromEntries(['blog', 'base-1', 'base-2'].map((each) => [`templates/${each}.yaml`, yaml(deployment(each))])),
  ...more,
});

async function outOfFavour(more) {
  const { root } = await built(preferring('eu-1', more));
  writeFiles(root, preferring('us-1'));
  return root;
}

it('moves what a build leaves alone, for the named policy only, and the move is kept', async () => {
  const root = await outOfFavour();
  expect((await build({ root })).outcome).toBe('unchanged');
  expect(await rebalance({ root, policy: 'shop' })).toMatchObject({
    outcome: 'written',
    moves: [{ policy: 'shop', leaves: ['eu-1'], joins: ['us-1'], stays: [] }],
  });
  expect((await build({ root })).outcome).toBe('unchanged');
  expect((await rebalance({ root })).moves.map(({ policy }) => policy)).toEqual(['blog']);
  expect(await rebalance({ root })).toMatchObject({ outcome: 'unchanged', moves: [] });
});

it('shows the moves of a dry run, and writes nothing', async () => {
  const root = await outOfFavour();
  const before = readFiles(root);
  expect((await rebalance({ root, dryRun: true })).moves).toHaveLength(2);
  expect(readFiles(root)).toEqual(before);
});

it('passes through the guard', async () => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec };
  const root = await outOfFavour({ 'templates/shop/data.yaml': yaml(claim) });
  const before = readFiles(root);
  const stopped = await rebalance({ root });
  expect([stopped.outcome, stopped.moves.length, readFiles(root)]).toEqual(['needsApproval', 2, before]);
  expect((await rebalance({ root, approve: [stopped.approval] })).outcome).toBe('written');
});

it('is the only way to a fresh pick: deleting a Binding stops the build', async () => {
  const root = await outOfFavour();
  writeFiles(root, { 'rendered/.fanfold/bindings/shop.yaml': null });
  expect(await errorsOf(root)).toEqual([expect.stringMatching(/bindings\/shop.yaml.*is missing.*from the branch/)]);
});
