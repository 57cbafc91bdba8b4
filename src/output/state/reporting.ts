import { mapValues } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { type Shape, shape, type TypeOf } from '../../core/shape.js';
import type { Output } from '../output.js';
import { type StateFile, stateFile, stateKind } from './state.js';

// `.fanfold/reporting/<workload>.yaml` tells `collect` which objects' status the policies ask for.

const allOrSome: Shape<'all' | readonly string[]> = { anyOf: [{ const: 'all' }, shape.strings('')] };
const interest = shape.stored(
  {
    renderedAs: shape.map("The object's keys in the output, each with the workload's clusters that use it.", allOrSome),
    singleton: shape.boolean('Its status is to be copied into the source.'),
    file: shape.string("The plain file that holds its source document, from the fleet's root."),
    summary: shape.boolean('One status is wanted for all its clusters.'),
    collectors: shape.strings('The StatusCollectors to run on it.'),
  },
  ['renderedAs'],
);
export const REPORTING = stateKind(
  'Reporting',
  'reporting',
  shape.stored({ objects: shape.map('', interest) }, ['objects']),
);

/** What the policies want reported of one object. */
export type Interest = TypeOf<typeof interest>;

/** One workload's, by the key that each object has in its source. */
export type Interests = Readonly<Record<string, Interest>>;

/** By workload. */
export function readInterests(output: Output, diagnostics: Diagnostics): Map<string, Interests> {
  return mapValues(output.state(REPORTING, diagnostics), ({ objects }) => objects);
}

export function reportingFile(workload: string, objects: Interests): StateFile {
  return stateFile(REPORTING, workload, { metadata: { name: workload }, objects });
}
