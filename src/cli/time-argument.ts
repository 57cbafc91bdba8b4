import { InvalidArgumentError } from 'commander';
import { parseTime } from '../core/time.js';

/** Reads the value of `--now`. */
export function timeArgument(text: string): Date {
  const milliseconds = parseTime(text);
  if (milliseconds !== undefined) return new Date(milliseconds);
  throw new InvalidArgumentError('Write a time with its zone, such as 2026-01-01T00:00:00Z.');
}
