import { Diagnostics } from '../../../core/diagnostics.js';
import { shortHash } from '../../../core/hash.js';
import { objectAt, type StringMap } from '../../../core/json.js';
import type { Scope } from '../../../core/model/expressions/expression.js';
import { compileTemplate } from '../../../core/model/expressions/template.js';
import type { Fleet, Workload } from '../../../core/model/fleet.js';
import type { ListedFile } from '../../../core/model/kinds/workload.js';
import { compileSelector, type Selector } from '../../../core/model/selectors.js';
import { resolvePath, type SourceRequest } from '../../../core/model/sources.js';
import { at, fileAndLine, type Origin } from '../../../core/origin.js';
import { SEEN_THROUGH_LOCATION } from '../hidden-attributes.js';
import { VARIABLES } from '../scopes.js';
import { capabilitiesOf, compileChartRequest, type RequestContext, type Requester } from './chart-requests.js';

/** Gives a function that says which charts, overlays and files a workload needs on one cluster. */
export function compileRequests(
  workload: Workload,
  fleet: Fleet,
  diagnostics: Diagnostics,
): (context: RequestContext, diagnostics: Diagnostics) => readonly SourceRequest[] {
  const { helm, kustomize, files = [] } = workload.spec;
  const origin = at(workload.origin, 'spec');
  const chart = helm && compileChartRequest(workload, diagnostics);
  const overlay = kustomize && compileOverlay(workload, diagnostics);
  const requesters = [
    chart && overlay ? overlaid(chart, overlay) : (chart ?? overlay),
    ...files.map((file, index) => compileFile(file, at(origin, 'files', index), workload, fleet, diagnostics)),
  ].filter((requester) => requester !== undefined);
  if (requesters.length === 0) return () => [];
  return (context, problems) => requesters.flatMap((requester) => requester(context, problems) ?? []);
}

/** Whether a workload has more than plain manifests: a chart, an overlay or listed files. */
export function makesRequests({ spec }: Workload): boolean {
  return Boolean(spec.helm || spec.kustomize || spec.files?.length);
}

function overlaid(chartFor: Requester, overlayFor: Requester): Requester {
  return (context, problems) => {
    const [chart, overlay] = [chartFor(context, problems), overlayFor(context, problems)];
    if (chart?.type !== 'chart' || overlay?.type !== 'overlay') return undefined;
    return { ...chart, overlay, key: `${chart.key} ${overlay.path}` };
  };
}

function compileOverlay(workload: Workload, diagnostics: Diagnostics): Requester {
  const origin = at(workload.origin, 'spec', 'kustomize', 'path');
  const pathIn = compilePath(workload.spec.kustomize?.path ?? '.', origin, workload, diagnostics);
  return (context, problems) => {
    const path = pathIn(context.scopes.own, problems);
    if (path === undefined) return undefined;
    const request = { type: 'overlay', key: `${workload.name} overlay ${path}`, workload, origin, path } as const;
    if (!workload.mayInflate) return request;
    const capabilities = capabilitiesOf(context);
    return { ...request, capabilities, key: `${request.key} ${shortHash(JSON.stringify(capabilities))}` };
  };
}

function compileFile(
  file: ListedFile,
  entry: Origin,
  workload: Workload,
  fleet: Fleet,
  diagnostics: Diagnostics,
): Requester {
  const origin = at(entry, 'path');
  const pathIn = compilePath(file.path, origin, workload, diagnostics);
  const selector = compileSelector(file.clusters, 'cluster', fleet.clusters, at(entry, 'clusters'), diagnostics);
  const clusters = new Set(fleet.clusters.filter((cluster) => selector.matches(cluster)));
  if (clusters.size === 0 && !file.optional) {
    const remedy = 'Correct the selector, or mark the file optional: true.';
    diagnostics.warning(at(entry, 'clusters'), 'no cluster gets this file', remedy, { absentFrom: 'clusters' });
  }
  checkWithheld(file, origin, workload, fleet, diagnostics);

  const optional = file.optional ?? false;
  return (context, problems) => {
    const { cluster, scopes } = context;
    if (dependsOnHidden(selector, context)) {
      const remedy = `${SEEN_THROUGH_LOCATION} Expose what the selector reads, or select by something else.`;
      problems.error(at(entry, 'clusters'), 'whether a cluster gets this file turns on something hidden', remedy);
    }
    const path = clusters.has(cluster) ? pathIn(scopes.own, problems) : undefined;
    if (path === undefined) return undefined;
    const key = `${workload.name} ${fileAndLine(origin)} ${optional} ${path}`;
    return { type: 'file', key, workload, origin, path, optional };
  };
}

/** True if the match depends on something the Location hides. */
function dependsOnHidden(selector: Selector, { cluster, scopes }: RequestContext): boolean {
  if (scopes.own === scopes.full) return false;
  const facts = objectAt(scopes.own, 'cluster') ?? {};
  const labels = (objectAt(facts, 'labels') ?? {}) as StringMap;
  return selector.matches({ name: cluster.name, labels, facts }) !== selector.matches(cluster);
}

/** A file that fits a listed path's pattern is not a plain manifest. If no cluster names it, it would be lost. */
function checkWithheld(
  { withheld = [] }: ListedFile,
  origin: Origin,
  workload: Workload,
  fleet: Fleet,
  diagnostics: Diagnostics,
): void {
  if (withheld.length === 0) return;
  const ignored = new Diagnostics();
  const named = new Set(
    (workload.spec.files ?? []).flatMap(({ path }) => {
      const pathIn = compilePath(path, origin, workload, ignored);
      return fleet.clusters.map(({ facts }) =>
        pathIn({ cluster: facts, workload: workload.facts, parameters: {} }, ignored),
      );
    }),
  );
  for (const file of withheld.filter((each) => !named.has(each))) {
    diagnostics.error(
      origin,
      `it is unclear whether ${file} is for every cluster: it looks like this path, but no cluster's own facts lead to it`,
      'Keep the files that this path chooses among in a folder whose name starts with "_".',
      { absentFrom: 'clusters' },
    );
  }
}

function compilePath(
  written: string,
  origin: Origin,
  { folder }: Workload,
  diagnostics: Diagnostics,
): (scope: Scope, problems: Diagnostics) => string | undefined {
  const template = compileTemplate(written, VARIABLES, origin, diagnostics);
  return (scope, problems) => {
    const path = template.evaluate(scope, problems);
    if (typeof path === 'string' && path !== '') return resolvePath(folder, path);
    if (path !== undefined) problems.error(origin, 'this is not a path', 'Make it a string that is not empty.');
    return undefined;
  };
}
