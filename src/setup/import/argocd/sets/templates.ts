import { unique } from '../../../../core/collections.js';
import { FanfoldError } from '../../../../core/diagnostics.js';
import {
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapTexts,
  own,
  type Path,
} from '../../../../core/json.js';
import type { Origin } from '../../../../core/origin.js';
import type { Context } from '../context.js';
import type { ArgoCluster } from '../model.js';
import { placeholder } from '../placeholders.js';
import { type Job, renderGoTemplates } from './go-templates.js';

/** The ApplicationSet that is being read. */
export interface SetContext {
  readonly context: Context;
  readonly usesGo: boolean;
  readonly origin: Origin;
  /** The only cluster that its Argo CD knows, where each cluster has its own. */
  readonly host?: ArgoCluster;
}

/** What a Go template prints for a parameter that is not there. */
export const NO_VALUE = '<no value>';

const LOOKUP = /\{\{ *(?:((?:\.\w+)+)|index +((?:\.\w+)+) +(?:"([^"\\]*)"|(\d+))) *\}\}/g;
const FIELD = String.raw`\.metadata\.(labels|annotations)\.(\w+)`;
const DEFAULT = String.raw`default "([^"\\]*)"`;

/** Renders every key and string of a template, once for each set of parameters. */
export async function renderEach<T extends Json>(
  template: T,
  each: readonly JsonObject[],
  set: SetContext,
): Promise<T[]> {
  const texts = unique(textsIn(template)).filter((text) => text.includes('{{'));
  const results = each.map((params) => new Map(texts.map((text) => [text, renderSimple({ text, params }, set)])));
  const hard = each.flatMap((params, row) =>
    texts.filter((text) => results[row]?.get(text) === undefined).map((text) => ({ text, params, row })),
  );
  const rendered = await renderGoTemplates(hard, set.context, set.origin);
  for (const [index, { text, row }] of hard.entries()) results[row]?.set(text, rendered[index]);
  return results.map((result) => mapTexts(template, (text) => result.get(text) ?? text));
}

/** The same for parameters that hold placeholders. A function may refuse those, and then there are no results. */
export async function renderGeneral<T extends Json>(
  template: T,
  each: readonly JsonObject[],
  set: SetContext,
): Promise<T[]> {
  try {
    return await renderEach(mapTexts(template, withOptionalPlaceholders), each, set);
  } catch (error) {
    if (error instanceof FanfoldError) return [];
    throw error;
  }
}

/** A label or an annotation with a default needs a placeholder even on a cluster that lacks it. */
function withOptionalPlaceholders(text: string): string {
  const optional = (map: string, key: string, or: string): string =>
    placeholder({ path: [map === 'labels' ? map : 'properties', key], or });
  return text
    .replace(new RegExp(`\\{\\{ *${DEFAULT} +${FIELD} *\\}\\}`, 'g'), (_all, or: string, map: string, key: string) =>
      optional(map, key, or),
    )
    .replace(
      new RegExp(`\\{\\{ *${FIELD} *\\| *${DEFAULT} *\\}\\}`, 'g'),
      (_all, map: string, key: string, or: string) => optional(map, key, or),
    );
}

/** Renders the flat syntax, and a Go template that only reads strings. Gives nothing for any other. */
function renderSimple({ text, params }: Job, { usesGo }: SetContext): string | undefined {
  if (!usesGo) {
    return text.replace(/\{\{(.*?)\}\}/gs, (tag, name: string) => {
      const value = own(params, name.trim());
      return typeof value === 'string' ? value : tag;
    });
  }
  if (text.replace(LOOKUP, '').includes('{{')) return undefined;
  const values = [...text.matchAll(LOOKUP)].map(([, field, indexed = '', key, index]) => {
    const last: Path = field === undefined ? [key ?? Number(index)] : [];
    return getIn(params, [...(field ?? indexed).split('.').slice(1), ...last]);
  });
  if (!values.every((value) => typeof value === 'string')) return undefined;
  return text.replace(LOOKUP, () => values.shift() ?? '');
}

function textsIn(value: Json | undefined): string[] {
  if (isList(value)) return value.flatMap(textsIn);
  if (isObject(value)) return Object.entries(value).flatMap(([key, child]) => [key, ...textsIn(child)]);
  return typeof value === 'string' ? [value] : [];
}

/** Nested parameters as the flat syntax and selectors see them: `a.b.0`, with every value as text. */
export function flatten(value: Json | undefined, prefix = ''): Record<string, string> {
  if (!isObject(value) && !isList(value)) return { [prefix]: `${value ?? '<nil>'}` };
  const parts = Object.entries(value).map(([key, child]) => flatten(child, prefix === '' ? key : `${prefix}.${key}`));
  return Object.assign({}, ...parts) as Record<string, string>;
}
