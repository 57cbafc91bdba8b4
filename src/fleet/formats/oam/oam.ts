import { Diagnostics } from '../../../core/diagnostics.js';
import { stringAt } from '../../../core/json.js';
import { isCrd } from '../../../core/kube/object.js';
import { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import type { SourceObject, Workload } from '../../../core/model/fleet.js';
import { mayDefineKinds } from '../../../core/model/teams.js';
import { at } from '../../../core/origin.js';
import { mayHold } from '../../teams/ownership.js';
import { objectsIn } from '../../workloads/objects.js';
import type { FleetDraft, Format } from '../format.js';
import { type ApplicationContext, expandWorkload, type Translation, translateApplication } from './application.js';
import { type Component, componentShape } from './component.js';
import { DEFINITION_KINDS, OamDefinitions, uniqueByName } from './definitions.js';
import { joinScopes } from './scopes.js';
import { checked, isOam, OAM_VERSION } from './shapes.js';
import { translateTrait } from './traits.js';

/** The Open Application Model, v1alpha2. Applications become plain objects and uses of our traits. */
export const oam: Format = {
  claims: (value) => isOam(value, ...DEFINITION_KINDS),
  translate(documents, draft, diagnostics) {
    const oamWorkloads = draft.workloads.filter(({ content }) =>
      content.objects.some(({ object }) => object.apiVersion === OAM_VERSION),
    );
    if (oamWorkloads.length === 0 && documents.length === 0) return draft;
    const problems = new Diagnostics();
    const translated = translateAll(documents, oamWorkloads, draft, problems);
    if (problems.hasErrors) diagnostics.markIncomplete('workloads');
    diagnostics.include(problems);
    return translated;
  },
};

function translateAll(
  documents: readonly Document[],
  oamWorkloads: readonly Workload[],
  draft: FleetDraft,
  diagnostics: Diagnostics,
): FleetDraft {
  // Libraries and definitions serve every workload, wherever they are written.
  const library = draft
    .libraries()
    .filter(({ value }) => isOam(value, 'Component', ...DEFINITION_KINDS))
    .filter(({ value, origin }) => mayHold(draft, stringAt(value, 'kind'), origin, diagnostics));
  const shared = [...documents, ...library].flatMap((document) => objectsIn(document, false, diagnostics));
  const written = draft.workloads.flatMap((workload) =>
    workload.content.objects.filter(({ object, origin }) =>
      isOam(object, ...DEFINITION_KINDS)
        ? mayHold(draft, object.kind, origin, diagnostics)
        : mayDefineKinds(draft, workload),
    ),
  );
  const crds = written.map(({ object }) => object).filter(isCrd);
  const ours = draft.declared.filter(({ kind }) => kind === 'WorkloadDefinition');
  const catalogue = Catalogue.builtIn().withDefinitions(crds);
  const definitions = new OamDefinitions([...shared, ...written], catalogue, ours, diagnostics);
  const components = componentsIn(shared, diagnostics);

  const workloads = draft.workloads.map((workload) =>
    oamWorkloads.includes(workload) ? translateWorkload(workload, components, definitions, diagnostics) : workload,
  );
  for (const { content } of workloads) for (const { object } of content.objects) definitions.declarePodSpec(object);
  return { ...draft, workloads, declared: [...draft.declared, ...definitions.declared] };
}

function translateWorkload(
  workload: Workload,
  library: ApplicationContext['components'],
  definitions: OamDefinitions,
  diagnostics: Diagnostics,
): Workload {
  const { objects: sources, sealed, traits } = workload.content;
  const own = componentsIn(sources, diagnostics);
  const context = { components: new Map([...library, ...own]), definitions, used: new Set<string>() };

  const parts = sources.flatMap((source): Translation[] => {
    if (isOam(source.object, 'Component', 'ManualScalerTrait', ...DEFINITION_KINDS)) return [];
    if (isOam(source.object, 'ApplicationConfiguration')) return translateApplication(source, context, diagnostics);
    return [{ objects: expandWorkload(source, diagnostics) }];
  });
  const runners = parts.flatMap(({ objects }) => objects?.[0] ?? []);
  const scalers = sources.filter(({ object }) => isOam(object, 'ManualScalerTrait'));
  parts.push(...scalers.map((scaler) => translateStandaloneScaler(scaler, runners, definitions, diagnostics)));

  for (const [name, component] of own) {
    if (!component || context.used.has(name)) continue;
    diagnostics.warning(
      component.origin,
      `no ApplicationConfiguration in this workload uses Component ${name}`,
      'Use it, or move it to a library folder such as _components.',
    );
  }
  const objects = joinScopes(
    parts.flatMap((part) => part.objects ?? []),
    parts.flatMap((part) => part.memberships ?? []),
    definitions,
    diagnostics,
  );
  return {
    ...workload,
    content: { objects, sealed, traits: [...traits, ...parts.flatMap((part) => part.traits ?? [])] },
  };
}

/** A ManualScalerTrait outside any application names its workload in `workloadRef`. */
function translateStandaloneScaler(
  scaler: SourceObject,
  runners: readonly SourceObject[],
  definitions: OamDefinitions,
  diagnostics: Diagnostics,
): Translation {
  const [kind, name] = ['kind', 'name'].map((field) => stringAt(scaler.object, 'spec', 'workloadRef', field));
  const runner = runners.find(
    ({ object }) =>
      object.metadata.name === name && object.kind === (kind === 'ContainerizedWorkload' ? 'Deployment' : kind),
  );
  if (runner) return translateTrait(scaler, runner.object, definitions, diagnostics);
  diagnostics.error(
    at(scaler.origin, 'spec', 'workloadRef'),
    'this ManualScalerTrait refers to nothing in its workload',
    'Correct its workloadRef.',
  );
  return {};
}

/** Components by name. An invalid one is reported, and maps to `undefined`. */
function componentsIn(sources: readonly SourceObject[], diagnostics: Diagnostics): Map<string, Component | undefined> {
  const components = uniqueByName(sources, 'Component', diagnostics);
  return new Map(components.map((each) => [each.object.metadata.name, checked(each, componentShape, diagnostics)]));
}
