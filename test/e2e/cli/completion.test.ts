import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, it } from 'vitest';
import { complete } from '../../../src/cli/complete.js';
import { createProgram } from '../../../src/cli/program.js';
import { fanfold, launcher } from '../../support/cli.js';
import { smallFleet } from '../../support/fleets.js';
import { makeFolder } from '../../support/folders.js';
import { describeWith } from '../../support/tools.js';

const root = makeFolder(smallFleet({ 'policies/broken.yaml': 'kind: [' }));

it.each([
  ['b', ['build', 'bootstrap']],
  ['bootstrap ', ['argocd', 'flux', 'collector']],
  ['build --d', ['--dry-run', '--directory']],
  ['diff --format ', ['text', 'markdown', 'html']],
  ['diff --format = h', ['html']],
  ['diff --cluster e', ['eu-1']],
  ['explain ', ['shop']],
  ['explain --object Deployment/web shop u', ['us-1']],
  ['explain shop eu-1 ', []],
  ['publish --push --rebalance ', ['everywhere']],
  ['inventory import ', []],
  ['-C /no/such/folder explain ', []],
])('completes "fanfold %s"', async (line, expected) => {
  expect(await complete(createProgram(), ['-C', root, ...line.split(' ')])).toEqual(expected);
});

it('refuses a shell that it does not know', async () => {
  expect(await fanfold(root, ['completion', 'csh'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('bash, zsh, fish'),
  });
});

const LINE = 'fanfold explain shop u';

/** Each script loads the completion as the manual says, and prints what Tab makes of `LINE`. */
const shells = {
  bash: `eval "$(fanfold completion bash)"
    COMP_WORDS=(${LINE}) COMP_CWORD=3
    $(complete -p fanfold | sed 's/.*-F //'); echo "\${COMPREPLY[@]}"`,
  zsh: `zmodload zsh/zpty; zpty shell zsh -f
    zpty -w shell 'autoload compinit; compinit -u -D; eval "$(fanfold completion zsh)"; echo re""ady'
    zpty -r shell screen '*ready*'
    zpty -w shell $'${LINE}\\t\\C-aecho \\C-e; exit'
    zpty -r shell`,
  fish: `fanfold completion fish | source; complete --do-complete '${LINE}'`,
};

for (const [shell, script] of Object.entries(shells)) {
  describeWith([shell], shell, () => {
    it('completes the name of a cluster', () => {
      const home = makeFolder({ fanfold: launcher });
      chmodSync(join(home, 'fanfold'), 0o755);
      const env = { HOME: home, TERM: 'xterm', PATH: `${home}${delimiter}${process.env.PATH}` };
      const options = { cwd: root, env, encoding: 'utf8', timeout: 60_000 };
      expect(execFileSync(shell, ['-c', script], options)).toContain('us-1');
    });
  });
}
