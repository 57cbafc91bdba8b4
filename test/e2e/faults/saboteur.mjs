// Preloaded into the command under test. It counts the steps at which the disk changes or git starts, and strikes at one.
//   FAULT=count  prints the steps to descriptor 3
//   FAULT=kill   sends itself SIGKILL at step FAULT_AT; a write is left half done
//   FAULT=full   fails every write from step FAULT_AT on, as a full disk does
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import process from 'node:process';
import { getEnvironmentData, isMainThread, setEnvironmentData } from 'node:worker_threads';

const { FAULT: fault, FAULT_AT: at } = process.env;
const NEEDS_SPACE = ['mkdirSync', 'mkdtempSync', 'writeFileSync', 'appendFileSync', 'symlinkSync'];
const NAMES = [...NEEDS_SPACE, 'renameSync', 'unlinkSync', 'rmSync', 'rmdirSync', 'chmodSync', 'spawn'];
// All threads count together: first how many steps there were, and then the place of each in NAMES.
if (isMainThread) setEnvironmentData('steps', new Int32Array(new SharedArrayBuffer(2 ** 20)));
const steps = getEnvironmentData('steps');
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
  if (String(path).startsWith(`${process.env.TMPDIR}/fanfold-`) && NAMES[steps[steps[0]]] === name) return;
  const count = Atomics.add(steps, 0, 1) + 1;
  steps[count] = NAMES.indexOf(name);
  const strikes = fault === 'kill' || (fault === 'full' && NEEDS_SPACE.includes(name) && !isFolder(path));
  if (!strikes || count <= Number(at)) return;
  if (name === 'writeFileSync') original(path, content.slice(0, content.length >> 1));
  if (fault === 'kill') process.kill(process.pid, 'SIGKILL');
  throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC', syscall: 'write', path });
}

const isFolder = (path) => fs.statSync(path, { throwIfNoEntry: false })?.isDirectory();

for (const name of NAMES) watch(name === 'spawn' ? childProcess : fs, name);
syncBuiltinESMExports();

// For a hook or a filter that strikes from inside git.
process.env.FAULT_GROUP = String(process.pid);
const taken = () => [...steps.subarray(1, steps[0] + 1)].map((index) => NAMES[index]);
if (fault === 'count' && isMainThread) process.on('exit', () => fs.writeSync(3, JSON.stringify(taken())));
