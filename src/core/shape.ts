import type { Json, JsonObject } from './json.js';

declare const described: unique symbol;

/**
 * A JSON Schema that also carries the TypeScript type it describes, so that the two cannot drift apart.
 * TypeBox does the same, but importing it would double the start-up time.
 */
export type Shape<T> = JsonObject & { readonly [described]?: [T] };
export type TypeOf<S> = S extends { readonly [described]?: [infer T] } ? T : never;

type Fields = Readonly<Record<string, JsonObject>>;
type Flatten<T> = { readonly [K in keyof T]: T[K] };
type ObjectOf<F extends Fields, R extends keyof F> = Flatten<
  { [K in R]: TypeOf<F[K]> } & { [K in Exclude<keyof F, R>]?: TypeOf<F[K]> }
>;

const anyString: Shape<string> = { type: 'string' };

/** Each builder takes the field's description, which editors and `fanfold describe` show, then further keywords. */
export const shape = {
  string: (description: string, more: JsonObject = {}): Shape<string> => ({ type: 'string', description, ...more }),
  integer: (description: string, more: JsonObject = {}): Shape<number> => ({ type: 'integer', description, ...more }),
  boolean: (description: string): Shape<boolean> => ({ type: 'boolean', description }),
  /** Any value at all. */
  json: (description: string): Shape<Json> => ({ description }),
  /** A map with any keys and values. */
  open: (description: string): Shape<JsonObject> => ({ type: 'object', description }),
  intOrString: (description: string, more: JsonObject = {}): Shape<number | string> => ({
    type: ['integer', 'string'],
    description,
    ...more,
  }),
  enum: <const V extends string>(description: string, values: readonly V[]): Shape<V> => ({
    type: 'string',
    description,
    enum: values,
  }),
  list: <S extends JsonObject>(description: string, items: S, more: JsonObject = {}): Shape<readonly TypeOf<S>[]> => ({
    type: 'array',
    description,
    items,
    ...more,
  }),
  strings: (description: string, more: JsonObject = {}): Shape<readonly string[]> =>
    shape.list(description, anyString, more),
  map: <S extends JsonObject>(description: string, values: S): Shape<Readonly<Record<string, TypeOf<S>>>> => ({
    type: 'object',
    description,
    additionalProperties: values,
  }),
  stringMap: (description: string): Shape<Readonly<Record<string, string>>> => shape.map(description, anyString),
  /** A map with only the named fields. */
  object: <F extends Fields, const R extends keyof F & string = never>(
    description: string,
    properties: F,
    required: readonly R[] = [],
  ): Shape<ObjectOf<F, NoInfer<R>>> => ({
    type: 'object',
    description,
    properties,
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  }),
  /** Like `object`, but other fields pass too. For files that Fanfold stores, to which a later release may add. */
  stored: <F extends Fields, const R extends keyof F & string = never>(
    properties: F,
    required: readonly R[] = [],
  ): Shape<ObjectOf<F, NoInfer<R>>> => ({ type: 'object', properties, required }),
  /** A map, or a string that stands for one. */
  orString: <S extends JsonObject>(map: S): Shape<TypeOf<S> | string> => ({ ...map, type: ['object', 'string'] }),
  /** One map or a list of them. Written without `anyOf`, whose errors name every branch. */
  oneOrList: <S extends JsonObject>(description: string, item: S): Shape<TypeOf<S> | readonly TypeOf<S>[]> => ({
    ...item,
    type: ['object', 'array'],
    description,
    items: item,
  }),
};
