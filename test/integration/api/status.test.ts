import { describe, expect, it } from 'vitest';
import { build } from '../../../src/api/build.js';
import { status } from '../../../src/api/status.js';
import { statusAsText } from '../../../src/views/status/text.js';
import { configMap, deployment, ours, placement, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, writeFiles } from '../../support/folders.js';
import { NOW, reported } from '../../support/reported.js';

const now = new Date(NOW);
const web = { group: 'apps', kind: 'Deployment', namespace: 'shop', name: 'web' };

const textOf = async (root, more = {}) => statusAsText((await status({ root, now, ...more })).status);
const sick = (state) => ({ shop: { ...state, objects: [{ ...web, sync: 'Current', health: 'Healthy', ...state }] } });

describe('status', () => {
  it('puts what is unwell first, with why and how old the news is', async () => {
    const root = await reported({
      'us-1': sick({ health: 'Degraded', message: 'timed out', since: '2026-01-01T11:46:00Z' }),
      'eu-1': { reachable: false, message: 'connection refused', observedAt: '2026-01-01T09:00:00Z' },
    });
    expect(await textOf(root)).toBe(`2 of 3 clusters are not well, as of ${NOW}.

WORKLOAD  SYNC     HEALTH    FOR  REPORTED  CLUSTERS
shop      Current  Degraded  14m  5m ago    us-1
  Deployment shop/web is Degraded: timed out
*         Unknown  Unknown   -    3h ago    eu-1
  the cluster could not be reached: connection refused
shop      Current  Healthy   3d   5m ago    dev-1
`);
  });

  it.each([
    ['no report', null, 'there is no report'],
    ['a healthy report that is too old', { observedAt: '2025-12-31T23:00:00Z' }, 'older than two heartbeats'],
    ['a report from the future', { observedAt: '2026-01-02T00:00:00Z' }, 'dated in the future'],
    ["an earlier revision's health", { shop: { revision: 'aaaaaaaaaaaa' } }, 'before this revision was published'],
    ['drift', sick({ sync: 'Drifted', fields: ['spec.replicas'] }), 'changed on the cluster: spec.replicas'],
    ['a missing object', sick({ sync: 'Missing', health: 'Unknown' }), 'Deployment shop/web is missing\n'],
    ['a suspension that nobody asked for', sick({ health: 'Suspended' }), 'Deployment shop/web is Suspended'],
    [
      'a missing Namespace',
      { shared: [{ kind: 'Namespace', name: 'shop', sync: 'Missing', health: 'Unknown' }] },
      'Namespace shop is missing',
    ],
    ['terminal escapes', sick({ health: 'Degraded', message: '\x1b[2J\nshop' }), 'Degraded: \\u001b[2J\\nshop'],
  ])('is not well with %s', async (_name, change, reason) => {
    const text = await textOf(await reported({ 'eu-1': change }));
    expect(text).toMatch(/^1 of 3 clusters is not well/);
    expect(text).toContain(reason);
  });

  it('is well with a suspension that the manifest asks for, and notes what is left over', async () => {
    const change = {
      shop: { health: 'Suspended', suspendedAsRendered: true },
      leftOver: [{ ...web, name: 'old', workload: 'shop' }],
    };
    expect(await textOf(await reported({ 'eu-1': change }))).toMatch(
      /^All is well: 1 workload on 3 clusters[^]*Note: Deployment shop\/old is left over from shop \(on eu-1\)/,
    );
  });

  it("keeps to one workload's clusters", async () => {
    const root = await reported(
      { 'us-1': null, 'eu-1': sick({ health: 'Degraded' }) },
      {
        'templates/cart.yaml': yaml(configMap('cart')),
        'policies/everywhere.yaml': yaml(
          placement('shop', { workloads: { names: ['shop'] } }),
          placement('cart', { workloads: { names: ['cart'] }, clusters: { matchLabels: { region: 'eu' } } }),
        ),
      },
    );
    expect(await textOf(root, { workload: 'cart' })).toMatch(/^All is well: 1 workload on 2 clusters/);
    await expect(textOf(root, { workload: 'carts' })).rejects.toThrow('no workload named "carts"');
  });

  it('outlasts a damaged report and source that does not build', async () => {
    const root = await reported();
    writeFiles(root, {
      'status/clusters/eu-1.yaml': 'kind: [',
      'templates/shop/web.yaml': yaml(deployment('web')).slice(0, 40),
    });
    const result = await status({ root, now });
    expect(result.diagnostics).toMatchObject([{ severity: 'warning', file: 'status/clusters/eu-1.yaml' }]);
    expect(result.status.rows[0]).toMatchObject({ condition: 'silent', clusters: { names: ['eu-1'] } });
  });

  it('refuses a fleet with no output', async () => {
    await expect(textOf(makeFolder(smallFleet()))).rejects.toThrow('there is no output');
  });

  it('shows the progress of rollouts', async () => {
    const waves = [
      { name: 'dev', clusters: { names: ['dev-1'] } },
      { name: 'prod', clusters: {} },
    ];
    const root = await reported(
      {},
      { 'policies/rollout.yaml': yaml(ours('RolloutPolicy', 'careful', { workloads: {}, waves })) },
    );
    writeFiles(root, { 'templates/shop/web.yaml': yaml(deployment('web', { replicas: 2 })) });
    await build({ root });
    expect(await textOf(root)).toMatch(
      /ROLLOUT.*\nshop +dev +\w+ +- +1 of 1 cluster +checking: .*dev-1.*\nshop +prod +\w+ +1 release +0 of 2 clusters +queued\n/,
    );
  });
});
