import type { Diagnostics } from '../../core/diagnostics.js';
import { shape, type TypeOf } from '../../core/shape.js';
import type { Output } from '../output.js';
import { type StateFile, stateFile, stateKind } from './state.js';

// `.fanfold/teams/all.yaml` says how the fleet was divided at the last build. Only a fleet with Teams has it.

const NAME = 'all';
const team = shape.stored(
  { name: shape.string(''), file: shape.string('The file that holds the Team.'), paths: shape.strings('') },
  ['name', 'file', 'paths'],
);
const stored = shape.stored(
  {
    teams: shape.list('', team),
    soundPolicies: shape.strings("A hash of each of the platform's policies, from the last build that kept nothing."),
  },
  ['teams', 'soundPolicies'],
);
const TEAMS = stateKind('Teams', 'teams', stored, () => true);

export type TeamsState = TypeOf<typeof stored>;

export function readTeams(output: Output, diagnostics: Diagnostics): TeamsState {
  return output.state(TEAMS, diagnostics).get(NAME) ?? { teams: [], soundPolicies: [] };
}

export function teamsFile(state: TeamsState): StateFile {
  return stateFile(TEAMS, NAME, state);
}
