import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Diagnostics, type FleetPart } from '../core/diagnostics.js';
import { stringAt } from '../core/json.js';
import type { Document } from '../core/kube/yaml/read.js';
import type { Declared, Fleet } from '../core/model/fleet.js';
import type { Kind } from '../core/model/kinds/kind.js';
import { fileOrigin } from '../core/origin.js';
import { resolveRoot } from '../system/store/paths.js';
import { intactApprovals } from './approvals.js';
import { resolveClusters } from './clusters.js';
import { declare, ofKind } from './declarations.js';
import { documentFiles, listFiles, readSourceDocuments } from './files.js';
import type { FleetDraft } from './formats/format.js';
import { formats } from './formats/table.js';
import { loadPulledBuiltIn } from './schemas/built-in.js';
import { loadPulledSchemas } from './schemas/pulled.js';
import { loadSettings } from './settings.js';
import { checkLinks, mayHold, scoped } from './teams/ownership.js';
import { checkPaths, teamPaths } from './teams/paths.js';
import { loadTeams } from './teams/teams.js';
import { type FleetFolders, loadWorkloads, readLibraries } from './workloads/workloads.js';

/**
 * Reads a source tree, or `only` some parts of it. What cannot be read is reported and left out, so that later
 * stages can still find their own errors; only broken settings stop it. `teamFiles` held the Teams at the last build.
 */
export function loadFleet(
  folder: string,
  diagnostics: Diagnostics,
  { only, teamFiles = [] }: { only?: readonly FleetPart[]; teamFiles?: readonly string[] } = {},
): Fleet {
  const root = resolveRoot(folder);
  const settings = loadSettings(root, diagnostics);
  const place = { root, paths: settings.paths };

  const loadPart = <T>(part: FleetPart, load: (found: Diagnostics) => T): T | undefined => {
    const found = new Diagnostics();
    const result = only && !only.includes(part) ? undefined : load(found);
    if (found.hasErrors || result === undefined) diagnostics.markIncomplete(part);
    diagnostics.include(found);
    return result;
  };
  const parts = (['clusters', 'policies'] as const).flatMap(
    (part) => loadPart(part, (found) => readFolder(part, place, found)) ?? [],
  );
  const written = parts.flatMap((part) => part.declared);
  const teams = loadTeams(written, settings, teamFiles, diagnostics);
  const templates = loadPart('workloads', (found) => listFolder('templates', place, found)) ?? [];
  const workloads = loadPart('workloads', (found) => loadWorkloads(templates, { ...place, teams }, found)) ?? [];
  if (teams.length > 0) {
    checkPaths(teamPaths(root, teams), diagnostics);
    checkLinks(root, { teams }, [...templates, ...parts.flatMap((part) => part.files)], diagnostics);
  }

  const foreign = parts
    .flatMap((part) => part.foreign)
    .filter(({ value, origin }) => mayHold({ teams }, stringAt(value, 'kind'), origin, diagnostics));
  let draft: FleetDraft = {
    teams,
    declared: written.filter(({ kind, origin }) => mayHold({ teams }, kind, origin, diagnostics)),
    workloads,
    fieldRemovals: [],
    libraries: () => readLibraries(templates, place, diagnostics),
  };
  for (const format of formats) {
    const claimed = foreign.filter(({ value }) => format.claims(value));
    draft = format.translate(claimed, draft, diagnostics);
  }

  const declared = draft.declared.map((each) => scoped(each, draft, diagnostics));
  const all = <Spec>(kind: string): Declared<Spec>[] => ofKind(declared, kind, diagnostics);
  return {
    root,
    settings,
    workloads: draft.workloads,
    clusters: resolveClusters(all('Cluster'), all('ClusterDefaults'), diagnostics),
    locations: all('Location'),
    placementPolicies: all('PlacementPolicy'),
    traitPolicies: all('TraitPolicy'),
    rolloutPolicies: all('RolloutPolicy'),
    holds: all('Hold'),
    teams,
    rules: all('Rule'),
    approvals: intactApprovals(all('Approval'), diagnostics),
    statusCollectors: all('StatusCollector'),
    traitDefinitions: all('TraitDefinition'),
    workloadDefinitions: all('WorkloadDefinition'),
    fieldRemovals: draft.fieldRemovals,
    pulledBuiltIn: loadPart('workloads', (found) => loadPulledBuiltIn(root, settings, found)),
    pulledSchemas: loadPart('workloads', (found) => loadPulledSchemas(root, settings, found)) ?? [],
  };
}

/** A missing folder is an error, since treating it as empty would empty the output. */
function listFolder(name: Kind['folder'], { root, paths }: FleetFolders, diagnostics: Diagnostics): string[] {
  if (statSync(join(root, paths[name]), { throwIfNoEntry: false })?.isDirectory()) {
    return listFiles(root, paths[name], diagnostics);
  }
  const remedy = "Restore it, give the fleet's root with -C, or start a fleet with `fanfold init`.";
  diagnostics.error(fileOrigin(paths[name]), `the ${name} folder is missing`, remedy);
  return [];
}

function readFolder(
  folder: 'clusters' | 'policies',
  place: FleetFolders,
  diagnostics: Diagnostics,
): { files: string[]; declared: Declared[]; foreign: Document[] } {
  const declared: Declared[] = [];
  const foreign: Document[] = [];
  const files = documentFiles(listFolder(folder, place, diagnostics), diagnostics);
  for (const file of files) {
    for (const document of readSourceDocuments(place.root, file, diagnostics)) {
      if (formats.some((format) => format.claims(document.value))) foreign.push(document);
      else declared.push(...[declare(document, { folder, paths: place.paths }, diagnostics) ?? []].flat());
    }
  }
  return { files, declared, foreign };
}
