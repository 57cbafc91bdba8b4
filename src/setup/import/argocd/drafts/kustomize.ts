import { unique } from '../../../../core/collections.js';
import { catchFailure, Diagnostics } from '../../../../core/diagnostics.js';
import {
  canonicalJson,
  compact,
  equal,
  filterFields,
  isObject,
  type Json,
  type JsonObject,
  keysOf,
  listAt,
  mapStrings,
  objectAt,
  stringAt,
} from '../../../../core/json.js';
import { toYaml } from '../../../../core/kube/yaml/write.js';
import { SourceFolder } from '../../../../fleet/sources/folder.js';
import { KUSTOMIZATION_NAMES } from '../../../../fleet/sources/kustomize/kustomization.js';
import { loadOverlay } from '../../../../fleet/sources/kustomize/overlay.js';
import { EMPTY_KUSTOMIZATION, moved } from '../../kustomizations.js';
import { type Context, parseYaml, pathFrom } from '../context.js';
import { fill, placeholdersIn, replacePlaceholders } from '../placeholders.js';
import { optionsOf } from '../sources/kustomize.js';
import type { Rendered } from '../sources/render.js';
import { folderOf, type Part, pathsNamedBy } from './paths.js';

/** Where a kustomization has none of these, an overlay on it does what Argo CD's editing of it does. */
const INTERFERING = /^(name(Prefix|Suffix|space)|images|replicas|common\w+|labels|replacements|transformers|vars)$/;

/** The Application's options become a kustomization in the folder `home`: an overlay, or else an edited copy. */
export async function kustomizePart(source: Rendered, home: string, context: Context): Promise<Part> {
  const { origin } = source.application;
  const general = optionsOf(source, source.general, context);
  if (keysOf(withOptions({}, general)).length === 0) {
    const path = folderOf(source);
    const others = await Promise.all(pathsNamedBy(path, context.folders).map((each) => filesOf(each, source, context)));
    return { spec: { kustomize: { path } }, files: [...source.files, ...others.flat()] };
  }

  const { options, substitute } = withVariables(general, source);
  const file =
    KUSTOMIZATION_NAMES.map((name) => pathFrom(source.path, name)).find((each) => context.checkout.typeOf(each)) ?? '';
  const base = objectAt(parseYaml(context.checkout.read(file), file, origin)) ?? {};
  const isOverlay = !keysOf(base).some((key) => INTERFERING.test(`${key}`));
  const edited = withOptions(isOverlay ? { resources: ['.'] } : base, options);
  const text = toYaml({ ...EMPTY_KUSTOMIZATION, ...moved(edited, source.path, home) });
  return {
    spec: compact({ kustomize: { path: home }, substitute }),
    files: source.files,
    written: new Map([[`${home}/kustomization.yaml`, text]]),
  };
}

/** The files of an overlay that another cluster could use. One that is broken has none. */
function filesOf(path: string, { application: { origin } }: Rendered, context: Context): Promise<string[]> {
  return context.once(['overlay', path], async () => {
    const folder = new SourceFolder(context.checkout.folder.root, '');
    const loaded = await catchFailure(new Diagnostics(), () =>
      loadOverlay({ path, origin }, folder, context.checkout.remotes),
    );
    return loaded ? [...folder.used.keys()] : [];
  });
}

/**
 * A kustomization cannot hold an expression, but `substitute` can fill a variable in what it builds. That is safe if
 * the objects have nothing else that looks like one, and if YAML cannot take the value for anything but text.
 */
function withVariables(
  options: JsonObject,
  { objects, application }: Rendered,
): { options: JsonObject; substitute?: JsonObject } {
  const { cluster } = application;
  const { components, replicas, ...texts } = options;
  const found = unique(placeholdersIn(canonicalJson(texts)));
  const isText = (value: string): boolean => /^(?!(true|false|null|y|n|yes|no|on|off)$)[a-z][\w./-]*$/i.test(value);
  const isSafe = found.every((each) => isText(fill(each, cluster))) && !/\$[{$]/.test(canonicalJson(objects));
  if (found.length === 0 || !isSafe) return { options: fill(options, cluster) };
  const nameOf = (each: string): string =>
    replacePlaceholders(each, (_found, { path }) => `CLUSTER_${`${path.at(-1)}`.replace(/\W/g, '_').toUpperCase()}`);
  const varied = mapStrings(texts, (text) => replacePlaceholders(text, (each) => `\${${nameOf(each)}}`));
  return {
    options: { ...fill(compact({ components, replicas }), cluster), ...varied },
    substitute: Object.fromEntries(found.map((each) => [nameOf(each), each])),
  };
}

/** A kustomization as Argo CD's options leave it. */
function withOptions(base: JsonObject, options: JsonObject): JsonObject {
  const added = (key: string, more = listAt(options, key)): Json => [...listAt(base, key), ...more];
  const merged = (key: string): Json => ({ ...objectAt(base, key), ...objectAt(options, key) });
  const byName = (key: string, entries: readonly JsonObject[]): Json => [
    ...new Map([...listAt(base, key), ...entries].map((entry) => [stringAt(entry, 'name'), entry])).values(),
  ];
  const replicas = listAt(options, 'replicas').filter(isObject);
  const pairs = objectAt(options, 'commonLabels') ?? {};
  const includeTemplates = options.labelIncludeTemplates === true || undefined;
  const changed = {
    ...filterFields(options, (key) => ['namePrefix', 'nameSuffix', 'namespace'].includes(key)),
    images: byName(
      'images',
      listAt(options, 'images').map((each) => imageOf(stringAt(each) ?? '', base)),
    ),
    replicas: byName(
      'replicas',
      replicas.map((each) => ({ ...each, count: Number(each.count) })),
    ),
    ...(options.labelWithoutSelector === true
      ? { labels: added('labels', keysOf(pairs).length > 0 ? [compact({ pairs, includeTemplates })] : []) }
      : { commonLabels: merged('commonLabels') }),
    commonAnnotations: merged('commonAnnotations'),
    patches: added('patches'),
    components: added('components'),
  };
  return {
    ...base,
    ...filterFields(changed, (_key, value) => ![[], {}, '', null].some((empty) => equal(value, empty))),
  };
}

/** Reads `[old=]name[:tag][@digest]`. A part that is `*` stays as the kustomization has it. */
function imageOf(text: string, base: JsonObject): JsonObject {
  const [, old, image, newTag, digest] = /^(?:([^=]*)=)?(.*?)(?::([^:/@]+))?(?:@(.+))?$/.exec(text) ?? [];
  const name = old ?? image;
  const earlier = objectAt(listAt(base, 'images').find((each) => stringAt(each, 'name') === name));
  const parts = Object.entries({ name, newName: old === undefined ? undefined : image, newTag, digest });
  return compact(Object.fromEntries(parts.map(([key, value]) => [key, value === '*' ? earlier?.[key] : value])));
}
