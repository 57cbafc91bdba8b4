import { posix } from 'node:path';
import { groupBy, splitBy, unique } from '../../../core/collections.js';
import { equal, filterFields, keysOf, listAt, setIn, stringAt } from '../../../core/json.js';
import { type KubeObject, mayBeCustom } from '../../../core/kube/object.js';
import { toYaml } from '../../../core/kube/yaml/write.js';
import type { Remotes } from '../../../fleet/sources/remotes.js';
import { EMPTY_KUSTOMIZATION, moved } from '../kustomizations.js';
import { commonFolder } from '../layout.js';
import { validName } from '../workloads.js';
import type { Artifact } from './artifact.js';
import type { Converted } from './cluster.js';
import { loadInputs, manifestsIn, mapsIn, withSpec } from './inputs.js';
import { BUILD_FIELDS, cleanPath, type Spec } from './kustomization.js';
import type { Placed } from './names.js';
import { edited, Trimmer } from './trim.js';

/** The files of one unit's workload, by their paths in the checkout. */
export interface Overlay {
  /** The folder to build. Missing if the files are plain manifests. */
  readonly path?: string;
  /** For plain manifests, the namespace of those that name none. */
  readonly namespace?: string;
  readonly files: readonly string[];
  readonly written: ReadonlyMap<string, string>;
  /** Objects that the files still give, and that the workload must drop. */
  readonly unwanted: readonly KubeObject[];
}

interface Plan extends Placed {
  readonly name: string;
  readonly path: string;
  readonly top: string;
  readonly isScanned: boolean;
  /** What the unit read, after the objects that stay behind were taken out. */
  readonly texts: ReadonlyMap<string, string>;
  readonly written: Map<string, string>;
  readonly unwanted: readonly KubeObject[];
  /** What Flux adds to the folder's kustomization. */
  spec: Spec;
}

/** Around a kustomization with only these fields, a second one does the same as an edit. */
const INERT = ['apiVersion', 'kind', 'resources', 'bases'];
/** Kustomize's `namespace` does more to these than fill a gap. */
const NAMES_NAMESPACES =
  /^(Namespace|(Cluster)?RoleBinding|CustomResourceDefinition|APIService|.*WebhookConfiguration)$/;
const SHARED_FROM = 3;

/** Moves what each Kustomization's spec does to the build into the files, as a person would. */
export function overlaysOf(
  units: readonly (Placed & { readonly name: string })[],
  { all, remotes }: { all: Artifact; remotes: Remotes },
): (unit: Converted) => Promise<Overlay> {
  const plans = new Map(units.map((each) => [each.unit, planOf(each)]));
  sharePatches([...plans.values()], all);
  const namesakes = groupBy(plans.values(), ({ name }) => name);
  const readers = groupBy(
    [...plans.values()].flatMap((plan) => [...plan.texts.keys()].map((path) => ({ path, plan }))),
    ({ path }) => path,
  );

  return async (unit) => {
    const plan = plans.get(unit) as Plan;
    const { top, spec, texts, written, unwanted } = plan;
    const own = mapsIn(texts.get(top))[0] ?? {};
    const files = resourcesOf(plan);
    if (namesakes.get(plan.name)?.every(isPlain)) {
      const manifests = new Map([...written].filter(([path]) => files.includes(path)));
      return { namespace: spec.targetNamespace, files, written: manifests, unwanted };
    }

    let { path } = plan;
    const wanted = withSpec(own, spec);
    const others = (readers.get(top) ?? []).map((each) => each.plan);
    if (!equal(wanted, own) && others.some((other) => other.top !== top || !equal(other.spec, spec))) {
      // Others read this kustomization in another way, so the edited one goes into a folder beside it.
      for (path = folderBeside(plan, others); all.typeOf({ path }); ) path += '-flux';
      const canWrap = Object.keys(own).every((key) => INERT.includes(key));
      const start = canWrap ? toYaml(EMPTY_KUSTOMIZATION) : (texts.get(top) ?? '');
      const value = canWrap ? withSpec({ ...EMPTY_KUSTOMIZATION, resources: ['.'] }, spec) : wanted;
      written.set(`${path}/kustomization.yaml`, edited(start, moved(value, plan.path, path)));
    } else if (!equal(wanted, own)) written.set(top, edited(texts.get(top) ?? '', wanted));
    const inputs = await loadInputs({ artifact: all.with(written), path, spec: {} }, unit.file, remotes);
    const read = new Map([...written].filter(([each]) => inputs.files.has(each)));
    return { path, files: [...inputs.files.keys()].filter((each) => all.origins.has(each)), written: read, unwanted };
  };
}

