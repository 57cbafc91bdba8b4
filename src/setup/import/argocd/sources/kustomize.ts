import { join, posix, sep } from 'node:path';
import { failure } from '../../../../core/diagnostics.js';
import { compact, type Json, type JsonObject, listAt, mapStrings, objectAt, stringAt } from '../../../../core/json.js';
import { toYaml } from '../../../../core/kube/yaml/write.js';
import { digestOfFiles, SourceFolder } from '../../../../fleet/sources/folder.js';
import type { Chart } from '../../../../fleet/sources/helm/chart.js';
import { loadOverlay, type Overlay } from '../../../../fleet/sources/kustomize/overlay.js';
import { redact, secretsInOverlay } from '../../../../fleet/sources/redact.js';
import { Helm } from '../../../../system/programs/helm.js';
import { Kustomize } from '../../../../system/programs/kustomize.js';
import { quoting } from '../../../../system/programs/run.js';
import { type Context, parseYaml, pathFrom } from '../context.js';
import { fill } from '../placeholders.js';
import { capabilitiesFor } from './helm.js';
import { type Source, withEnvironment } from './sources.js';

/** An Application's Kustomize options as Argo CD uses them: with its variables, and without missing components. */
export function optionsOf(source: Source, spec: JsonObject, { checkout }: Context): JsonObject {
  const options = objectAt(spec, 'kustomize') ?? {};
  const filled = (value: Json | undefined): Json | undefined =>
    value && mapStrings(value, (text) => withEnvironment(text, source));
  const exists = (component: Json): boolean =>
    checkout.typeOf(pathFrom(source.path, fill(`${stringAt(component)}`, source.application.cluster))) !== undefined;
  return compact({
    ...options,
    images: filled(options.images),
    commonLabels: filled(options.commonLabels),
    ...(options.commonAnnotationsEnvsubst === true && { commonAnnotations: filled(options.commonAnnotations) }),
    ...(options.ignoreMissingComponents === true && { components: listAt(options, 'components').filter(exists) }),
  });
}

/** Edits a copy of the kustomization and builds it, as Argo CD does. */
export async function runKustomize(
  source: Source,
  context: Context,
): Promise<{ output: string; files: string[]; inflated: Chart[] }> {
  const { checkout } = context;
  const { origin, cluster } = source.application;
  const options = fill(optionsOf(source, source.spec, context), cluster);
  const components = listAt(options, 'components').map((each) => `${stringAt(each)}`);
  const folder = new SourceFolder(checkout.folder.root, '');
  const load = (path: string): Promise<Overlay> => loadOverlay({ path, origin }, folder, checkout.remotes);
  const { kustomization, files: own, charts } = await load(source.path);
  const others = await Promise.all(components.map((each) => load(pathFrom(source.path, each))));
  const files = new Map([...others.flatMap((each) => [...each.files]), ...own]);

  const patches = listAt(options, 'patches');
  for (const path of patches
    .flatMap((patch) => stringAt(patch, 'path') ?? [])
    .map((each) => pathFrom(source.path, each)))
    files.set(path, folder.read({ path, origin }));
  if (patches.length > 0) {
    const value = objectAt(parseYaml(files.get(kustomization) ?? '', kustomization, origin));
    files.set(kustomization, Buffer.from(toYaml({ ...value, patches: [...listAt(value, 'patches'), ...patches] })));
  }
  const edits = editsFor(options, components);
  const inflated = [...charts, ...others.flatMap((each) => each.charts)].map(({ chart }) => chart);
  const capabilities = inflated.length > 0 ? capabilitiesFor(options, source) : undefined;
  const output = await context.once(
    ['kustomize', kustomization, digestOfFiles(files), edits, { ...capabilities }],
    () =>
      checkout.limit(async () => {
        const kustomize = Kustomize.find(checkout.folder.root, origin);
        if (edits.length > 0 && kustomize.program.name === 'kubectl')
          throw failure('its Kustomize options need kustomize itself', 'Install it, and put it on PATH.', origin);
        const copy = checkout.scratch.make(files);
        const home = join(copy, posix.dirname(kustomization));
        const refuse = (complaint: string): Error => {
          const said = redact(complaint.replaceAll(copy + sep, ''), secretsInOverlay(files));
          return failure(
            quoting('Kustomize cannot build it', said),
            'Correct the kustomization or its options.',
            origin,
          );
        };
        for (const edit of edits) {
          const edited = await kustomize.edit(home, edit);
          if ('complaint' in edited) throw refuse(edited.complaint);
        }
        const helm = capabilities && Helm.find(checkout.folder.root, origin);
        const answer = await kustomize.build(
          home,
          true,
          helm && { program: helm.program, home: checkout.scratch.make(), capabilities },
        );
        if ('complaint' in answer) throw refuse(answer.complaint);
        return answer.output;
      }),
  );
  return { output, files: [...folder.used.keys()], inflated };
}

function editsFor(options: JsonObject, components: readonly string[]): string[][] {
  const text = (key: string): string[] => [stringAt(options, key) ?? ''].filter((value) => value !== '');
  const flag = (key: string, name: string): string[] => (options[key] === true ? [name] : []);
  const pairs = (key: string): string[] =>
    Object.entries(objectAt(options, key) ?? {}).map(([name, value]) => `${name}:${stringAt(value)}`);
  const labelFlags = [
    ...flag('forceCommonLabels', '--force'),
    ...flag('labelWithoutSelector', '--without-selector'),
    ...flag('labelIncludeTemplates', '--include-templates'),
  ];
  const replicas = listAt(options, 'replicas').map(
    (each) => `${stringAt(each, 'name')}=${Number(objectAt(each)?.count)}`,
  );
  const edits: [command: string[], values: readonly string[]][] = [
    [['set', 'nameprefix'], text('namePrefix')],
    [['set', 'namesuffix'], text('nameSuffix')],
    [['set', 'image'], listAt(options, 'images').map((each) => `${stringAt(each)}`)],
    [['set', 'replicas'], replicas],
    [['add', 'label', ...labelFlags], pairs('commonLabels')],
    [['add', 'annotation', ...flag('forceCommonAnnotations', '--force')], pairs('commonAnnotations')],
    [['set', 'namespace'], text('namespace')],
    [['add', 'component'], components],
  ];
  return edits.filter(([, values]) => values.length > 0).map(([command, values]) => [...command, '--', ...values]);
}
