import { unique } from '../../../core/collections.js';
import { canonicalJson, getIn, keysOf, listAt, objectAt, own, type StringMap, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import type { Known } from './known.js';
import { FLUX_GROUP, isEncrypted, type Kustomization, type Reference } from './kustomization.js';

/** One entry of `substituteFrom`. */
export interface VariableSource {
  readonly reference: Reference;
  /** Such as `Secret flux-system/keys`. */
  readonly title: string;
  /** A Kustomization in Flux's own namespace finds the same. */
  readonly isAtHome: boolean;
  /** Missing if the repository does not say which variables it has. */
  readonly keys?: readonly string[];
  /** Only for a ConfigMap that the repository holds. */
  readonly values?: StringMap;
}

/** A value, or the sources that Flux looks in on the cluster, from the strongest. */
export type Filling = string | readonly VariableSource[];

const LEFT = /<\w+ from (Secret|ConfigMap) /;

/** A Kustomization's `postBuild`, as far as the repository tells. It never reads a Secret's values. */
export class Variables {
  readonly inline: StringMap;
  readonly sources: readonly VariableSource[];
  /** With no variable at all, Flux changes nothing. */
  readonly isOn: boolean;

  constructor({ spec: { postBuild }, namespace }: Kustomization, known: Known, home: string) {
    this.inline = withoutLineBreaks(postBuild?.substitute);
    this.sources = (postBuild?.substituteFrom ?? []).map((reference) => {
      const id = `${namespace}/${reference.name}`;
      const seen = known.seenFrom(home, reference.kind, id);
      const title = `${reference.kind} ${seen}${reference.optional ? ' (optional)' : ''}`;
      return { reference, title, isAtHome: seen.startsWith(`${home}/`), ...contentOf(known.get(reference.kind, id)) };
    });
    this.isOn = keysOf(this.inline).length + this.sources.length > 0 || postBuild?.substituteStrategy === 'Always';
  }

  /** Those that are known to be set. */
  get names(): string[] {
    return unique([...this.sources.flatMap(({ keys = [] }) => keys), ...Object.keys(this.inline)]);
  }

  /** The sources that Flux must go on reading. One of unknown content may override any before it. */
  get liveSources(): VariableSource[] {
    const lastUnknown = this.sources.findLastIndex(({ keys }) => keys === undefined);
    return this.sources.filter(({ values }, index) => values === undefined || index < lastUnknown);
  }

  /** An empty list for a variable that nothing sets. */
  fillingOf(name: string): Filling {
    const candidates = this.sources.filter(({ keys }) => keys?.includes(name) ?? true).reverse();
    const certain = candidates.findIndex(({ keys }) => keys !== undefined);
    const value = own(this.inline, name) ?? own(candidates[0]?.values, name);
    return value ?? (certain < 0 ? candidates : candidates.slice(0, certain + 1));
  }

  /** The value, or a text that stands for it and is equal only if the same sources fill it. */
  textOf(name: string): string | undefined {
    const filling = this.fillingOf(name);
    if (typeof filling === 'string') return filling;
    return filling.length === 0 ? undefined : `<${name} from ${filling.map(({ title }) => title).join(', else ')}>`;
  }
}

/** Whether a text has a part that only the cluster can fill in. */
export function hasLeftVariable(text: string): boolean {
  return LEFT.test(text);
}

/** Every name that may be a variable in these texts. */
export function namesIn(texts: Iterable<Buffer | string>): string[] {
  const found = [...texts].flatMap(
    (text) => (text.includes('${') && text.toString().match(/(?<=\$\{#?)[A-Za-z_]\w*/g)) || [],
  );
  return unique(found).sort();
}

function contentOf(object: KubeObject | undefined): Pick<VariableSource, 'keys' | 'values'> {
  const changesLive = ['ssa', 'reconcile'].some((key) => object?.metadata.annotations?.[`${FLUX_GROUP}/${key}`]);
  const keys = object && !changesLive ? keysIn(object) : [];
  // An empty one is there for something in the cluster to fill.
  if (object === undefined || keys.length === 0) return {};
  const isReadable = object.kind === 'ConfigMap' && !isEncrypted(object) && !hasLeftVariable(canonicalJson(object));
  return isReadable ? { keys, values: withoutLineBreaks(objectAt(object, 'data') as StringMap) } : { keys };
}

function keysIn(object: KubeObject): string[] {
  const at = (...path: string[]): string[] => keysOf(getIn(object, path)).map(String);
  if (object.kind === 'SealedSecret') return [...at('spec', 'encryptedData'), ...at('spec', 'template', 'data')];
  if (object.kind !== 'ExternalSecret') return [...at('data'), ...at('stringData')];
  const template = objectAt(object, 'spec', 'target', 'template');
  if (template?.templateFrom || template?.mergePolicy === 'Merge') return [];
  if (template?.data) return keysOf(template.data).map(String);
  const named = listAt(object, 'spec', 'data').flatMap((each) => stringAt(each, 'secretKey') ?? []);
  return at('spec', 'dataFrom').length > 0 ? [] : named;
}

function withoutLineBreaks(map: StringMap | undefined): StringMap {
  return Object.fromEntries(
    Object.entries(map ?? {}).map(([key, value]) => [key, `${value ?? ''}`.replace(/\n/g, '')]),
  );
}