/** Named after the workload, or the first cluster that has this edit, or both: whatever tells it from the others. */
function folderBeside({ path, name, spec }: Plan, readers: readonly Plan[]): string {
  const namesakes = readers.filter((other) => other.name === name);
  const alike = namesakes.filter((other) => equal(other.spec, spec));
  const words = [namesakes.length < readers.length && name, alike.length < namesakes.length && alike[0]?.cluster];
  return [path === '.' ? 'overlay' : path, ...words.filter(Boolean)].join('-');
}

function planOf(placed: Placed & { readonly name: string }): Plan {
  const { unit } = placed;
  const { artifact, files, isScanned, ...inputs } = unit.built.inputs;
  const own = [...files.keys()].filter((path) => artifact.origins.has(path));
  // The files keep their places in the checkout, unless an ArtifactGenerator rearranged them.
  const [sample = inputs.top] = own;
  const home = posix.join(artifact.origins.get(sample) ?? sample, posix.relative(`/${sample}`, `/${inputs.path}`));
  const atHome = (path: string): string => cleanPath(posix.join(home, posix.relative(`/${inputs.path}`, `/${path}`)));
  const isInPlace = own.every((path) => atHome(path) === artifact.origins.get(path));
  const place = isInPlace
    ? atHome
    : (path: string): string => posix.join('artifacts', `${unit.spec.sourceRef?.name}`, path);

  const [path, top] = [place(inputs.path), place(inputs.top)];
  const texts = new Map(own.map((each) => [place(each), artifact.read({ path: each }).toString()]));
  if (isScanned) texts.set(top, String(files.get(inputs.top)));
  const staying = new Set(unit.objects);
  const trimmer = new Trimmer(
    texts,
    top,
    unit.built.objects.filter((each) => !staying.has(each)),
    unit.objects,
  );
  const fresh = [...texts].filter(([each]) => !isInPlace || (isScanned && each === top));
  const spec = trimmer.tidy(
    filterFields(inputs.spec, (key) => BUILD_FIELDS.includes(key)),
    path,
  ) as Spec;
  const written = new Map([...fresh, ...trimmer.written]);
  return {
    ...placed,
    path,
    top,
    isScanned,
    spec,
    texts: new Map([...texts, ...written]),
    written,
    unwanted: trimmer.untraced,
  };
}

/** A patch that many workloads have, as when a parent gives it to all its children, is written once. */
function sharePatches(plans: readonly Plan[], all: Artifact): void {
  const uses = plans.flatMap((plan) => (plan.spec.patches ?? []).map((patch, index) => ({ plan, patch, index })));
  const taken = new Set<string>();
  for (const alike of splitBy(uses, ({ patch }) => patch.patch)) {
    if (unique(alike.map(({ plan }) => plan.name)).length < SHARED_FROM) continue;
    const [{ patch }] = alike;
    const folder = posix.join(commonFolder(alike.map(({ plan }) => posix.dirname(plan.path))), 'patches');
    const stem = `${folder}/${validName(stringAt(patch, 'target', 'kind') ?? 'patch')}`;
    let file = `${stem}.yaml`;
    for (let number = 2; taken.has(file) || all.typeOf({ path: file }); number++) file = `${stem}-${number}.yaml`;
    taken.add(file);
    for (const { plan, patch: own, index } of alike) {
      plan.written.set(file, `${stringAt(own, 'patch')?.trimEnd()}\n`);
      const entry = { path: posix.relative(`/${plan.path}`, `/${file}`), ...setIn(own, ['patch'], undefined) };
      plan.spec = setIn(plan.spec, ['patches', index], entry);
    }
  }
}

function resourcesOf({ texts, top, path }: Plan): string[] {
  return listAt(mapsIn(texts.get(top))[0], 'resources').map((each) => posix.join(path, each as string));
}

/** Whether the folder's files give the same without Kustomize. */
function isPlain(plan: Plan): boolean {
  const { targetNamespace, ...rest } = plan.spec;
  if (!plan.isScanned || Object.values(rest).some((value) => typeof value === 'string' || keysOf(value).length > 0))
    return false;
  const takesNamespace = (object: KubeObject): boolean =>
    (object.metadata.namespace ?? targetNamespace) === targetNamespace &&
    !NAMES_NAMESPACES.test(object.kind) &&
    (!mayBeCustom(object) || object.apiVersion.includes('.fluxcd.io/'));
  return resourcesOf(plan).every((path) => {
    const text = plan.texts.get(path);
    // Kustomize acts on annotations such as config.kubernetes.io/local-config.
    if (!text || /config\.k(ubernete|8)s\.io\//.test(text)) return false;
    return targetNamespace === undefined || manifestsIn(text).every(takesNamespace);
  });
}
