// The schemas of Kubernetes' own kinds, as `schemas pull --built-in` takes them from a cluster and stores them.
import { mapConcurrently } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { isList, isObject, type Json, type JsonObject, objectAt, parseJson, stringAt } from '../../core/json.js';
import { nearestSchemas } from '../../core/kube/schemas/built-in.js';
import type { ShippedSchemas } from '../../core/kube/schemas/open-api.js';
import { minorOf } from '../../core/kube/version.js';
import { type Cluster, PULLED_FOLDER } from '../../core/model/fleet.js';
import type { Settings } from '../../core/model/settings.js';
import type { Kubectl } from '../../system/programs/kubectl.js';
import { GROUP_VERSION, schemasIn, schemasText } from './documents.js';
import { overlappingFolder, PULLED_FORMAT, type PulledSchema, pulledFiles, readPulledFile } from './pulled.js';

const FILE = /^[^/]+\/kubernetes\/(1\.\d+)\.json$/;
const PARALLEL_REQUESTS = 4;

export const builtInPath = (minor: string): string => `${PULLED_FOLDER}/kubernetes/${minor}.json`;

const schemasOf = ({ spec }: PulledSchema): ShippedSchemas => spec as unknown as ShippedSchemas;

export function builtInText(pulled: PulledSchema): string {
  return schemasText(schemasOf(pulled), { format: PULLED_FORMAT, cluster: pulled.cluster });
}

function isSchema(schema: Json | undefined): boolean {
  if (!isObject(schema)) return false;
  const { properties = {}, items = {}, additionalProperties = {}, enum: choices = [] } = schema;
  const nested = isObject(properties) ? [...Object.values(properties), items, additionalProperties] : [null];
  return (
    isList(choices) && nested.every((each) => isObject(each) && (Object.keys(each).length === 0 || isSchema(each)))
  );
}

/** By path; `undefined` for a damaged file. Each is named after its minor version. */
export function storedBuiltIn(root: string, diagnostics = new Diagnostics()): Map<string, PulledSchema | undefined> {
  const read = (file: string): PulledSchema | undefined =>
    readPulledFile(root, file, diagnostics, 'CLUSTER --built-in', (value, cluster) => {
      const [kinds, definitions] = [objectAt(value, 'kinds'), objectAt(value, 'definitions')];
      if (kinds === undefined || definitions === undefined) return undefined;
      const isSound =
        Object.values(kinds).every((kind) => objectAt(definitions, stringAt(kind, 'definition') ?? '')) &&
        Object.values(definitions).every(isSchema);
      return isSound ? { name: FILE.exec(file)?.[1] ?? '', cluster, spec: { kinds, definitions } } : undefined;
    });
  // What is wrong with the folder itself is reported for the CRDs.
  return new Map(pulledFiles(root, new Diagnostics(), FILE).map((file) => [file, read(file)]));
}

export function loadPulledBuiltIn(
  root: string,
  settings: Settings,
  diagnostics: Diagnostics,
): Record<string, ShippedSchemas> {
  const stored = overlappingFolder(settings) === undefined ? [...storedBuiltIn(root, diagnostics).values()] : [];
  return Object.fromEntries(stored.flatMap((pulled) => (pulled ? [[pulled.name, schemasOf(pulled)]] : [])));
}

/** One entry, or none after an error. */
export async function fetchBuiltIn(
  cluster: Cluster,
  kubectl: Kubectl,
  diagnostics: Diagnostics,
): Promise<PulledSchema[]> {
  const { name, origin, kubernetesVersion } = cluster;
  let cause: string | undefined;
  const get = async (path: string, isNeeded = true): Promise<JsonObject> => {
    const answer = await kubectl.get(path);
    if (!('value' in answer) && isNeeded) cause ??= `${path}: ${answer.message}`;
    return 'value' in answer ? answer.value : {};
  };
  const minor = minorOf(stringAt(await get('/version'), 'gitVersion') ?? '');
  const paths = Object.keys(objectAt(await get('/openapi/v3'), 'paths') ?? {}).filter((path) =>
    GROUP_VERSION.test(path),
  );
  // A group under k8s.io that we do not know may be a new one of Kubernetes' own, or an add-on that is down.
  const known = new Set(nearestSchemas(Infinity).kinds.map(({ group }) => group));
  const groupIn = (path: string): string => /^apis\/([^/]+)/.exec(path)?.[1] ?? '';
  const wanted = paths.filter((path) => /^[^.]*$|\.k8s\.io$/.test(groupIn(path))).sort();
  const documents = await mapConcurrently(wanted, PARALLEL_REQUESTS, (path) =>
    get(`/openapi/v3/${path}`, known.has(groupIn(path))),
  );
  const spec = objectAt(parseJson(schemasText(schemasIn(documents))));

  if (cause !== undefined || !minor?.startsWith('1.') || !objectAt(spec, 'kinds', 'v1/Pod') || spec === undefined) {
    const message = `cannot read the built-in schemas of ${name}: ${cause ?? 'the answer holds something else'}`;
    diagnostics.error(origin, message, "Check that `kubectl get --raw /openapi/v3` works with this Cluster's context.");
    return [];
  }
  if (minorOf(kubernetesVersion ?? '') !== minor) {
    const message = `${name} runs Kubernetes ${minor}, and its schemas hold only for Clusters that say so`;
    diagnostics.warning(origin, message, `Set spec.kubernetesVersion to "${minor}".`);
  }
  return [{ name: minor, cluster: name, spec }];
}
