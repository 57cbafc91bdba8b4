// Finds the fields in which an API server tells `false`, `0` or `""` from no value. Its OpenAPI does not say.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { equal, getIn, type Json, type JsonObject, objectAt, type Path, setIn } from '../../src/core/json.js';
import type { OpenApiSchema, ShippedKind, ShippedSchemas } from '../../src/core/kube/schemas/open-api.js';
import type { Clusters } from '../../test/support/cluster.js';

type Definitions = ShippedSchemas['definitions'];

const EMPTY: Readonly<Record<string, Json>> = { boolean: false, integer: 0, number: 0, string: '' };

/** The definitions, with `x-keeps-empty` on those fields. */
export async function markEmptyValues(
  clusters: Clusters,
  name: string,
  { kinds, definitions }: ShippedSchemas,
): Promise<Definitions> {
  const mirror = await startMirror(clusters, name);
  const waiting = Object.entries(kinds).map(([api, kind]) => ({ api, kind, type: kind.definition, path: [] as Path }));
  const marked: Record<string, OpenApiSchema> = {};
  for (const { api, kind, type, path } of waiting) {
    const { properties } = definitions[type] ?? {};
    if (properties === undefined || type in marked) continue;
    const fields = Object.entries(properties).filter(([key]) => path.length > 0 || !/^(apiVersion|kind)$/.test(key));
    const empty = Object.fromEntries(fields.map(([key, field]) => [key, emptyValueOf(field, definitions)]));
    const [given, omitted] = [await mirror.read(api, kind, path, empty), await mirror.read(api, kind, path, {})];
    // No webhook sees this kind, but another kind may hold the same type.
    if (given === undefined) continue;
    const isKept = (key: string): boolean =>
      empty[key] !== undefined && [empty[key], '0'].includes(given[key] ?? null) && !equal(given[key], omitted?.[key]);
    const entries = Object.entries(properties).map(([key, field]): [string, OpenApiSchema] => [
      key,
      isKept(key) ? { ...field, 'x-keeps-empty': true } : field,
    ]);
    marked[type] = { ...definitions[type], properties: Object.fromEntries(entries) };
    for (const [key, { $ref, items, additionalProperties }] of fields) {
      const values = typeof additionalProperties === 'object' ? additionalProperties : undefined;
      const inner = $ref ?? (items ?? values)?.$ref;
      const steps = items ? [key, 0] : values ? [key, 'any'] : [key];
      if (inner !== undefined && key !== 'status') waiting.push({ api, kind, type: inner, path: [...path, ...steps] });
    }
  }
  mirror.stop();
  return { ...definitions, ...marked };
}

function emptyValueOf(field: OpenApiSchema, definitions: Definitions): Json | undefined {
  const { type, format, 'x-kubernetes-int-or-string': isEither } = definitions[field.$ref ?? ''] ?? field;
  if (isEither || format === 'quantity') return 0;
  return format === 'date-time' ? undefined : EMPTY[type ?? ''];
}

interface Mirror {
  /** What the server makes of an object that holds only `value`, at `path`. */
  read(api: string, kind: ShippedKind, path: Path, value: JsonObject): Promise<JsonObject | undefined>;
  stop(): void;
}

/** A mutating webhook sees an object after the server has decoded it, and before validation can refuse it. */
async function startMirror(clusters: Clusters, name: string): Promise<Mirror> {
  const [cert, key] = ['crt', 'key'].map((ending) =>
    readFileSync(join(dirname(clusters.kubeconfig), `${name}.certificates/apiserver.${ending}`)),
  );
  let seen: Json | undefined;
  const server = createServer({ cert, key }, (request, response) => {
    void json(request).then((body) => {
      const { request: asked, ...head } = body as JsonObject;
      const isOurs = getIn(asked, ['dryRun']) === true;
      if (isOurs) seen = getIn(asked, ['object']);
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ ...head, response: { uid: getIn(asked, ['uid']), allowed: !isOurs } }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhook = {
    name: 'mirror.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
      caBundle: cert?.toString('base64'),
    },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['CREATE'] }],
  };
  const post = (path: string, body: object): Promise<unknown> =>
    clusters.request(name, path, { method: 'POST', body: JSON.stringify(body) });
  await post('/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations', {
    metadata: { name: 'mirror' },
    webhooks: [webhook],
  });
  const read: Mirror['read'] = async (api, { plural, namespaced }, path, value) => {
    const root = `/${api.startsWith('v1/') ? 'api' : 'apis'}/${dirname(api)}`;
    seen = undefined;
    await post(`${root}${namespaced ? '/namespaces/default' : ''}/${plural}?dryRun=All`, setIn({}, path, value));
    return objectAt(seen, ...path);
  };
  const configMap = { plural: 'configmaps', namespaced: true, definition: '' };
  for (let tries = 0; !(await read('v1/ConfigMap', configMap, [], {})); tries++) {
    if (tries === 300) throw new Error('the API server does not call the webhook');
    await sleep(100);
  }
  return { read, stop: () => server.close().closeAllConnections() };
}
