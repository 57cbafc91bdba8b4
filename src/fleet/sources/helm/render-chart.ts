import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromFirstSuccess, getOrCreate } from '../../../core/collections.js';
import { Diagnostics, failure } from '../../../core/diagnostics.js';
import type { Json } from '../../../core/json.js';
import type { Content, SourceObject } from '../../../core/model/fleet.js';
import type { ChartRequest } from '../../../core/model/sources.js';
import { fileAndLine } from '../../../core/origin.js';
import { listSome } from '../../../core/words.js';
import { Helm, type Release, type RunOptions } from '../../../system/programs/helm.js';
import { type Answer, quoting } from '../../../system/programs/run.js';
import type { FileContents } from '../folder.js';
import { readLeniently } from '../lenient.js';
import { chartSource } from '../lock.js';
import { contentOf, type Printed } from '../output.js';
import { redact, secretsInValues } from '../redact.js';
import type { ToolContext, WorkloadFiles } from '../tool-context.js';
import { actionsOf, adapted, asksForApis, withoutTemplates } from './adapt.js';
import { asServed, hasCrds, ownApis } from './apis.js';
import type { Rewrites } from './calls.js';
import { type Chart, digestOfChart, loadChart, withSubcharts } from './chart.js';
import { schemasWithExternalRefs, warnOfWrongVersions, withoutOtherHooks } from './chart-checks.js';
import { Shortcut, switchesIn } from './shortcut.js';
import { type Runner, stableOutput } from './stability.js';
import { withoutTwins } from './twins.js';
import { valuesFor } from './values.js';

/** What is worked out once for a chart, whatever its values. */
interface Loaded {
  readonly chart: Chart;
  readonly digest: Json;
  readonly checksSchema: boolean;
  readonly warnings: Diagnostics;
  readonly shortcut: Shortcut;
  /** The APIs that its own CRDs add, by its switches and the APIs that it is told of. */
  readonly brought: Map<string, Promise<string[]>>;
}

/** Helm's error output. Requests that share a run each add their own policies to the message. */
class HelmError extends Error {}

export class ChartRenderer {
  private readonly charts = new Map<string, Promise<Loaded>>();
  private readonly copies = new Map<Chart, Map<string, Promise<string>>>();

  constructor(private readonly context: ToolContext) {}

  async render(request: ChartRequest, files: WorkloadFiles, problems: Diagnostics): Promise<Content> {
    const { reader, scratch } = this.context;
    const { chart, digest, checksSchema, warnings, shortcut, brought } = await this.load(request, files);
    problems.include(warnings);
    const release: Release = {
      name: request.releaseName,
      namespace: request.namespace,
      ...asServed(request),
      values: valuesFor(request, chart, files.fleet, problems),
      checksSchema,
    };
    problems.stopOnErrors();

    const helm = Helm.find(this.context.root, request.origin);
    const inputs = ['helm', await this.context.versionOf(helm, request.origin), chart.path, digest];
    const actions = actionsOf(chart, release.values);
    const explain = (error: unknown): never => rethrow(error, request, chart, release);
    const findOwnApis = async (): Promise<string[]> => {
      const crds = await reader.remember([...inputs, release, 'crds'], async () => {
        const copy = await this.copyOnce(helm, chart, 'crds', () => withoutTemplates(chart));
        return reader.split(outputOf(await helm.template(copy, release, scratch.make(), { withCrds: true })));
      });
      return ownApis(chart, this.objectsIn(crds, chart, new Diagnostics()), release.apis);
    };
    const own =
      asksForApis(actions) && hasCrds(chart)
        ? await fromFirstSuccess(
            brought,
            `${switchesIn(release.values, chart)} ${release.apis.join()}`,
            findOwnApis,
          ).catch(explain)
        : [];

    const given = { ...release, apis: [...release.apis, ...own] };
    const run = async (rewrites: Rewrites, options: RunOptions): Promise<Answer> => {
      const key = JSON.stringify([[...rewrites], actions.inData]);
      const copy = await this.copyOnce(helm, chart, key, () => adapted(chart, actions, rewrites));
      return helm.template(copy, given, scratch.make(), options);
    };
    const runner: Runner = {
      actions: [actions],
      run: async (rewrites, timeZone) => reader.split(outputOf(await run(rewrites, { withCrds: true, timeZone }))),
      remember: (name, make) => reader.remember([...inputs, given, name], make),
      objectsIn: (output, found) => this.objectsIn(output, chart, found),
    };
    const quick = await reader.remember([...inputs, given], () =>
      shortcut.output(given.values, actions, (rewrites, withCrds) => run(rewrites, { withCrds })),
    );
    const output = quick ?? (await stableOutput(runner, problems).catch(explain));
    const objects = withoutTwins(this.objectsIn(output, chart, problems), release.namespace, problems);
    return contentOf(objects, () => allFilesOf(chart), 'Helm', problems);
  }

