import { afterEach, describe, expect, it, vi } from 'vitest';
import { askGit, git, scrub } from '../../../../src/system/programs/git.js';
import { makeFolder } from '../../../support/folders.js';
import { makeRepository } from '../../../support/git.js';

afterEach(() => vi.unstubAllEnvs());

describe('scrub', () => {
  it.each([
    ['a password', "'https://bot:s3cret@example.com/a.git/'", "'https://***@example.com/a.git/'"],
    ['a token as the user', 'To https://s3cret@example.com/a', 'To https://***@example.com/a'],
    ['a password with @ and /', 'https://bot:s3/c@ret@example.com/a', 'https://***@example.com/a'],
    ['a token in the query', "'https://example.com/a?token=s3cret': 403", "'https://example.com/a?***': 403"],
    ['nothing', 'https://example.com/a or git@example.com:a', 'https://example.com/a or git@example.com:a'],
  ])('hides %s', (_, text, shown) => expect(scrub(text)).toBe(shown));
});

describe('git', () => {
  it('takes a silent failure for a failure', async () => {
    expect(await askGit(makeRepository(), ['config', 'no.such'])).toBeUndefined();
  });

  it("passes on CI's settings", async () => {
    vi.stubEnv('GIT_CONFIG_PARAMETERS', "'http.extraheader=from-ci'");
    vi.stubEnv('GIT_SSH_COMMAND', 'ssh -i key');
    expect(await git(makeRepository(), ['config', 'http.extraheader'])).toBe('from-ci');
  });

  it('says when git is not installed', async () => {
    vi.stubEnv('PATH', makeFolder());
    await expect(git(makeFolder(), ['status'])).rejects.toThrow('git could not be started');
  });
});
