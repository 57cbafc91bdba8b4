import { describe, expect, it } from 'vitest';
import { fanfold } from '../../support/cli.js';
import { NOW, reported } from '../../support/reported.js';

describe('fanfold status', () => {
  it('exits with 4 only under --check, and only when the fleet is unwell', async () => {
    const root = await reported();
    const run = (time, ...flags) => fanfold(root, ['status', '--now', time, ...flags]);
    const later = '2026-02-01T00:00:00Z';
    const runs = [
      await run(NOW, '--check'),
      await run(later),
      await run(later, '--check', '--json'),
      await run('noon'),
    ];
    expect(runs.map(({ code }) => code)).toEqual([0, 0, 4, 2]);
    const { well, workloads } = JSON.parse(runs[2].stdout);
    expect(well).toBe(false);
    expect(workloads[0].clusters[0]).toMatchObject({
      cluster: 'dev-1',
      sync: 'Unknown',
      health: 'Unknown',
      doubt: 'stale',
    });
  });
});
