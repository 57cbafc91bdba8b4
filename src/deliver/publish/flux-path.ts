import { posix } from 'node:path';
import { failure } from '../../core/diagnostics.js';
import type { Settings } from '../../core/model/settings.js';
import { at } from '../../core/origin.js';
import { fluxPath } from '../plan/flux.js';

/** Checks `output.flux.path`. A build cannot, because it does not know where the fleet lies in its repository. */
export function checkFluxPath(settings: Settings, actual: string): void {
  if (settings.output.flux === undefined) return;
  const [written, right] = [fluxPath(settings, '.'), actual].map((path) => posix.join('.', path, '.'));
  if (written === right) return;
  throw failure(
    `Flux would look for the output in "${written}", but the repository has it in "${right}"`,
    `Set output.flux.path to "${right}".`,
    at(settings.origin, 'output', 'flux', 'path'),
  );
}
