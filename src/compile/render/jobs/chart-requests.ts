import type { Diagnostics } from '../../../core/diagnostics.js';
import { sha256 } from '../../../core/hash.js';
import { canonicalJson, equal, formatPath, getIn, isObject, type Json, own, type Path } from '../../../core/json.js';
import { DEFAULT_RELEASE } from '../../../core/kube/schemas/shipped.js';
import { parseVersion } from '../../../core/kube/version.js';
import { project } from '../../../core/model/expressions/expression.js';
import { compileTemplate } from '../../../core/model/expressions/template.js';
import type { Cluster, Workload } from '../../../core/model/fleet.js';
import { asValuesFile, type WorkloadSpec } from '../../../core/model/kinds/workload.js';
import { type Capabilities, type ChartRequest, resolvePath, type SourceRequest } from '../../../core/model/sources.js';
import { compareRanks } from '../../../core/model/teams.js';
import { at, fileAndLine, type Origin } from '../../../core/origin.js';
import { type Scopes, VARIABLES } from '../scopes.js';
import type { TraitPolicy } from './trait-policies.js';

/** What a request may depend on, for one workload on one cluster. */
export interface RequestContext {
  readonly cluster: Cluster;
  readonly scopes: Scopes;
  readonly namespace: string | undefined;
  readonly broughtApis?: readonly string[];
  /** The TraitPolicies that apply, in order. */
  readonly policies: readonly TraitPolicy[];
}

export type Requester = (context: RequestContext, problems: Diagnostics) => SourceRequest | undefined;

type HelmSpec = NonNullable<WorkloadSpec['helm']>;

