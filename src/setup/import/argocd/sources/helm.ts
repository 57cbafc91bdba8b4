import { join } from 'node:path';
import { fullVersion } from '../../../../compile/render/jobs/chart-requests.js';
import { unique } from '../../../../core/collections.js';
import { Diagnostics, failure } from '../../../../core/diagnostics.js';
import { canonicalJson, isObject, type JsonObject, listAt, objectAt, stringAt } from '../../../../core/json.js';
import { Catalogue } from '../../../../core/kube/schemas/catalogue.js';
import type { Capabilities } from '../../../../core/model/sources.js';
import { digestOfFiles, type FileContents, SourceFolder } from '../../../../fleet/sources/folder.js';
import { type Chart, loadChart, withSubcharts } from '../../../../fleet/sources/helm/chart.js';
import { schemasWithExternalRefs } from '../../../../fleet/sources/helm/chart-checks.js';
import { readLeniently } from '../../../../fleet/sources/lenient.js';
import { redact, secretsInValues } from '../../../../fleet/sources/redact.js';
import { Helm } from '../../../../system/programs/helm.js';
import { quoting } from '../../../../system/programs/run.js';
import type { Context } from '../context.js';
import { fill } from '../placeholders.js';
import { filesMatching, locateFile, type NamedFile, remoteChartOf, type Source, withEnvironment } from './sources.js';

/** Runs `helm template` with the arguments that Argo CD gives it. */
export async function runHelm(
  source: Source,
  context: Context,
): Promise<{ output: string; files: string[]; chart: Chart }> {
  const { checkout } = context;
  const { application, spec, path } = source;
  const { origin, cluster } = application;
  const helm = objectAt(spec, 'helm') ?? {};
  const remote = remoteChartOf(spec);
  const wanted = remote ? { ...remote, file: origin.source.file } : { path };
  const { chart, own, copy } = await context.once(['chart', wanted], async () => {
    const fleet = new SourceFolder(checkout.folder.root, '');
    const loaded = await loadChart({ chart: remote ?? { path, origin }, origin }, { fleet, remotes: checkout.remotes });
    return { chart: loaded, own: [...fleet.used.keys()], copy: checkout.scratch.make(withDependencies(loaded)) };
  });

  const inputs = new Map<string, Buffer>();
  const files = [...own];
  const input = (bytes: Buffer): string => `<inputs>/${inputs.set(`${inputs.size}`, bytes).size - 1}`;
  const named = (written = '', isOptional = false): string[] => {
    const { path: general, isInChart } = locateFile(written, source);
    const real = fill(general, cluster);
    return (filesMatching(real, isInChart ? [...chart.files.keys()] : checkout.paths) ?? [real]).flatMap((each) => {
      const bytes = readNamed({ path: each, isInChart }, chart, context);
      if (!bytes && !isOptional) throw failure(`${each} does not exist`, 'Create it, or correct the path.', origin);
      if (bytes && !isInChart) files.push(each);
      return bytes ? input(bytes) : [];
    });
  };
  const inline = isObject(helm.valuesObject) ? canonicalJson(helm.valuesObject) : stringAt(helm, 'values');
  const values = [
    ...listAt(helm, 'valueFiles').flatMap((file) => named(stringAt(file), helm.ignoreMissingValueFiles === true)),
    ...(inline ? [input(Buffer.from(inline))] : []),
  ];
  const args = [
    ...flagsOf(helm, source),
    ...listAt(helm, 'fileParameters').map(
      (each) => `--set-file=${stringAt(each, 'name')}=${named(stringAt(each, 'path'))[0]}`,
    ),
    ...values.map((file) => `--values=${file}`),
    // Such a schema would send Helm to the network.
    ...(helm.skipSchemaValidation === true || schemasWithExternalRefs(chart).length > 0
      ? ['--skip-schema-validation']
      : []),
  ];
  const answer = await context.once(['helm', copy, args, digestOfFiles(inputs)], () =>
    checkout.limit(() => {
      const folder = checkout.scratch.make(inputs);
      const filled = args.map((each) => each.replace(/<inputs>\/(\d+)$/, (_all, name: string) => join(folder, name)));
      return Helm.find(checkout.folder.root, origin).templateWith([copy, ...filled], checkout.scratch.make());
    }),
  );
  if ('output' in answer) return { output: answer.output, files, chart };
  const given = [...inputs.values(), ...withSubcharts(chart).map((each) => each.files.get('values.yaml') ?? '')];
  const documents = given.flatMap((bytes) => readLeniently(bytes, '', new Diagnostics()));
  const secrets = secretsInValues([...documents.map(({ value }) => value), ...listAt(helm, 'parameters')]);
  const message = quoting('Helm cannot render it', redact(answer.complaint, secrets));
  throw failure(message, 'Correct the chart or its values.', origin);
}

/** What Argo CD tells a chart of its cluster, unless the source's Helm or Kustomize options say otherwise. */
export function capabilitiesFor(options: JsonObject, { application: { cluster } }: Source): Capabilities {
  const version = stringAt(options, 'kubeVersion') || fullVersion(stringAt(cluster.spec, 'kubernetesVersion'));
  const served = [...Catalogue.builtIn(version).apis, ...listAt(cluster.spec, 'apis')];
  const apis = (listAt(options, 'apiVersions').length > 0 ? listAt(options, 'apiVersions') : served).map(String);
  return { kubernetesVersion: version, apis: unique(apis.flatMap((api) => [api, api.replace(/\/[A-Z]\w*$/, '')])) };
}

/** The arguments that name no file. */
function flagsOf(helm: JsonObject, source: Source): string[] {
  const { name, object, cluster } = source.application;
  const namespace = stringAt(helm, 'namespace') || stringAt(object, 'spec', 'destination', 'namespace') || 'default';
  const { kubernetesVersion, apis } = capabilitiesFor(helm, source);
  const settings = listAt(helm, 'parameters').map((each) => {
    const value = fill(withEnvironment(stringAt(each, 'value') ?? '', source), cluster);
    const escaped = /^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, '\\,');
    return `--set${objectAt(each)?.forceString === true ? '-string' : ''}=${stringAt(each, 'name')}=${escaped}`;
  });
  return [
    `--name-template=${stringAt(helm, 'releaseName') || name}`,
    `--namespace=${namespace}`,
    `--kube-version=${kubernetesVersion}`,
    ...settings,
    ...apis.map((api) => `--api-versions=${api}`),
    ...(helm.skipCrds === true ? [] : ['--include-crds']),
  ];
}

export function readNamed({ path, isInChart }: NamedFile, chart: Chart, { checkout }: Context): Buffer | undefined {
  if (isInChart) return chart.files.get(path);
  return checkout.typeOf(path) === 'file' ? checkout.read(path) : undefined;
}

/** A chart's files as `helm dependency build` would leave them. */
function withDependencies({ files, added }: Chart): FileContents {
  const more = added.flatMap((chart, index): [string, Buffer][] =>
    chart.archive
      ? [[`charts/added-${index}.tgz`, chart.archive]]
      : [...withDependencies(chart)].map(([path, bytes]) => [`charts/added-${index}/${path}`, bytes]),
  );
  // An archive that was downloaded could name a file outside its own folder.
  return new Map([...files, ...more].filter(([path]) => !/^\.*(\/|$)/.test(path)));
}
