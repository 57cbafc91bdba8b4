import { groupBy } from '../../../collections.js';
import { suggest } from '../../../words.js';
import { functionNames } from '../../expressions/engine.js';
import type { ExpressionProblem } from '../../expressions/problem.js';
import { callStandard, isStandard } from '../standard.js';
import { fail, Typed, typeOf } from '../values.js';
import { amounts } from './amounts.js';
import { basics, type Library } from './basics.js';
import { formats } from './formats.js';
import { network } from './network.js';
import { text } from './text.js';
import { times } from './times.js';

const LIBRARIES: readonly Library[] = [basics, text, times, amounts, network, formats];

const OVERLOADS = groupBy(
  LIBRARIES.flatMap((library) => Object.entries(library)).map(([signature, apply]) => {
    const [name = '', ...types] = signature.split(/[(), ]+/).filter(Boolean);
    return { name, types, apply: apply as (...args: readonly unknown[]) => unknown };
  }),
  ({ name }) => name,
);

/** Undefined if neither Kubernetes' libraries nor the CEL library have a function or operator of this name. */
export function functionNamed(name: string, isMethod: boolean): ((args: readonly unknown[]) => unknown) | undefined {
  const overloads = OVERLOADS.get(name) ?? [];
  const isOperator = !/^\w/.test(name);
  if (overloads.length === 0 && !isOperator && !isStandard(name)) return undefined;
  return (args) => {
    for (const { types, apply } of overloads) {
      if (types.length === args.length && types.every((type, index) => type === 'dyn' || type === typeOf(args[index])))
        return apply(...args);
    }
    if (isOperator || isStandard(name)) return callStandard(name, isMethod, args);
    return fail(`cannot apply ${name}() to ${args.map(typeOf).join(' and ')}`);
  };
}

export function unknownFunction(name: string): ExpressionProblem {
  const names = [...OVERLOADS.keys(), ...functionNames()];
  return {
    problem: `the expression calls the unknown function ${name}()`,
    remedy: suggest(name, names, 'The functions are listed in docs/reference/admission.md.'),
  };
}

const TYPES = new Map([
  ...'int uint double bool string bytes list map null_type optional_type type'
    .split(' ')
    .map((name) => [name, name] as const),
  ['google.protobuf.Timestamp', 'timestamp'],
  ['google.protobuf.Duration', 'duration'],
  ['net.IP', 'IP'],
  ['net.CIDR', 'CIDR'],
]);

/** What `type(x)` is compared with. */
export function typeNamed(written: string): Typed | undefined {
  const name = TYPES.get(written);
  return name === undefined ? undefined : new Typed('type', name, name);
}
