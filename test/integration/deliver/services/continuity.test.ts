import { describe, expect, it } from 'vitest';
import { build } from '../../../../src/api/build.js';
import { cluster, serviceExport, yaml } from '../../../support/fleets.js';
import { exportFrom, only, ServiceFleet } from '../../../support/multicluster.js';

const sticky = { sessionAffinity: 'ClientIP' };
const headless = { clusterIP: 'None' };
const NO_CONFLICTS = { type: 'Conflict', status: 'False', reason: 'NoConflicts' };
const STATE = '.fanfold/services/default_shop_web.yaml';

/** Cluster b is the older, though a has the lower name. */
async function inConflict(older, newer) {
  const fleet = new ServiceFleet();
  await fleet.build(exportFrom('b', older));
  const before = fleet.output['c/_imports/manifests.yaml'];
  await fleet.build(exportFrom('a', newer));
  expect(fleet.state().conditions[0].status).toBe('True');
  expect(fleet.output['c/_imports/manifests.yaml']).toBe(before);
  return fleet;
}

describe('the four ends of a conflict', () => {
  it.each([
    ['the newer is changed', exportFrom('a'), 'None'],
    ['the newer leaves', only('a'), 'None'],
    ['the oldest is changed', exportFrom('b', sticky), 'ClientIP'],
    ['the oldest leaves', only('b'), 'ClientIP'],
  ])('over a property: %s', async (_name, change, sessionAffinity) => {
    const fleet = await inConflict({}, sticky);
    expect(await fleet.build(change)).toMatchObject({ diagnostics: [] });
    expect(fleet.spec()).toMatchObject({ sessionAffinity });
    expect(fleet.state().conditions).toEqual([NO_CONFLICTS]);
  });

  it.each([
    ['the newer is changed', exportFrom('a')],
    ['the newer leaves', only('a')],
  ])('over the type: %s', async (_name, change) => {
    const fleet = await inConflict({}, headless);
    expect(await fleet.build(change)).toMatchObject({ diagnostics: [] });
    expect(fleet.spec().type).toBe('ClusterSetIP');
    expect(fleet.state().conditions).toEqual([NO_CONFLICTS]);
  });

  it.each([
    ['the oldest is changed', {}, headless, exportFrom('b', headless), 'ClusterSetIP', 'Headless'],
    ['the oldest leaves', {}, headless, only('b'), 'ClusterSetIP', 'Headless'],
    ['the oldest, which is headless, leaves', headless, {}, only('b'), 'Headless', 'ClusterSetIP'],
  ])('over the type, which is held until approved: %s', async (_name, older, newer, change, from, to) => {
    const fleet = await inConflict(older, newer);
    const result = await fleet.build(change);
    const token = tokenIn(result);
    expect(result.outcome).toBe('written');
    expect(fleet.spec().type).toBe(from);
    expect(fleet.state().conditions).toEqual([
      NO_CONFLICTS,
      expect.objectContaining({ type: 'Held', status: 'True', message: expect.stringContaining('unchanged because') }),
    ]);

    const again = await fleet.build();
    expect([again.outcome, tokenIn(again)]).toEqual(['unchanged', token]);

    expect(await build({ root: fleet.root, approve: [token] })).toMatchObject({ diagnostics: [] });
    expect(fleet.spec().type).toBe(to);
    expect(await fleet.build()).toMatchObject({ outcome: 'unchanged', diagnostics: [] });
  });
});

function tokenIn({ diagnostics }) {
  return /--approve (\w{12})/.exec(diagnostics.map(({ remedy }) => remedy).join())[1];
}

describe('a held type', () => {
  async function held(spec = {}) {
    const fleet = new ServiceFleet();
    await fleet.build(exportFrom('a', spec));
    return { fleet, token: tokenIn(await fleet.build(exportFrom('a', { ...spec, ...headless }))) };
  }

  it('lets the other properties follow', async () => {
    const { fleet, token } = await held();
    expect(tokenIn(await fleet.build(exportFrom('a', { ...headless, ports: [{ port: 81 }] })))).toBe(token);
    expect(fleet.spec()).toMatchObject({ type: 'ClusterSetIP', ports: [{ port: 81 }] });
  });

  it('ends when the export goes back', async () => {
    const { fleet } = await held();
    expect(await fleet.build(exportFrom('a'))).toMatchObject({ diagnostics: [] });
  });

  it('is released from the settings, and a token left there serves only once', async () => {
    const { fleet, token } = await held();
    await fleet.build({ 'fanfold.yaml': yaml({ approvals: [token] }) });
    expect(fleet.spec().type).toBe('Headless');
    const back = tokenIn(await fleet.build(exportFrom('a')));
    await fleet.build({ 'fanfold.yaml': yaml({ approvals: [token, back] }) });
    await fleet.build(exportFrom('a', headless));
    expect(fleet.spec().type).toBe('ClusterSetIP');
  });

  it("is not released by another service's token", async () => {
    const { fleet, token } = await held();
    await fleet.build(exportFrom('b', { name: 'api' }));
    await build({ root: fleet.edit(exportFrom('b', { name: 'api', ...headless })).root, approve: [token] });
    const types = fleet.imported('c').map(({ metadata, spec }) => `${metadata.name} ${spec.type}`);
    expect(types).toEqual(['api ClusterSetIP', 'web Headless']);
  });

  it('keeps the derived Service too, and says how to change that', async () => {
    const { fleet, token } = await held({ export: { addresses: '192.0.2.1' } });
    expect(fleet.imported('c', 'Service')[0].spec).not.toHaveProperty('clusterIP');
    const { diagnostics } = await build({ root: fleet.root, approve: [token] });
    expect(diagnostics).toMatchObject([{ remedy: expect.stringContaining('delete that Service') }]);
  });
});

