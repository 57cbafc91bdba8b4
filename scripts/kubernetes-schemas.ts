// Writes schemas/kubernetes/<minor>.json from what a real kube-apiserver of that version says about itself.
// Usage: tsx scripts/kubernetes-schemas.ts [MINOR…]. It needs micromamba, and `npm run tools` for etcd.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { sortBy } from '../src/core/collections.js';
import type { OpenApiSchema, ShippedKind } from '../src/core/kube/schemas/open-api.js';
import { SHIPPED_MINORS } from '../src/core/kube/schemas/shipped.js';
import { packageFile } from '../src/core/package-files.js';
import { type Clusters, startClusters } from '../test/support/cluster.js';
import { markEmptyValues } from './kubernetes-schemas/empty-values.js';
import { definitionName, reduceDefinition } from './kubernetes-schemas/reduce.js';

interface GroupVersionKind {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
}
type Definition = OpenApiSchema & { readonly 'x-kubernetes-group-version-kind'?: readonly GroupVersionKind[] };
type Operation = { readonly 'x-kubernetes-group-version-kind'?: GroupVersionKind };
interface OpenApiDocument {
  readonly paths: Readonly<Record<string, { readonly get?: Operation; readonly post?: Operation }>>;
  readonly components: { readonly schemas?: Readonly<Record<string, Definition>> };
}

const EVERYTHING_ON = ['--runtime-config=api/all=true', '--feature-gates=AllAlpha=true,AllBeta=true'];
const GROUP_VERSION = /^(api|apis\/[^/]+)\/v\d\w*$/;
const COLLECTION = /^\/(?:api|apis\/[^/]+)\/[^/]+\/(namespaces\/\{namespace\}\/)?([a-z]+)$/;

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

function apiOf({ group, version, kind }: GroupVersionKind): string {
  return `${group === '' ? '' : `${group}/`}${version}/${kind}`;
}

function kindsIn(documents: readonly OpenApiDocument[]): Map<string, ShippedKind> {
  const kinds = new Map<string, ShippedKind>();
  for (const { paths, components } of documents) {
    for (const [path, { get, post }] of Object.entries(paths)) {
      const [, inNamespace, plural] = COLLECTION.exec(path) ?? [];
      const served = (post ?? get)?.['x-kubernetes-group-version-kind'];
      if (plural === undefined || served === undefined) continue;
      const api = apiOf(served);
      const [name] =
        Object.entries(components.schemas ?? {}).find(([, definition]) =>
          definition['x-kubernetes-group-version-kind']?.some((each) => apiOf(each) === api),
        ) ?? [];
      if (name === undefined) throw new Error(`${api} has no schema`);
      // A namespaced kind can also be listed across namespaces.
      const namespaced = inNamespace !== undefined || kinds.get(api)?.namespaced === true;
      kinds.set(api, { plural, namespaced, definition: definitionName(name) });
    }
  }
  return kinds;
}

/** The definitions that the kinds lead to, which leaves out lists, options and the like. */
function definitionsFor(kinds: Iterable<ShippedKind>, documents: readonly OpenApiDocument[]): Map<string, object> {
  const entries = documents.flatMap(({ components }) => Object.entries(components.schemas ?? {}));
  const all = new Map(entries.map(([name, definition]) => [definitionName(name), definition]));
  const wanted = new Set([...kinds].map(({ definition }) => definition));
  const definitions = new Map<string, object>();
  for (const name of wanted) {
    const definition = all.get(name);
    if (definition === undefined) throw new Error(`${name} is referred to but not defined`);
    definitions.set(
      name,
      reduceDefinition(name, definition, (reference) => wanted.add(reference)),
    );
  }
  return definitions;
}

/** One entry a line, so that a change between runs can be read. */
function table(entries: Iterable<readonly [string, unknown]>): string {
  const lines = sortBy(entries, ([key]) => key).map(([key, value]) => `"${key}":${JSON.stringify(value)}`);
  return `{\n${lines.join(',\n')}\n}`;
}

async function generate(minor: string, prefix: string): Promise<string> {
  const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  execFileSync('micromamba', ['create', ...options, `kubernetes-server=${minor}`], { stdio: 'inherit' });
  const program = join(prefix, 'bin/kube-apiserver');
  const byDefault = kindsIn(await withServer([program], readDocuments));
  return withServer([program, ...EVERYTHING_ON], async (clusters) => {
    const documents = await readDocuments(clusters);
    const kinds = kindsIn(documents);
    for (const [api, kind] of kinds) if (!byDefault.has(api)) kinds.set(api, { ...kind, optIn: true });
    const definitions = await markEmptyValues(clusters, 'source', {
      kinds: Object.fromEntries(kinds),
      definitions: Object.fromEntries(definitionsFor(kinds.values(), documents)),
    });
    return `{"kinds":${table(kinds)},"definitions":${table(Object.entries(definitions))}}\n`;
  });
}

process.env.PATH = `${packageFile('.tools/main/bin')}${delimiter}${process.env.PATH}`;
const scratch = mkdtempSync(join(tmpdir(), 'fanfold-schemas-'));
try {
  const asked = process.argv.slice(2);
  for (const minor of asked.length > 0 ? asked : SHIPPED_MINORS) {
    writeFileSync(packageFile(`schemas/kubernetes/${minor}.json`), await generate(minor, join(scratch, minor)));
    console.log(`Wrote schemas/kubernetes/${minor}.json`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
