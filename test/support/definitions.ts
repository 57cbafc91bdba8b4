import { describe } from '../../src/api/describe.js';
import { ours, yaml } from './fleets.js';

const exampleOf = (name) => describe().kinds.find((kind) => kind.name === name).example;
const alarm = ours('TraitDefinition', 'alarm', {
  schema: {
    required: ['level', 'after', 'teams'],
    properties: {
      level: { enum: ['page', 'mail'] },
      after: { type: 'integer', minimum: 5 },
      teams: { type: 'array', items: { type: 'string' } },
    },
  },
  traits: [{ type: 'annotations', properties: { set: { alarm: '${{ properties.level }}' } } }],
});

/** The example TraitDefinition and WorkloadDefinition, and a trait without an example. */
export const definitions = {
  'policies/definitions.yaml': [exampleOf('TraitDefinition'), exampleOf('WorkloadDefinition'), yaml(alarm)].join(
    '---\n',
  ),
};
