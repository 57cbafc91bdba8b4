import { vi } from 'vitest';
import * as ledger from '../../../src/deliver/releases/ledger.js';
import * as rollback from '../../../src/deliver/releases/rollback.js';
import * as calendar from '../../../src/deliver/rollouts/calendar.js';
import * as gates from '../../../src/deliver/rollouts/gates.js';
import * as shares from '../../../src/deliver/rollouts/shares.js';
import * as verdicts from '../../../src/deliver/rollouts/verdicts.js';

/** Replaces one of Fanfold's functions until the mocks are restored. `faulty` gets the real one, then the arguments. */
const replacing = (owner, name, faulty) => () => {
  const real = owner[name];
  vi.spyOn(owner, name).mockImplementation(function (...given) {
    return faulty(real.bind(this), ...given);
  });
};

/** Faults that the model must notice: each with the rule that it breaks, and a seed that soon shows it, or else a later one. */
export const FAULTS = [
  {
    fault: 'gates ignore the soak',
    rule: 'a release passes the earlier waves first',
    seed: 3,
    plant: replacing(gates, 'blockerOn', (real, cluster, rollout, terms, inputs) =>
      real(cluster, rollout, { ...terms, soak: 0 }, inputs),
    ),
  },
  {
    fault: 'a newcomer gets the newest release',
    rule: 'a release passes the earlier waves first',
    seed: 2,
    plant: replacing(ledger, 'giveRelease', (real, rollout, clusters, release) =>
      real(rollout, clusters, rollout.releases[0].rejected ? release : rollout.releases[0]),
    ),
  },
  {
    fault: 'a rollback goes to the last complete release',
    rule: 'a rollback puts each cluster back on the last good release that it ran',
    seed: 5,
    plant: replacing(rollback, 'rollBack', (real, rollout, request) =>
      real(rollout, { ...request, to: request.to ?? ledger.lastComplete(rollout, request.faulty.number) }),
    ),
  },
  {
    fault: 'a wave opens for a rejected release',
    rule: 'a rejected release returns only by name',
    seed: 2,
    plant() {
      replacing(ledger, 'inFlight', (_real, { releases }) => releases.slice(0, 1))();
      replacing(ledger, 'mayEnter', (real, rollout, wave, { number }) =>
        real(rollout, { release: wave.release }, { number }),
      )();
    },
  },
  {
    fault: 'promote lets every Hold go',
    rule: 'no file under a Hold changes',
    seed: 2,
    plant: replacing(calendar, 'isInForce', () => false),
  },
  {
    fault: "an older release's shares are left as they are",
    rule: 'divided replicas reach their total',
    seed: 4,
    plant: replacing(shares, 'withShares', (real, bundles, inputs) =>
      real(bundles, { ...inputs, releases: inputs.releases.slice(-1) }),
    ),
  },
  {
    fault: 'promote records what a build then drops',
    rule: 'a build straight after a command changes nothing',
    seed: 2,
    plant: replacing(verdicts, 'recordVerdicts', (real, judge) => ({ ...real(judge), labels: { seen: 'yes' } })),
  },
  {
    fault: 'only the newest release moves, even with overlap',
    rule: 'the last wave keeps receiving releases',
    seed: 11,
    steps: 0,
    plant: replacing(ledger, 'inFlight', (real, rollout) => real({ ...rollout, overlap: false })),
  },
  {
    fault: 'the last wave never opens',
    rule: 'every cluster ends as the source asks',
    seed: 2,
    steps: 10,
    plant: replacing(
      ledger,
      'mayEnter',
      (real, rollout, wave, release) => wave.name !== 'rest' && real(rollout, wave, release),
    ),
  },
];
