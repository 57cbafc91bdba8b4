import { prepare } from '../../src/compile/compile.js';
import { groupBy, sortBy } from '../../src/core/collections.js';
import { Diagnostics } from '../../src/core/diagnostics.js';
import { readDocuments } from '../../src/core/kube/yaml/read.js';
import { fileOrigin } from '../../src/core/origin.js';
import { makePlan } from '../../src/deliver/plan/make-plan.js';
import { resolveClusters } from '../../src/fleet/clusters.js';
import { declare, ofKind } from '../../src/fleet/declarations.js';
import { joinContent, readManifests } from '../../src/fleet/workloads/manifests.js';
import { plannedTree } from '../../src/output/files.js';
import { Output } from '../../src/output/output.js';

const paths = Object.fromEntries(
  ['templates', 'clusters', 'policies', 'rendered', 'status'].map((name) => [name, name]),
);
const settings = {
  paths,
  output: {},
  tools: {},
  validation: 'strict',
  approvals: [],
  services: { imports: 'render' },
  origin: fileOrigin('fanfold.yaml'),
};

/**
 * Plans a build in memory, from texts by path, and throws on errors as a build does. `after` is the plan of the build
 * before it. It takes plain manifests, listed files and Fanfold's own kinds; a test of Helm, Kustomize, another format
 * or most settings needs a real folder.
 */
export async function planInMemory(files, traits = [], { after, validation = 'strict', output = {} } = {}) {
  const diagnostics = new Diagnostics();
  const fleet = { ...fleetFrom(files, diagnostics), settings: { ...settings, validation, output } };
  const previous = Output.read(plannedTree(after?.files ?? new Map()), paths.rendered, diagnostics);
  const readSources = async (demands, problems) =>
    new Map(
      demands.map(({ request: { key, path } }) => [key, readManifests(Buffer.from(files[path]), path, problems)]),
    );
  const { placement, registry, render, sources, rendering } = await prepare(
    { fleet, previous, traits, readSources },
    diagnostics,
  );
  const wanted = await render();
  const input = { fleet, placement, sources: await sources(), wanted, kinds: registry.kinds, previous, approve: [] };
  return makePlan({ ...input, ...(await rendering()) }, diagnostics);
}

function fleetFrom(files, diagnostics) {
  const filesIn = (folder) =>
    Object.keys(files)
      .filter((file) => file.startsWith(`${folder}/`))
      .sort();
  const declareAll = (documents, folder) =>
    documents.flatMap((each) => declare(each, { folder, paths }, diagnostics) ?? []);
  const declared = ['clusters', 'policies'].flatMap((folder) =>
    filesIn(folder).flatMap((file) => declareAll(readDocuments(files[file], file, diagnostics), folder)),
  );
  const manifests = filesIn('templates').filter((file) => !file.includes('/_'));
  const workloads = [...groupBy(manifests, (file) => file.split(/[/.]/)[1])].map(([name, own]) => {
    const parts = own.map((file) => readManifests(Buffer.from(files[file]), file, diagnostics));
    const ours = parts.flatMap((part) => part.ours);
    const { spec = {}, labels = {}, origin = fileOrigin(own[0]) } = declareAll(ours, 'templates')[0] ?? {};
    const content = joinContent(parts);
    return { name, labels, facts: { name, labels }, folder: `templates/${name}`, spec, origin, content };
  });
  const all = (kind) => ofKind(declared, kind, diagnostics);
  return {
    settings,
    workloads: sortBy(workloads, ({ name }) => name),
    clusters: resolveClusters(all('Cluster'), all('ClusterDefaults'), diagnostics),
    locations: all('Location'),
    placementPolicies: all('PlacementPolicy'),
    traitPolicies: all('TraitPolicy'),
    rolloutPolicies: all('RolloutPolicy'),
    holds: all('Hold'),
    rules: all('Rule'),
    approvals: [],
    statusCollectors: all('StatusCollector'),
    traitDefinitions: all('TraitDefinition'),
    workloadDefinitions: all('WorkloadDefinition'),
    fieldRemovals: [],
    teams: [],
    pulledSchemas: [],
  };
}
