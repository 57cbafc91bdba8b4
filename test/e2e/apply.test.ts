import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { built } from '../support/builds.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { yaml } from '../support/fleets.js';
import { multiclusterCrds } from '../support/multicluster.js';
import { corpus, describeWith, repository } from '../support/tools.js';

describeWith(clusterTools, 'a real API server', () => {
  let clusters;
  const apply = (folder) => clusters.kubectl('test', ['apply', '--server-side', '--validate=strict', '-k', folder]);

  beforeAll(async () => {
    clusters = await startClusters(['test']);
    await clusters.kubectl('test', ['apply', '--server-side', '-f', '-'], yaml(...multiclusterCrds));
    await clusters.crdsEstablished('test');
  });
  afterAll(() => clusters?.stop());

  const examples = readdirSync(join(repository, 'rendered')).filter((name) => !name.startsWith('.'));
  it.each(examples)('accepts the folder of the example cluster %s', async (name) => {
    expect(await apply(join(repository, 'rendered', name))).toContain('daemonset.apps/log-shipper serverside-applied');
  });

  describeWith(['corpus'], 'with public manifests', () => {
    it('accepts Online Boutique', async () => {
      const manifests = readFileSync(join(corpus, 'manifests/online-boutique/kubernetes-manifests.yaml'));
      const { root } = await built({ 'templates/shop/web.yaml': manifests });
      expect((await apply(join(root, 'rendered/eu-1'))).match(/serverside-applied/g)).toHaveLength(36);
    });
  });
});
