import { describe, expect, it } from 'vitest';
import { fanfold } from '../../support/cli.js';
import { makeFolder } from '../../support/folders.js';

describe('the flags of collect', () => {
  it.each([
    [['--now', '2026-02-30T00:00:00Z']],
    [['--now', '2026-01-01T00:00:00']],
    [['--now', '9999-12-31T23:00:00-10:00']],
    [['--now', '2026-01-01T00:00:00Z', '--watch']],
    [['--interval', '5m']],
    [['--timeout', 'soon']],
    [['--parallel', '0']],
  ])('%j is wrong usage', async (flags) => {
    expect((await fanfold(makeFolder(), ['collect', ...flags])).code).toBe(2);
  });
});
