import { hasGeneratedObjects } from '../../compile/place/object-selection.js';
import { statesOf } from '../../compile/render/engine/object-state.js';
import type { Trace } from '../../compile/render/render.js';
import { unique } from '../../core/collections.js';
import { isList, isObject, type Json, type JsonObject, mapChildren, objectAt } from '../../core/json.js';
import { isSecretValue } from '../../core/kube/object.js';
import type { Fleet, Workload } from '../../core/model/fleet.js';
import { HIDDEN, withoutSecrets } from '../secrets.js';

/** Shorter Secret values are not searched for, since they turn up in other text by chance. */
const SHORTEST_MATCHED_SECRET = 4;

/**
 * Hides values that may be secret in the explanation of one workload. An expression or a chart can put a parameter into
 * a Secret in any encoding. So if the workload may have a Secret, only values known to be public are shown.
 */
export class SecretRedactor {
  private readonly secretValues: readonly string[];
  private readonly publicValues: readonly string[];
  private readonly mayHoldSecrets: boolean;

  constructor(fleet: Fleet, workload: Workload, trace: Trace) {
    const states = trace.objects.flatMap(statesOf).map(({ object }) => object);
    const written = [
      ...workload.content.objects.map(({ object }) => object),
      ...[...fleet.traitDefinitions, ...fleet.workloadDefinitions].map(({ spec }) => spec),
    ];
    const secrets = secretsIn([...states, ...written]);
    this.mayHoldSecrets = secrets.length > 0 || hasGeneratedObjects(workload);
    this.secretValues = unique(secrets.flatMap(valuesOf));
    this.publicValues = unique(leavesOf(withoutSecrets(states)).map(textOf));
  }

  /** For a value that went into no Secret: hides only the Secrets within it, and copies of their values. */
  scrub(value: Json): Json {
    return mapLeaves(withoutSecrets(value), (leaf) => (this.repeatsSecret(leaf) ? HIDDEN : leaf));
  }

  /** For a value that may have gone into a Secret: keeps only what the other manifests show anyway. */
  keepPublic(value: Json): Json {
    return mapLeaves(value, (leaf) => (this.isPublic(leaf) ? leaf : HIDDEN));
  }

  /** The values that one parameter was given. Overridden values were never used, so the last one decides for all. */
  parameter(values: readonly Json[]): Json[] {
    const effective = leavesOf(values.at(-1) ?? []);
    const isHarmless = !this.mayHoldSecrets || (effective.length > 0 && effective.every((leaf) => this.isPublic(leaf)));
    return values.map((value) => (isHarmless ? this.scrub(value) : this.keepPublic(value)));
  }

  private isPublic(leaf: Json): boolean {
    const text = textOf(leaf);
    const isWithin = (other: string): boolean => (typeof leaf === 'string' ? other.includes(text) : other === text);
    return this.publicValues.some(isWithin) && !this.secretValues.some(isWithin) && !this.repeatsSecret(leaf);
  }

  private repeatsSecret(leaf: Json): boolean {
    const text = textOf(leaf);
    return this.secretValues.some((secret) => secret.length >= SHORTEST_MATCHED_SECRET && text.includes(secret));
  }
}

export function secretsIn(value: Json): JsonObject[] {
  if (isObject(value) && isSecretValue(value)) return [value];
  return childrenOf(value).flatMap(secretsIn);
}

/** The Secret's values, both as written and base64-decoded. */
function valuesOf(secret: JsonObject): string[] {
  const textsAt = (field: string): string[] => leavesOf(objectAt(secret, field) ?? []).map(textOf);
  const encoded = textsAt('data');
  return [...textsAt('stringData'), ...encoded, ...encoded.map((text) => Buffer.from(text, 'base64').toString())];
}

function textOf(leaf: Json): string {
  return typeof leaf === 'object' ? '' : String(leaf);
}

function childrenOf(value: Json): readonly Json[] {
  return isList(value) ? value : isObject(value) ? Object.values(value).map((each) => each ?? null) : [];
}

function leavesOf(value: Json): Json[] {
  return isList(value) || isObject(value) ? childrenOf(value).flatMap(leavesOf) : [value];
}

function mapLeaves(value: Json, change: (leaf: Json) => Json): Json {
  return isList(value) || isObject(value) ? mapChildren(value, (child) => mapLeaves(child, change)) : change(value);
}
