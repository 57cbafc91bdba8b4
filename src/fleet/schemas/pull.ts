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
import { builtInPath, builtInText, fetchBuiltIn, storedBuiltIn } from './built-in.js';
import { overlappingFolder, type PulledSchema, pulledFiles, pulledPath, readPulled } from './pulled.js';
import { storedText, toPulledSchema } from './stored.js';

export interface PullOptions {
  readonly root: string;
  /** Default: the clusters that the stored schemas came from, or the fleet's only one. */
  readonly cluster?: string;
  /** Also store the schemas of Kubernetes' own kinds. Those that a cluster gave before are always pulled again. */
  readonly builtIn?: boolean;
  readonly dryRun?: boolean;
}

export interface SchemaChange {
  /** The CRD's name, or the minor version for Kubernetes' own kinds. */
  readonly name: string;
  readonly action: 'added' | 'updated' | 'removed' | 'unchanged';
  readonly file: string;
}

export interface PullResult {
  readonly clusters: readonly string[];
  readonly schemas: readonly SchemaChange[];
  /** The schemas of Kubernetes' own kinds, for each minor version that was pulled. */
  readonly builtIn: readonly SchemaChange[];
  readonly diagnostics: readonly Diagnostic[];
}

/** By path; `undefined` for a damaged file, which a pull rewrites. */
type Stored = ReadonlyMap<string, PulledSchema | undefined>;

type Decision = SchemaChange & { readonly text: string | null };

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const TIMEOUT_MS = 120_000;
const PARALLEL_CLUSTERS = 4;

/** Stores a cluster's CRD schemas in the repository, so that builds can validate its custom resources. */
export async function pullSchemas({
  root: folder,
  cluster,
  builtIn = false,
  dryRun = false,
}: PullOptions): Promise<PullResult> {
  const diagnostics = new Diagnostics();
  const { root, settings, clusters: all } = loadFleet(folder, diagnostics, { only: ['clusters'] });
  const obstacle = overlappingFolder(settings);
  if (obstacle !== undefined) {
    const message = `${obstacle}/ is one of the fleet's own folders, and schemas are stored in ${PULLED_FOLDER}/`;
    diagnostics.error(at(settings.origin, 'paths'), message, 'Give that folder another name.');
  }
  const earlier = [...readStored(root, diagnostics).values()].map((schema) => schema?.cluster);
  const earlierBuiltIn = [...storedBuiltIn(root).values()].map((schemas) => schemas?.cluster);
  const clusters = sourcesOf(cluster, all, [...earlier, ...earlierBuiltIn]);
  const answers = await mapConcurrently(clusters, PARALLEL_CLUSTERS, (each) => fetchSchemas(each, diagnostics));
  diagnostics.stopOnErrors();
  const asked = clusters.filter(({ name }) => builtIn || earlierBuiltIn.includes(name));
  const releases = await mapConcurrently(asked, PARALLEL_CLUSTERS, (each) =>
    fetchBuiltIn(each, kubectlFor(each), diagnostics),
  );
  diagnostics.stopOnErrors();

  const names = clusters.map(({ name }) => name);
  const store = (): PullResult => {
    const custom = decide(readStored(root, diagnostics), answers.flat(), names, pulledPath, storedText);
    // Other clusters may still run the version that this one has left, so no such file is removed.
    const own = decide(storedBuiltIn(root), releases.flat(), [], builtInPath, builtInText);
    const changed = [...custom, ...own].filter(({ action }) => action !== 'unchanged');
    if (!dryRun && changed.length > 0) writeFiles(root, new Map(changed.map(({ file, text }) => [file, text])));
    const listed = (decisions: readonly Decision[]): SchemaChange[] =>
      decisions.map(({ name, action, file }) => ({ name, action, file }));
    return { clusters: names, schemas: listed(custom), builtIn: listed(own), diagnostics: diagnostics.list() };
  };
  return dryRun ? store() : withLock(root, store);
}

function readStored(root: string, diagnostics: Diagnostics): Stored {
  const files = pulledFiles(root, diagnostics);
  diagnostics.stopOnErrors();
  return new Map(files.map((file) => [file, readPulled(root, file, new Diagnostics())]));
}

function sourcesOf(
  wanted: string | undefined,
  clusters: readonly Cluster[],
  earlier: readonly (string | undefined)[],
): readonly Cluster[] {
  const chosen = clusters.filter(({ name }) =>
    wanted === undefined ? earlier.includes(name) || clusters.length === 1 : name === wanted,
  );
  if (chosen.length > 0) return chosen;
  const names = clusters.map(({ name }) => name);
  const known = names.length > 0 ? `The fleet has ${listSome(names)}.` : 'Add a Cluster to the fleet first.';
  if (wanted !== undefined) throw failure(`there is no cluster named "${wanted}"`, suggest(wanted, names, known));
  throw failure('the first pull needs the name of a cluster', `Run \`fanfold schemas pull CLUSTER\`. ${known}`);
}

function kubectlFor({ context }: Cluster): Kubectl {
  return new Kubectl({ context, timeoutMs: TIMEOUT_MS });
}

async function fetchSchemas(cluster: Cluster, diagnostics: Diagnostics): Promise<PulledSchema[]> {
  const { name, origin } = cluster;
  const answer = await kubectlFor(cluster).list(DEFINITIONS, {}, (definition) => ({
    schema: toPulledSchema(definition, name),
  }));
  const schemas = 'value' in answer ? answer.value.flatMap(({ schema }) => schema ?? []) : [];
  if ('value' in answer && schemas.length === answer.value.length) return schemas;
  diagnostics.error(
    origin,
    `cannot list the CRDs of ${name}: ${'value' in answer ? 'the answer holds something else' : answer.message}`,
    "Check that `kubectl get crds` works with this Cluster's context, which is its name unless spec.context is set.",
  );
  return [];
}

/** If several clusters have a schema, it keeps coming from the cluster that it was first pulled from. */
function decide(
  stored: Stored,
  fetched: readonly PulledSchema[],
  clusters: readonly string[],
  pathOf: (name: string) => string,
  textOf: (schema: PulledSchema) => string,
): Decision[] {
  const latest = new Map<string, PulledSchema>();
  for (const schema of fetched) {
    const file = pathOf(schema.name);
    if (!latest.has(file) || stored.get(file)?.cluster === schema.cluster) latest.set(file, schema);
  }
  const decisions = unique([...latest.keys(), ...stored.keys()]).flatMap((file): Decision[] => {
    const [old, next] = [stored.get(file), latest.get(file)];
    if (next === undefined)
      return old && clusters.includes(old.cluster) ? [{ name: old.name, file, action: 'removed', text: null }] : [];
    const action = equal(old?.spec, next.spec) ? 'unchanged' : stored.has(file) ? 'updated' : 'added';
    return [{ name: next.name, file, action, text: textOf(next) }];
  });
  return sortBy(decisions, ({ name }) => name);
}
