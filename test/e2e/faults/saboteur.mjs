// Preloaded into the command under test. It counts the steps at which the disk changes or git starts, and strikes at one.
//   FAULT=count  prints the steps to descriptor 3
//   FAULT=kill   sends itself SIGKILL at step FAULT_AT; a write is left half done
//   FAULT=full   fails every write from step FAULT_AT on, as a full disk does
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import process from 'node:process';

const { FAULT: fault, FAULT_AT: at } = process.env;
const NEEDS_SPACE = ['mkdirSync', 'mkdtempSync', 'writeFileSync', 'symlinkSync'];
const steps = [];
let depth = 0;

function watch(module, name) {
  const original = module[name];
  module[name] = (...args) => {
    // Node's own functions call each other.
    if (depth === 0) step(name, args, original);
    depth++;
    try {
      return original(...args);
    } finally {
      depth--;
    }
  };
}

function step(name, [path, content], original) {
  // Scratch copies of the source are many, and a fault in one is like a fault in the next.
  if (String(path).startsWith(`${process.env.TMPDIR}/fanfold-`) && steps.at(-1) === name) return;
  steps.push(name);
  const strikes = fault === 'kill' || (fault === 'full' && NEEDS_SPACE.includes(name) && !isFolder(path));
  if (!strikes || steps.length <= Number(at)) return;
  if (name === 'writeFileSync') original(path, content.slice(0, content.length >> 1));
  if (fault === 'kill') process.kill(process.pid, 'SIGKILL');
  throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC', syscall: 'write', path });
}

const isFolder = (path) => fs.statSync(path, { throwIfNoEntry: false })?.isDirectory();

for (const name of [...NEEDS_SPACE, 'renameSync', 'unlinkSync', 'rmSync', 'rmdirSync', 'chmodSync']) watch(fs, name);
watch(childProcess, 'spawn');
syncBuiltinESMExports();

// For a hook or a filter that strikes from inside git.
process.env.FAULT_GROUP = String(process.pid);
if (fault === 'count') process.on('exit', () => fs.writeSync(3, JSON.stringify(steps)));
