// A template is rendered twice: with a cluster's values, and with a placeholder for each. Where filling in the second
// gives the first, the placeholders can become expressions. So no template has to be translated.
import {
  canonicalJson,
  equal,
  getIn,
  isList,
  isObject,
  type Json,
  mapChildren,
  mapStrings,
  type Path,
} from '../../../core/json.js';
import { literal, opener } from '../../../core/model/expressions/scan.js';
import type { OldCluster } from '../model.js';

interface Fact {
  /** From the `cluster` of an expression. */
  readonly path: Path;
  /** Stands in where the cluster has no such value. */
  readonly or?: string;
  readonly type?: 'int' | 'bool';
}

/** Only letters and digits, so that YAML and most functions leave it as it is. */
const PLACEHOLDER = /zq(7b[0-9a-f]+7d)qz/g;

export function placeholder(fact: Fact): string {
  return `zq${Buffer.from(JSON.stringify(fact)).toString('hex')}qz`;
}

export const CLUSTER_NAME = placeholder({ path: ['name'] });

export function placeholdersIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([found]) => found);
}

export function replacePlaceholders(text: string, replace: (found: string, fact: Fact) => string): string {
  return text.replace(PLACEHOLDER, (found, hex: string) => {
    try {
      return replace(found, JSON.parse(Buffer.from(hex, 'hex').toString()) as Fact);
    } catch {
      // A function has cut or changed it.
      return found;
    }
  });
}

/** Puts a cluster's values in the place of the placeholders. */
export function fill<T extends Json>(value: T, { name, labels, spec }: OldCluster): T {
  const facts = { name, labels, properties: spec.properties };
  return mapStrings(value, (text) =>
    replacePlaceholders(text, (found, { path, or }) => {
      const known = getIn(facts, path);
      return typeof known === 'string' ? known : (or ?? found);
    }),
  );
}

/** `real`, with each text replaced by the one in `general`, if that gives the same on this cluster. */
export function generalise<T extends Json>(real: T, general: Json | undefined, cluster: OldCluster): T {
  if (isObject(real) || isList(real))
    return mapChildren(real, (child, step) => generalise(child, getIn(general, [step]), cluster)) as T;
  if (typeof general !== 'string') return real;
  const filled = fill(general, cluster);
  if (equal(real, filled)) return general as T;
  // In YAML, a value that has no quotes may turn out to be a number or a boolean.
  const type = typeof real === 'boolean' ? 'bool' : Number.isInteger(real) ? 'int' : undefined;
  if (type === undefined || canonicalJson(real) !== filled || placeholdersIn(general)[0] !== general) return real;
  return replacePlaceholders(general, (_found, fact) => placeholder({ ...fact, type })) as T;
}

/** Turns the placeholders into expressions, and escapes the rest. */
export function express<T extends Json>(value: T): T {
  return mapStrings(literal(value), (text) =>
    replacePlaceholders(text, (_found, { path, or, type }) => {
      const steps = path.map((step, index) => {
        const mark = or !== undefined && index > 0 ? '?' : '';
        return /^[A-Za-z_]\w*$/.test(`${step}`) && step !== 'in' ? `.${mark}${step}` : `[${mark}'${step}']`;
      });
      const read = `cluster${steps.join('')}${or === undefined ? '' : `.orValue('${or.replace(/['\\]/g, '\\$&')}')`}`;
      return `${opener} ${type ? `${type}(${read})` : read} }}`;
    }),
  );
}
