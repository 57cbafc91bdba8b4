import type { Shape } from '../../../../core/shape.js';

/** A value for a field that Kubernetes wants as a string. Expressions and parameters often give a whole number. */
export type Text = string | number | bigint;

const LARGEST = 9e18;

/**
 * Only what YAML reads without loss. Unquoted, 1.10 becomes 1.1, NO becomes false and a number beyond 64 bits is
 * rounded, so fractions, booleans and such numbers are refused.
 */
export function textShape(description: string): Shape<Text> {
  return { type: ['string', 'integer'], description, minimum: -LARGEST, maximum: LARGEST };
}