const RELEASE_NAME = /^(?=.{1,53}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

/** Builds the Helm request for one cluster. Clusters that give the expressions the same inputs share one request. */
export function compileChartRequest(workload: Workload, diagnostics: Diagnostics): Requester {
  const origin = at(workload.origin, 'spec', 'helm');
  const template = compileTemplate(workload.spec.helm ?? {}, VARIABLES, origin, diagnostics);
  const known = new Map<string, ChartRequest>();
  return (context, problems) => {
    const { cluster, scopes, namespace, policies } = context;
    const inputs = canonicalJson([
      [namespace ?? '', cluster.kubernetesVersion ?? '', apisOf(context), project(scopes.own, template.reads)],
      policies.flatMap(({ name, values }) => (values ? [name, project(scopes.full, values.template.reads)] : [])),
    ]);
    if (known.has(inputs)) return known.get(inputs);
    const spec = template.evaluate(scopes.own, problems);
    const layers = policyValues(context, problems);
    if (spec === undefined || !isHelmSpec(spec, origin, problems) || !layers) return undefined;
    const request = makeRequest(workload, spec, layers, context, problems);
    if (request) known.set(inputs, request);
    return request;
  };
}

function makeRequest(
  workload: Workload,
  spec: HelmSpec,
  layers: readonly Layer[],
  context: RequestContext,
  problems: Diagnostics,
): ChartRequest | undefined {
  const origin = at(workload.origin, 'spec', 'helm');
  const { namespace = 'default' } = context;
  const chart = chartOf(spec, workload.folder, origin, problems);
  const { releaseName = workload.name } = spec;
  if (!RELEASE_NAME.test(releaseName)) {
    const remedy = 'Set helm.releaseName to at most 53 lower-case letters, digits, "-" and ".".';
    problems.error(at(origin, 'releaseName'), `"${releaseName}" cannot be the name of a Helm release`, remedy);
    return undefined;
  }
  if (!chart) return undefined;
  const settled = {
    releaseName,
    namespace,
    ...capabilitiesOf(context),
    values: [spec.values, ...layers.map(({ values }) => values)].filter(isObject),
  };
  const valuesFiles = (spec.valuesFiles ?? []).map(asValuesFile).map(({ path, optional = false }, index) => ({
    optional,
    path: resolvePath(workload.folder, path),
    origin: at(origin, 'valuesFiles', index),
  }));
  const key = `${workload.name} chart ${sha256(canonicalJson([spec, settled]))}`;
  return { type: 'chart', key, workload, origin, chart, valuesFiles, policies: layers, ...settled };
}

export function capabilitiesOf(context: RequestContext): Capabilities {
  return { kubernetesVersion: fullVersion(context.cluster.kubernetesVersion), apis: apisOf(context).toSorted() };
}

function apisOf({ cluster, broughtApis }: RequestContext): readonly string[] {
  return broughtApis ? [...cluster.apis, ...broughtApis] : cluster.apis;
}

/** The schema was checked before the expressions were evaluated, and they may give any type. */
function isHelmSpec(spec: Json, origin: Origin, problems: Diagnostics): spec is HelmSpec {
  const files = getIn(spec, ['valuesFiles']);
  const paths: Path[] = [
    ...['chart', 'repo', 'version', 'releaseName'].map((field) => [field]),
    ...(Array.isArray(files)
      ? files.map((file, index) => ['valuesFiles', index, ...(isObject(file) ? ['path'] : [])])
      : []),
  ];
  const wrong = paths.filter(
    (path) => typeof getIn(spec, path) !== 'string' && (path.length > 1 || getIn(spec, path) !== undefined),
  );
  for (const path of wrong) {
    const remedy = 'Quote the value that the expression reads, or wrap it in string(…).';
    problems.error(at(origin, ...path), `helm.${formatPath(path)} must be a string`, remedy);
  }
  return wrong.length === 0;
}

function chartOf(
  spec: HelmSpec,
  folder: string,
  origin: Origin,
  problems: Diagnostics,
): ChartRequest['chart'] | undefined {
  const refuse = (field: string, message: string, remedy: string): undefined => {
    problems.error(at(origin, field), message, remedy);
    return undefined;
  };
  const address = spec.repo === undefined ? /^(oci:\/\/.+)\/([^/]+)$/.exec(spec.chart ?? '') : null;
  const [repo, name] = address ? [address[1], address[2]] : [spec.repo, spec.chart];
  const { version } = spec;
  if (repo === undefined) {
    if (version === undefined && !name?.includes('://'))
      return { path: resolvePath(folder, name ?? '.'), origin: at(origin, 'chart') };
    const remedy = "For a remote chart give repo, chart (its name) and version; for the fleet's own, only a path.";
    return refuse(version === undefined ? 'chart' : 'version', 'this chart has no repo', remedy);
  }
  if (!/^(https?|oci):\/\/\S+$/.test(repo))
    return refuse('repo', 'this is not the address of a chart repository', 'Start it with https:// or oci://.');
  if (name === undefined || !/^\w[\w.-]*(\/\w[\w.-]*)*$/.test(name))
    return refuse('chart', 'a remote chart needs its name', 'Set helm.chart to its name in the repository.');
  if (!version) return refuse('version', 'a remote chart needs a version', 'Set helm.version, such as "1.4.2".');
  return { repo, name, version };
}

/** Always a full version, since Helm would otherwise use the one that it was compiled against. */
export function fullVersion(written = ''): string {
  const { major, minor, patch } = parseVersion(written) ?? { major: 1, minor: DEFAULT_RELEASE };
  return patch === undefined ? `v${major}.${minor}.0` : written.replace(/^v?/, 'v').replace(/\+$/, '');
}

interface Layer {
  readonly name: string;
  readonly priority: number;
  readonly team: string | undefined;
  readonly origin: Origin;
  readonly values: Json | undefined;
}

function policyValues({ policies, scopes }: RequestContext, problems: Diagnostics): Layer[] | undefined {
  const reported = problems.reports;
  const layers = policies.flatMap(({ name, priority, team, values }): Layer[] =>
    values
      ? [{ name, priority, team, origin: values.origin, values: values.template.evaluate(scopes.full, problems) }]
      : [],
  );
  if (layers.some(({ values }) => values === undefined)) return undefined;
  for (const [index, later] of layers.entries()) {
    for (const earlier of layers.slice(0, index).filter((each) => compareRanks(each, later) === 0)) {
      for (const path of disagreements(earlier.values, later.values)) {
        const other = `${earlier.name} (${fileAndLine(at(earlier.origin, ...path))})`;
        problems.error(
          at(later.origin, ...path),
          `TraitPolicies ${later.name} and ${other} have the same priority and set the value ${formatPath(path)} differently`,
          'Give the one that should win a higher priority.',
        );
      }
    }
  }
  return problems.reports === reported ? layers : undefined;
}

function disagreements(a: Json | undefined, b: Json | undefined, path: Path = []): Path[] {
  if (isObject(a) && isObject(b))
    return Object.keys(b).flatMap((key) => disagreements(own(a, key), b[key], [...path, key]));
  return a === undefined || equal(a, b) ? [] : [path];
}
