#!/usr/bin/env node
import { startAhead } from '../api/threaded.js';

startAhead(process.argv.slice(2));
const [{ CommanderError }, { exitCodes }, { createProgram }] = await Promise.all([
  import('commander'),
  import('./outcome.js'),
  import('./program.js'),
]);

// It is no error when a reader, such as `head`, closes the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? exitCodes.done : exitCodes.usage;
}