describe('age', () => {
  it('goes by cluster name within one build', async () => {
    const fleet = new ServiceFleet();
    await fleet.build(exportFrom('b'), exportFrom('a', sticky));
    expect(fleet.spec().sessionAffinity).toBe('ClientIP');
  });

  it('starts again for an export that left and came back', async () => {
    const fleet = await inConflict({}, sticky);
    await fleet.build(only('b'));
    await fleet.build(exportFrom('b'));
    expect(fleet.spec().sessionAffinity).toBe('ClientIP');
  });

  it('starts only when an export becomes valid', async () => {
    const fleet = new ServiceFleet();
    await fleet.build(only('a', serviceExport('web', { namespace: 'shop' })));
    await fleet.build(exportFrom('b'));
    await fleet.build(exportFrom('a', sticky));
    expect(fleet.spec().sessionAffinity).toBe('None');
  });

  it('is not carried into another cluster set', async () => {
    const inSets = (...sets) => ({
      'clusters/all.yaml': yaml(...sets.map((clusterSet, index) => cluster('abc'[index], {}, { clusterSet }))),
    });
    const fleet = new ServiceFleet(inSets('east', 'west', 'west'));
    await fleet.build(exportFrom('a', sticky));
    await fleet.build(exportFrom('b'));
    await fleet.build(inSets('west', 'west', 'west'));
    expect(fleet.state('west_shop_web').arrivals).toEqual({ a: 2, b: 1 });
    await fleet.build(inSets('north', 'north', 'north'));
    expect(fleet.state('north_shop_web').arrivals).toEqual({ a: 1, b: 1 });
  });
});

describe('state', () => {
  it.each([
    ['deleted', () => null, 'is missing'],
    ['emptied', () => '', 'cannot be read'],
    ['cut short', (text) => text.slice(0, text.indexOf('import:')), 'cannot be read'],
    ['given a bad age', (text) => text.replace('b: 1', 'b: old'), 'cannot be read'],
    ['given a bad type', (text) => text.replace('type: ClusterSetIP', 'type: Other'), 'cannot be read'],
    ["another service's", (text) => text.replace('name: web', 'name: api'), 'cannot be read'],
    ['without a cluster', (text) => text.replace('  b: 1\n', ''), 'lacks the export of cluster b'],
    ['in conflict', (text) => `<<<<<<< ours\n${text}=======\n${text}>>>>>>> theirs\n`, 'holds a merge conflict'],
  ])('that is %s stops the build', async (_name, damage, cause) => {
    const fleet = await inConflict({}, sticky);
    fleet.edit({ [`rendered/${STATE}`]: damage(fleet.output[STATE]) });
    const before = fleet.output;
    expect(await fleet.errors()).toMatchObject([
      { file: `rendered/${STATE}`, message: expect.stringContaining(cause) },
    ]);
    expect(fleet.output).toEqual(before);
  });

  it('is missed when only the imports show that it existed', async () => {
    const fleet = new ServiceFleet();
    await fleet.build(exportFrom('a'));
    const errors = await fleet.errors({ [`rendered/${STATE}`]: null }, only('a'), exportFrom('b', headless));
    expect(errors).toMatchObject([{ message: expect.stringContaining('is missing') }]);
  });

  it('is missed when only the exports show that it existed', async () => {
    const fleet = new ServiceFleet({ 'fanfold.yaml': 'services: {imports: check}' });
    await fleet.build(exportFrom('a'));
    const errors = await fleet.errors({ [`rendered/${STATE}`]: null });
    expect(errors).toMatchObject([{ message: expect.stringContaining('is missing') }]);
  });

  it('survives a checkout with Windows line ends', async () => {
    const fleet = await inConflict({}, sticky);
    const result = await fleet.build({ [`rendered/${STATE}`]: fleet.output[STATE].replaceAll('\n', '\r\n') });
    expect(result.outcome).toBe('unchanged');
  });

  it('gains one line for one more export', async () => {
    const fleet = new ServiceFleet();
    await fleet.build(exportFrom('a'), exportFrom('c'));
    const before = fleet.output[STATE];
    await fleet.build(exportFrom('b'));
    expect(fleet.output[STATE]).toBe(before.replace('  c: 1\n', '  b: 2\n  c: 1\n'));
  });
});
