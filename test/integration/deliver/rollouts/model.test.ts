import { afterEach, describe, expect, it, vi } from 'vitest';
import { FAULTS } from '../../../support/model/faults.js';
import { explore } from '../../../support/model/steps.js';

// Random histories of a fleet, judged by the rules in test/support/model/rules.ts. To try more of them, give a range:
// FANFOLD_SEEDS=1-200 npx vitest run test/integration/deliver/rollouts/model.test.ts

const STEPS = 80;
const range = (first, last = first) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
const MORE = process.env.FANFOLD_SEEDS?.split('-').map(Number);

describe('rollouts keep every rule', () => {
  it('in histories where every kind of thing happens', { timeout: 600_000 }, async () => {
    const happened = new Set();
    for (const seed of [1, 2, 4, 9, 15, 24]) for (const kind of await explore(seed, STEPS)) happened.add(kind);
    expect([...happened].sort()).toEqual([
      'by name',
      'evacuation',
      'held',
      'install',
      'rejected, by name',
      'replaced while failing',
      'revert',
      'rollback by promote',
      'rollback by rollback',
      'update by build',
      'update by promote',
    ]);
  });

  if (MORE) it.each(range(...MORE))('from seed %i', async (seed) => void (await explore(seed, STEPS)));
});

describe('the model', () => {
  afterEach(() => vi.restoreAllMocks());

  it.each(FAULTS)('notices that $fault', { timeout: 600_000 }, async ({ plant, rule, seed, steps = STEPS }) => {
    plant();
    // A change to Fanfold can change a seed's history, so the next seeds are tried if the first shows nothing.
    const search = async () => {
      for (const each of range(seed, seed + 11)) await explore(each, steps);
    };
    await expect(search()).rejects.toMatchObject({ rule });
  });
});
