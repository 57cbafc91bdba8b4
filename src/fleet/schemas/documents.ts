// Turns the OpenAPI documents that an API server serves into the form of schemas/kubernetes/<minor>.json.
import { sortBy } from '../../core/collections.js';
import type { OpenApiSchema, ShippedKind, ShippedSchemas } from '../../core/kube/schemas/open-api.js';
import { definitionName, reduceDefinition } from './reduce.js';

interface GroupVersionKind {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
}
type Definition = OpenApiSchema & { readonly 'x-kubernetes-group-version-kind'?: readonly GroupVersionKind[] };
type Operation = { readonly 'x-kubernetes-group-version-kind'?: GroupVersionKind };
export interface OpenApiDocument {
  readonly paths?: Readonly<Record<string, { readonly get?: Operation; readonly post?: Operation }>>;
  readonly components?: { readonly schemas?: Readonly<Record<string, Definition>> };
}

/** The paths under `/openapi/v3` that describe one API. */
export const GROUP_VERSION = /^(api|apis\/[^/]+)\/v\d\w*$/;
const COLLECTION = /^\/(?:api|apis\/[^/]+)\/[^/]+\/(namespaces\/\{namespace\}\/)?([a-z]+)$/;

/** Kubernetes' own types, unlike those of a CRD or of an aggregated API. */
const BUILT_IN = /^io\.k8s\.(api|apiextensions-apiserver|kube-aggregator)\./;

function apiOf({ group, version, kind }: GroupVersionKind): string {
  return `${group === '' ? '' : `${group}/`}${version}/${kind}`;
}

function kindsIn(documents: readonly OpenApiDocument[]): Map<string, ShippedKind> {
  const kinds = new Map<string, ShippedKind>();
  for (const { paths = {}, components } of documents) {
    for (const [path, { get, post }] of Object.entries(paths)) {
      const [, inNamespace, plural] = COLLECTION.exec(path) ?? [];
      const served = (post ?? get)?.['x-kubernetes-group-version-kind'];
      if (plural === undefined || served === undefined) continue;
      const api = apiOf(served);
      const [name] =
        Object.entries(components?.schemas ?? {}).find(([, definition]) =>
          definition['x-kubernetes-group-version-kind']?.some((each) => apiOf(each) === api),
        ) ?? [];
      if (name === undefined || !BUILT_IN.test(name)) continue;
      // A namespaced kind can also be listed across namespaces.
      const namespaced = inNamespace !== undefined || kinds.get(api)?.namespaced === true;
      kinds.set(api, { plural, namespaced, definition: definitionName(name) });
    }
  }
  return kinds;
}

/** The definitions that the kinds lead to, which leaves out lists, options and the like. */
function definitionsFor(
  kinds: Iterable<ShippedKind>,
  documents: readonly OpenApiDocument[],
): Map<string, OpenApiSchema> {
  const entries = documents.flatMap(({ components }) => Object.entries(components?.schemas ?? {}));
  const all = new Map(entries.map(([name, definition]) => [definitionName(name), definition]));
  const wanted = new Set([...kinds].map(({ definition }) => definition));
  const definitions = new Map<string, OpenApiSchema>();
  for (const name of wanted) {
    const definition = all.get(name);
    if (definition === undefined) continue;
    definitions.set(
      name,
      reduceDefinition(name, definition, (reference) => wanted.add(reference)),
    );
  }
  return definitions;
}

/** One entry a line, so that a change between runs can be read. */
function table(entries: object): string {
  const lines = sortBy(Object.entries(entries), ([key]) => key).map(
    ([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`,
  );
  return `{\n${lines.join(',\n')}\n}`;
}

export function schemasIn(documents: readonly OpenApiDocument[]): ShippedSchemas {
  const kinds = kindsIn(documents);
  return {
    kinds: Object.fromEntries(kinds),
    definitions: Object.fromEntries(definitionsFor(kinds.values(), documents)),
  };
}

/** The text of the file, with the fields of `head` at its start. */
export function schemasText({ kinds, definitions }: ShippedSchemas, head: object = {}): string {
  const start = Object.entries(head).map(([key, value]) => `"${key}":${JSON.stringify(value)},`);
  return `{${start.join('')}"kinds":${table(kinds)},"definitions":${table(definitions)}}\n`;
}
