#!/usr/bin/env node
import { CommanderError } from 'commander';
import { exitCodes } from './outcome.js';
import { createProgram } from './program.js';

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
