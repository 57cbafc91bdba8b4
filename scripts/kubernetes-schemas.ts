// Writes schemas/kubernetes/<minor>.json from what a real kube-apiserver of that version says about itself.
// Where conda-forge has no such server, it starts from the release before, and reads that version's official client.
// Usage: tsx scripts/kubernetes-schemas.ts [MINOR…]. It needs micromamba, and `npm run tools` for etcd.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { ShippedSchemas } from '../src/core/kube/schemas/open-api.js';
import { readShippedSchemas, SHIPPED_MINORS } from '../src/core/kube/schemas/shipped.js';
import { packageFile } from '../src/core/package-files.js';
import { GROUP_VERSION, type OpenApiDocument, schemasIn, schemasText } from '../src/fleet/schemas/documents.js';
import { type Clusters, startClusters } from '../test/support/cluster.js';
import { CLIENTS, install } from './kubernetes-schemas/clients.js';
import { markEmptyValues } from './kubernetes-schemas/empty-values.js';
import { nextRelease } from './kubernetes-schemas/next-release.js';

const EVERYTHING_ON = ['--runtime-config=api/all=true', '--feature-gates=AllAlpha=true,AllBeta=true'];

async function withServer<T>(apiServer: readonly string[], use: (clusters: Clusters) => Promise<T>): Promise<T> {
  const clusters = await startClusters(['source'], { apiServer });
  return use(clusters).finally(() => clusters.stop());
}

async function readDocuments(clusters: Clusters): Promise<OpenApiDocument[]> {
  const get = async <T>(path: string): Promise<T> => JSON.parse((await clusters.request('source', path)).body) as T;
  const { paths } = await get<{ paths: object }>('/openapi/v3');
  const groupVersions = Object.keys(paths).filter((path) => GROUP_VERSION.test(path));
  return Promise.all(groupVersions.sort().map((path) => get<OpenApiDocument>(`/openapi/v3/${path}`)));
}

async function generate(minor: string, prefix: string): Promise<ShippedSchemas> {
  const client = CLIENTS[minor];
  if (client)
    return nextRelease(readShippedSchemas(SHIPPED_MINORS[SHIPPED_MINORS.indexOf(minor) - 1] ?? ''), client(prefix));
  install(prefix, `kubernetes-server=${minor}`);
  const program = join(prefix, 'bin/kube-apiserver');
  const byDefault = schemasIn(await withServer([program], readDocuments)).kinds;
  return withServer([program, ...EVERYTHING_ON], async (clusters) => {
    const all = schemasIn(await readDocuments(clusters));
    const kinds = Object.entries(all.kinds).map(
      ([api, kind]) => [api, api in byDefault ? kind : { ...kind, optIn: true as const }] as const,
    );
    return { kinds: Object.fromEntries(kinds), definitions: await markEmptyValues(clusters, 'source', all) };
  });
}

process.env.PATH = `${packageFile('.tools/main/bin')}${delimiter}${process.env.PATH}`;
const scratch = mkdtempSync(join(tmpdir(), 'fanfold-schemas-'));
try {
  const asked = process.argv.slice(2);
  for (const minor of asked.length > 0 ? asked : SHIPPED_MINORS) {
    writeFileSync(
      packageFile(`schemas/kubernetes/${minor}.json`),
      schemasText(await generate(minor, join(scratch, minor))),
    );
    console.log(`Wrote schemas/kubernetes/${minor}.json`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
