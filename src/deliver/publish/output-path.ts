import { posix } from 'node:path';
import { failure } from '../../core/diagnostics.js';
import type { Settings } from '../../core/model/settings.js';
import { at } from '../../core/origin.js';
import { pathInRepository } from '../sync/units.js';

const TOOLS = [
  ['argocd', 'Argo CD'],
  ['flux', 'Flux'],
] as const;

/** Checks where the settings say that the output is. A build cannot: it does not know the fleet's place in git. */
export function checkOutputPath(settings: Settings, actual: string): void {
  for (const [tool, name] of TOOLS.filter(([each]) => settings.output[each])) {
    const [written, right] = [pathInRepository(settings, tool, '.'), actual].map((path) => posix.join('.', path, '.'));
    if (written === right) continue;
    throw failure(
      `${name} would look for the output in "${written}", but the repository has it in "${right}"`,
      `Set output.${tool}.path to "${right}".`,
      at(settings.origin, 'output', tool, 'path'),
    );
  }
}
