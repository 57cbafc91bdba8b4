// Preloaded into a measured process, whose peak memory it prints to descriptor 3. With --import in place of --require,
// every thread would start a quarter of a second later.
const { existsSync, readFileSync, writeSync } = require('node:fs');
const process = require('node:process');
const { isMainThread } = require('node:worker_threads');

// On Linux maxRSS starts at the parent's size, so the kernel's own mark for the process is read where there is one.
const marked = () => existsSync('/proc/self/status') && readFileSync('/proc/self/status', 'utf8').match(/VmHWM:\D*(\d+)/)?.[1];
if (isMainThread) process.on('exit', () => writeSync(3, String(marked() || process.resourceUsage().maxRSS)));