  private load(request: ChartRequest, files: WorkloadFiles): Promise<Loaded> {
    const key = `${request.workload.name} ${'path' in request.chart ? request.chart.path : chartSource(request.chart)}`;
    return getOrCreate(this.charts, key, async () => {
      const chart = await loadChart(request, files);
      const [warnings, externalSchemas] = [new Diagnostics(), schemasWithExternalRefs(chart)];
      for (const schema of externalSchemas) {
        const message = 'this schema refers to another document, which a build may not fetch, so no values are checked';
        warnings.warning(schema, message, 'To have them checked, copy what it refers to into the schema.');
      }
      warnOfWrongVersions(chart, warnings);
      const shared = { shortcut: new Shortcut(chart, this.context.reader), brought: new Map() };
      return { chart, digest: digestOfChart(chart), checksSchema: externalSchemas.length === 0, warnings, ...shared };
    });
  }

  /** The path of one form of a chart, which `key` names. */
  private copyOnce(helm: Helm, chart: Chart, key: string, make: () => Promise<Chart>): Promise<string> {
    const copies = getOrCreate(this.copies, chart, () => new Map());
    return getOrCreate(copies, key, async () => this.copy(helm, await make()));
  }

  /** Lays a chart out as `helm dependency build` would leave it. */
  private async copy(helm: Helm, { files, archive, added }: Chart): Promise<string> {
    const { scratch } = this.context;
    if (archive) return join(scratch.make(new Map([['chart.tgz', archive]])), 'chart.tgz');
    const folder = scratch.make(files);
    const charts = join(folder, 'charts');
    mkdirSync(charts, { recursive: true });
    for (const [index, dependency] of added.entries()) {
      if (dependency.archive) writeFileSync(join(charts, `dependency-${index}.tgz`), dependency.archive);
      else outputOf(await helm.package(await this.copy(helm, dependency), charts, scratch.make()));
    }
    return folder;
  }

  private objectsIn(output: readonly Printed[], chart: Chart, problems: Diagnostics): SourceObject[] {
    // Helm names the source only above the first document of a file of CRDs.
    let file = chart.path;
    const fileOf = ({ source }: Printed): string => {
      if (source !== undefined) file = locate(chart, source);
      return file;
    };
    return withoutOtherHooks(this.context.reader.read(output, fileOf, problems), problems);
  }
}

/** The file that Helm means, which for a dependency may be elsewhere in the fleet. */
function locate(chart: Chart, source: string): string {
  const [, name, rest = ''] = /^charts\/([^/]+)\/(.+)/.exec(source) ?? [];
  const subchart = chart.subcharts.find((each) => each.name === name);
  return subchart ? locate(subchart, rest) : `${chart.path}/${source}`;
}

function allFilesOf(chart: Chart): FileContents {
  return new Map(
    withSubcharts(chart).flatMap(({ path, files }) =>
      [...files].map(([file, bytes]) => [`${path}/${file}`, bytes] as const),
    ),
  );
}

function outputOf(answer: Answer): string {
  if ('output' in answer) return answer.output;
  throw new HelmError(answer.complaint);
}

/** Says whose values Helm failed on, and hides the secrets among them. */
function rethrow(error: unknown, request: ChartRequest, chart: Chart, { values }: Release): never {
  if (!(error instanceof HelmError)) throw error;
  const { workload, origin, policies, valuesFiles } = request;
  const defaults = withSubcharts(chart).flatMap(({ files }) =>
    readLeniently(files.get('values.yaml') ?? '', '', new Diagnostics()).map(({ value }) => value),
  );
  const complaint = redact(error.message, secretsInValues([values, ...defaults]));
  const valueSources = [
    ...valuesFiles.map(({ path }) => path),
    ...policies.map((policy) => `TraitPolicy ${policy.name} (${fileAndLine(policy.origin)})`),
  ];
  const given = valueSources.length > 0 ? `, with values from ${listSome(valueSources, valueSources.length)}` : '';
  const message = quoting(`Helm could not render workload ${workload.name}${given}`, complaint);
  throw failure(message, 'Correct the chart or its values.', origin);
}
