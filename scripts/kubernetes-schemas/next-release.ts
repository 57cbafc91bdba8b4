// Makes a release's schemas from those of the one before. A client says which kinds and fields there are, and of what
// types. Choices, defaults and list keys are carried over, so a new field has none.
import type { OpenApiSchema, ShippedKind, ShippedSchemas } from '../../src/core/kube/schemas/open-api.js';
import type { ClientTypes } from './clients.js';

/** Choices that were added to a field, by the first type that came with them. The clients list no choices. */
const NEW_CHOICES: readonly (readonly [since: string, field: RegExp, ...choices: string[]])[] = [
  ['V1beta1PodCertificateRequest', /^core\.v1\.Toleration\.operator$/, 'Gt', 'Lt'],
  ['V1beta1PodCertificateRequest', /^resource\.\w+\.Device(Taint|Toleration)\.effect$/, 'None'],
];

const MODEL = /^(\w*?)(V\d+(?:(?:alpha|beta)\d+)?)([A-Z]\w*)$/;
const ROUTE = /^\/apis?\/((?:[^/]+\/)?v\d\w*)\/(namespaces\/\{namespace\}\/)?([a-z]+)$/;
const capital = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export function nextRelease(previous: ShippedSchemas, { models, routes }: ClientTypes): ShippedSchemas {
  /** A model has its group in its name only if two groups have a type of that name. */
  const modelOf = (definition: string): string | undefined => {
    const [group = '', version = '', type = ''] = definition.split('.').map(capital);
    return [group + version + type, version + type].find((name) => models.has(name));
  };
  /** A new type belongs to the group of what holds it, unless it is of another version. */
  const nameOf = (model: string, group: string, home?: string): string => {
    const [, , version = '', type] = MODEL.exec(model) ?? [];
    const names = [group, 'core', 'meta'].map((each) => `${each}.${version.toLowerCase()}.${type}`);
    return (
      names.find((name) => name in previous.definitions && modelOf(name) === model) ??
      names[home === undefined || home === version.toLowerCase() ? 0 : 2] ??
      ''
    );
  };

  const kinds = new Map<string, ShippedKind>(
    Object.entries(previous.kinds).filter(([, kind]) => modelOf(kind.definition)),
  );
  for (const [path, model] of routes) {
    const [, apiVersion, inNamespace, plural = ''] = ROUTE.exec(path) ?? [];
    const api = `${apiVersion}/${MODEL.exec(model)?.[3]}`;
    if (apiVersion === undefined || kinds.has(api)) continue;
    const definition = nameOf(model, apiVersion.split(/[./]/)[0] ?? '');
    // Since 1.24, no new alpha or beta API is on by default.
    kinds.set(api, {
      plural,
      namespaced: inNamespace !== undefined,
      definition,
      ...(/\d[ab]/.test(apiVersion) && { optIn: true }),
    });
  }

  const definitions = new Map<string, OpenApiSchema>();
  const wanted = new Set([...kinds.values()].map(({ definition }) => definition));
  const want = ({ $ref, items, additionalProperties: values }: OpenApiSchema): void => {
    if ($ref) wanted.add($ref);
    for (const inner of [items, values]) if (typeof inner === 'object') want(inner);
  };
  for (const name of wanted) {
    const [group = '', version, type] = name.split('.');
    const old = previous.definitions[name];
    // A type that moves to another version of its group keeps what was known of it.
    const source =
      old ??
      Object.entries(previous.definitions).findLast(
        ([each]) => each.startsWith(`${group}.`) && each.endsWith(`.${type}`),
      )?.[1];
    const convert = ([word = '', ...rest]: string[], known?: OpenApiSchema): OpenApiSchema => {
      if (word === 'list') return { ...known, type: 'array', items: convert(rest, known?.items) };
      const values = typeof known?.additionalProperties === 'object' ? known.additionalProperties : undefined;
      if (word === 'map') return { ...known, type: 'object', additionalProperties: convert(rest, values) };
      if (models.has(word)) return { ...known, $ref: nameOf(word, group, version) };
      if (known) return known;
      if (word === 'Date') return { $ref: 'meta.v1.Time' };
      // The clients call a quantity a string, though it may be a number. So a new string may be of any type.
      return /^(integer|number|boolean)$/.test(word) ? { type: word } : {};
    };
    const fields = Object.entries(models.get(modelOf(name) ?? '') ?? {}).map(
      ([key, words]): [string, OpenApiSchema] => {
        const field = old?.properties?.[key] ?? convert(words.split(' '), source?.properties?.[key]);
        const added = NEW_CHOICES.flatMap(([since, at, ...choices]) =>
          models.has(since) && at.test(`${name}.${key}`) ? choices : [],
        );
        return [key, field.enum ? { ...field, enum: [...new Set([...field.enum, ...added])] } : field];
      },
    );
    const definition =
      fields.length > 0
        ? { type: 'object', ...source, properties: Object.fromEntries(fields) }
        : (old ?? { type: 'object' });
    definitions.set(name, definition);
    for (const field of Object.values(definition.properties ?? {})) want(field);
  }
  return { kinds: Object.fromEntries(kinds), definitions: Object.fromEntries(definitions) };
}
