import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { repository } from './tools.js';

export const bin = join(repository, 'dist/cli/main.js');

/** Node's work that pays off only in a long run. The tests start it so often that leaving this out saves minutes. */
export const quickStart = ['--no-opt', '--single-threaded'];

/** A script that runs the compiled command, to put on PATH. */
export const launcher = `#!/bin/sh\nexec '${process.execPath}' ${quickStart.join(' ')} '${bin}' "$@"\n`;

/** Runs the compiled command, or another copy's `main`, in `folder`, `through` a wrapper if given. Resolves however it exits. */
export function fanfold(folder, args, { env = {}, main = bin, through = [], flags = quickStart } = {}) {
  return new Promise((resolve) => {
    const options = { cwd: folder, env: { ...process.env, ...env }, maxBuffer: 1 << 28 };
    const [program, ...rest] = [...through, process.execPath, ...flags, main, ...args];
    execFile(program, rest, options, (error, stdout, stderr) => {
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr });
    });
  });
}
