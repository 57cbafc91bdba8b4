import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { argoTools, eventually, startArgoCd } from '../../support/argocd.js';
import { cluster, placement, workload, yaml } from '../../support/fleets.js';
import { readFiles } from '../../support/folders.js';
import { makeRepository } from '../../support/git.js';
import { syncedFleet } from '../../support/synced-fleet.js';
import { corpus, describeWith } from '../../support/tools.js';

const NAMES = ['ingress-nginx', 'kube-prometheus', 'online-boutique'];

describeWith(['corpus', ...argoTools], 'public manifests under Argo CD', () => {
  let argo, fleet;

  beforeAll(async () => {
    argo = await startArgoCd(['one']);
    const manifests = NAMES.flatMap((name) =>
      Object.entries(readFiles(join(corpus, 'manifests', name)))
        // These need Istio.
        .filter(([path]) => path !== 'istio-manifests.yaml')
        .map(([path, text]) => [`templates/${name}/${path}`, text]),
    );
    const root = makeRepository({
      ...Object.fromEntries(manifests),
      'fanfold.yaml': yaml({ output: { argocd: {} } }),
      'clusters/one.yaml': yaml(cluster('one')),
      'policies/all.yaml': yaml(placement('all')),
      'templates/online-boutique/workload.yaml': yaml(workload('online-boutique', { namespace: 'boutique' })),
    });
    fleet = syncedFleet(argo, root);
    await fleet.publish();
    await fleet.addHealthCheck();
    await fleet.bootstrap();
  });
  afterAll(() => argo?.stop());

  it('become Synced and stay so, and collect agrees', { timeout: 600_000 }, async () => {
    for (const name of NAMES) await fleet.synced('one', name);
    const jobs = () => argo.kubelet.started.filter(({ image }) => image.includes('certgen'));
    await eventually(async () => {
      const { items } = await argo.get('one', '/apis/batch/v1/namespaces/ingress-nginx/jobs');
      expect(items.map(({ status }) => status.succeeded)).toEqual([1, 1]);
    });
    const states = await fleet.collect('one');
    expect(NAMES.map((name) => states[name].sync)).toEqual(NAMES.map(() => 'Current'));

    // That pushed a report, which is a new commit for Argo CD to compare with.
    for (const name of NAMES) await fleet.staysSynced('one', name);
    expect(jobs()).toHaveLength(2);
  });
});
