import type { JsonObject } from '../../json.js';
import { shape } from '../../shape.js';

export const API_VERSION = 'fanfold.dev/v1';

/** One of Fanfold's own kinds. Loading, `describe` and the editor schemas all work from this. */
export interface Kind {
  readonly kind: string;
  readonly description: string;
  readonly folder: 'templates' | 'clusters' | 'policies';
  readonly spec: JsonObject;
  /** A document that works in the fleet that `fanfold describe` assumes. */
  readonly example: string;
}

/** The JSON Schema of a whole document of this kind. */
export function documentShape({ kind, description, spec }: Kind): JsonObject {
  const metadata = shape.object(
    'Name and labels.',
    {
      name: shape.string('Unique among the documents of this kind.'),
      labels: shape.stringMap('What selectors match.'),
      annotations: shape.stringMap('Notes for people and other tools.'),
    },
    ['name'],
  );
  return shape.object(
    description,
    { apiVersion: shape.enum('The format.', [API_VERSION]), kind: shape.enum('The kind.', [kind]), metadata, spec },
    spec.required === undefined ? ['apiVersion', 'kind', 'metadata'] : ['apiVersion', 'kind', 'metadata', 'spec'],
  );
}
