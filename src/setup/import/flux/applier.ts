import { join, sep } from 'node:path';
import { getOrCreate } from '../../../core/collections.js';
import { failure } from '../../../core/diagnostics.js';
import { sha256 } from '../../../core/hash.js';
import {
  canonicalJson,
  compact,
  filterFields,
  type JsonObject,
  mapTexts,
  mergeDeep,
  type StringMap,
  setIn,
} from '../../../core/json.js';
import { describeObject, isSecret, type KubeObject, keyOf } from '../../../core/kube/object.js';
import { substitute, variablesIn } from '../../../core/kube/substitute.js';
import { toYaml } from '../../../core/kube/yaml/write.js';
import { fileOrigin } from '../../../core/origin.js';
import { digestOfFiles } from '../../../fleet/sources/folder.js';
import { redact, secretsInOverlay } from '../../../fleet/sources/redact.js';
import { Flux } from '../../../system/programs/flux.js';
import { Kustomize } from '../../../system/programs/kustomize.js';
import { type Answer, quoting } from '../../../system/programs/run.js';
import type { Checkout } from '../checkout.js';
import { type Inputs, manifestsIn, mapsIn, withSpec } from './inputs.js';
import { BUILD_FIELDS, CIPHERTEXT, FLUX_GROUP, FLUX_SYSTEM } from './kustomization.js';
import { namesIn, type Variables } from './variables.js';

const NAME = 'imported';

/** Works out what Flux applies. It asks `flux`, or else imitates it with Kustomize. Equal builds run once. */
export class Applier {
  private readonly flux = Flux.find();
  private readonly builds = new Map<string, Promise<KubeObject[]>>();

  constructor(private readonly checkout: Checkout) {
    if (this.flux) return;
    checkout.diagnostics.warning(
      undefined,
      "flux was not found, so both sides of the comparison come from Kustomize and from Fanfold's reading of Flux's rules",
      "For a proof by Flux's own code, install flux (https://fluxcd.io/flux/installation/), and run the command with --check.",
    );
  }

  async apply(inputs: Inputs, variables: Variables): Promise<KubeObject[]> {
    // A value that only the cluster knows is filled with a word that is safe in any field, even in base64.
    const standIns = new Map<string, string>();
    const valueOf = (name: string): [string, string][] => {
      const text = variables.textOf(name);
      if (text === undefined || text === variables.fillingOf(name)) return text === undefined ? [] : [[name, text]];
      const word = `zz${sha256(text).slice(0, 22)}`;
      standIns.set(word, text);
      return [[name, word]];
    };
    const values = variables.isOn ? Object.fromEntries([['_', ''], ...usedBy(inputs).flatMap(valueOf)]) : undefined;
    const objects = await (this.flux ? this.byFlux(this.flux, inputs, values) : this.imitated(inputs, values));
    const restore = (text: string): string => text.replace(/zz[0-9a-f]{22}/g, (word) => standIns.get(word) ?? word);
    return standIns.size === 0 ? objects : objects.map((object) => mapTexts(object, restore));
  }

  /** The objects before their variables are filled in. */
  unfilled({ files, top, spec, path }: Pick<Inputs, 'files' | 'top' | 'spec' | 'path'>): Promise<KubeObject[]> {
    const edited = withSpec(mapsIn(files.get(top))[0] ?? {}, spec);
    // Kustomize refuses a kustomization with nothing in it, and Flux does not.
    const all = new Map(files).set(top, Buffer.from(toYaml({ resources: [], ...edited })));
    return this.run('Kustomize', all, path, (copy) =>
      Kustomize.find(copy, fileOrigin(top)).build(join(copy, path), true),
    );
  }

  private async byFlux(flux: Flux, inputs: Inputs, values: StringMap | undefined): Promise<KubeObject[]> {
    const { artifact, path, top, isScanned } = inputs;
    const files = new Map(inputs.files);
    if (isScanned) {
      // Flux chooses among the folder's files by itself.
      files.delete(top);
      for (const each of artifact.filesBelow(path))
        if (/\.ya?ml$/.test(each) && !files.has(each)) files.set(each, artifact.read({ path: each }));
      files.set(`${path}/.keep`, Buffer.alloc(0));
    }
    const spec = compact({
      ...filterFields(inputs.spec, (key) => [...BUILD_FIELDS, 'commonMetadata'].includes(key)),
      postBuild: values && { substitute: values },
    });
    const metadata = { name: NAME, namespace: FLUX_SYSTEM };
    files.set(
      `.${NAME}`,
      Buffer.from(toYaml({ apiVersion: `${FLUX_GROUP}/v1`, kind: 'Kustomization', metadata, spec })),
    );
    const built = await this.run('flux', files, path, (copy) =>
      flux.build(NAME, join(copy, `.${NAME}`), join(copy, path)),
    );
    const objects = built.map((object) =>
      ['name', 'namespace'].reduce(
        (rest, key) => setIn(rest, ['metadata', 'labels', `${FLUX_GROUP}/${key}`], undefined),
        object,
      ),
    );
    if (!objects.some(isSecret) || ![...files.values()].some((bytes) => bytes.includes(CIPHERTEXT))) return objects;
    // flux hides ciphertext, so that is taken from Kustomize.
    const unmasked = new Map((await this.imitated(inputs, values)).map((object) => [keyOf(object), object]));
    return objects.map((object) => {
      const { data, stringData, sops } = unmasked.get(keyOf(object)) ?? object;
      return isSecret(object) ? (compact({ ...object, data, stringData, sops }) as KubeObject) : object;
    });
  }

  private async imitated(inputs: Inputs, values: StringMap | undefined): Promise<KubeObject[]> {
    const metadata = inputs.spec.commonMetadata ?? {};
    return (await this.unfilled(inputs)).map(
      (object) => mergeDeep(values ? filled(object, values) : object, { metadata }) as KubeObject,
    );
  }

  private run(
    program: string,
    files: ReadonlyMap<string, Buffer>,
    path: string,
    start: (copy: string) => Promise<Answer>,
  ): Promise<KubeObject[]> {
    return getOrCreate(this.builds, `${program} ${path} ${digestOfFiles(files)}`, () =>
      this.checkout.limit(async () => {
        const copy = this.checkout.scratch.make(files);
        const answer = await start(copy);
        if ('output' in answer) return manifestsIn(answer.output);
        const complaint = redact(answer.complaint.replaceAll(copy + sep, ''), secretsInOverlay(files));
        throw failure(quoting(`${program} cannot build ${path}`, complaint), 'Correct the file that it names.');
      }),
    );
  }
}

/** Every name that a build may read as a variable. */
export function usedBy({ files, spec }: Inputs): string[] {
  return namesIn([...files.values(), canonicalJson(filterFields(spec, (key) => BUILD_FIELDS.includes(key)))]);
}

/** Like `flux build`, takes an undefined variable to be empty. */
function filled(object: KubeObject, values: StringMap): JsonObject {
  const empty = Object.fromEntries(variablesIn(object).flatMap(({ names }) => names.map((name) => [name, ''])));
  const result = substitute(object, { ...empty, ...values });
  const [problem] = result.problems;
  if (!problem) return result.object;
  const remedy = `Correct it, or give the object the annotation ${FLUX_GROUP}/substitute: disabled.`;
  throw failure(`Flux cannot fill the variables of ${describeObject(object)}: ${problem.message}`, remedy);
}
