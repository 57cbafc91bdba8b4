import { mapConcurrently, sortBy, unique } from '../../core/collections.js';
import { type Diagnostic, Diagnostics, failure } from '../../core/diagnostics.js';
import { equal } from '../../core/json.js';
import { type Cluster, PULLED_FOLDER } from '../../core/model/fleet.js';
import { at } from '../../core/origin.js';
import { listSome, suggest } from '../../core/words.js';
import { Kubectl } from '../../system/programs/kubectl.js';
import { writeFiles } from '../../system/store/files.js';
import { withLock } from '../../system/store/lock.js';
import { loadFleet } from '../load.js';
import { overlappingFolder, type PulledSchema, pulledFiles, pulledPath, readPulled } from './pulled.js';
import { storedText, toPulledSchema } from './stored.js';

export interface PullOptions {
  readonly root: string;
  /** Default: the clusters that the stored schemas came from, or the fleet's only one. */
  readonly cluster?: string;
  readonly dryRun?: boolean;
}

export interface SchemaChange {
  /** The CRD's name. */
  readonly name: string;
  readonly action: 'added' | 'updated' | 'removed' | 'unchanged';
  readonly file: string;
}

export interface PullResult {
  readonly clusters: readonly string[];
  readonly schemas: readonly SchemaChange[];
  readonly diagnostics: readonly Diagnostic[];
}

/** By path; `undefined` for a damaged file, which a pull rewrites. */
type Stored = ReadonlyMap<string, PulledSchema | undefined>;

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const TIMEOUT_MS = 120_000;
const PARALLEL_CLUSTERS = 4;

/** Stores a cluster's CRD schemas in the repository, so that builds can validate its custom resources. */
export async function pullSchemas({ root: folder, cluster, dryRun = false }: PullOptions): Promise<PullResult> {
  const diagnostics = new Diagnostics();
  const { root, settings, clusters: all } = loadFleet(folder, diagnostics, { only: ['clusters'] });
  const obstacle = overlappingFolder(settings);
  if (obstacle !== undefined) {
    const message = `${obstacle}/ is one of the fleet's own folders, and schemas are stored in ${PULLED_FOLDER}/`;
    diagnostics.error(at(settings.origin, 'paths'), message, 'Give that folder another name.');
  }
  const clusters = sourcesOf(cluster, all, readStored(root, diagnostics));
  const answers = await mapConcurrently(clusters, PARALLEL_CLUSTERS, (each) => fetchSchemas(each, diagnostics));
  diagnostics.stopOnErrors();

  const names = clusters.map(({ name }) => name);
  const store = (): PullResult => {
    const decisions = decide(readStored(root, diagnostics), answers.flat(), names);
    const changed = decisions.filter(({ action }) => action !== 'unchanged');
    if (!dryRun && changed.length > 0) {
      writeFiles(root, new Map(changed.map(({ file, next }) => [file, next ? storedText(next) : null])));
    }
    const schemas = decisions.map(({ name, action, file }) => ({ name, action, file }));
    return { clusters: names, schemas, diagnostics: diagnostics.list() };
  };
  return dryRun ? store() : withLock(root, store);
}

function readStored(root: string, diagnostics: Diagnostics): Stored {
  const files = pulledFiles(root, diagnostics);
  diagnostics.stopOnErrors();
  return new Map(files.map((file) => [file, readPulled(root, file, new Diagnostics())]));
}

function sourcesOf(wanted: string | undefined, clusters: readonly Cluster[], stored: Stored): readonly Cluster[] {
  const earlier = [...stored.values()].map((schema) => schema?.cluster);
  const chosen = clusters.filter(({ name }) =>
    wanted === undefined ? earlier.includes(name) || clusters.length === 1 : name === wanted,
  );
  if (chosen.length > 0) return chosen;
  const names = clusters.map(({ name }) => name);
  const known = names.length > 0 ? `The fleet has ${listSome(names)}.` : 'Add a Cluster to the fleet first.';
  if (wanted !== undefined) throw failure(`there is no cluster named "${wanted}"`, suggest(wanted, names, known));
  throw failure('the first pull needs the name of a cluster', `Run \`fanfold schemas pull CLUSTER\`. ${known}`);
}

async function fetchSchemas({ name, context, origin }: Cluster, diagnostics: Diagnostics): Promise<PulledSchema[]> {
  const kubectl = new Kubectl({ context, timeoutMs: TIMEOUT_MS });
  const answer = await kubectl.list(DEFINITIONS, {}, (definition) => ({ schema: toPulledSchema(definition, name) }));
  const schemas = 'value' in answer ? answer.value.flatMap(({ schema }) => schema ?? []) : [];
  if ('value' in answer && schemas.length === answer.value.length) return schemas;
  diagnostics.error(
    origin,
    `cannot list the CRDs of ${name}: ${'value' in answer ? 'the answer holds something else' : answer.message}`,
    "Check that `kubectl get crds` works with this Cluster's context, which is its name unless spec.context is set.",
  );
  return [];
}

/** If several clusters have a CRD, it keeps coming from the cluster that it was first pulled from. */
function decide(
  stored: Stored,
  fetched: readonly PulledSchema[],
  clusters: readonly string[],
): (SchemaChange & { readonly next?: PulledSchema })[] {
  const latest = new Map<string, PulledSchema>();
  for (const schema of fetched) {
    const file = pulledPath(schema.name);
    if (!latest.has(file) || stored.get(file)?.cluster === schema.cluster) latest.set(file, schema);
  }
  const decisions = unique([...latest.keys(), ...stored.keys()]).flatMap((file): ReturnType<typeof decide> => {
    const [old, next] = [stored.get(file), latest.get(file)];
    if (next === undefined)
      return old && clusters.includes(old.cluster) ? [{ name: old.name, file, action: 'removed' }] : [];
    const action = equal(old?.spec, next.spec) ? 'unchanged' : stored.has(file) ? 'updated' : 'added';
    return [{ name: next.name, file, action, next }];
  });
  return sortBy(decisions, ({ name }) => name);
}
