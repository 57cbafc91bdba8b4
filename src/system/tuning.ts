import { setFlagsFromString } from 'node:v8';

/**
 * Sets V8 up for a process that ends in seconds. It acts on the whole process, so only the command line calls it, and as
 * late as it can: afterwards, Node.js must compile each of its own modules that it loads.
 */
export function tuneEngine(): void {
  // With inlining, compiling takes two fifths of a large build's processor time, which the faster code never earns back.
  setFlagsFromString('--no-turbo-inlining');
  // The young generation would otherwise grow in many steps, and copy what survives at each.
  setFlagsFromString('--semi-space-growth-factor=16');
}
