import type { SyncSettings } from '../../compile/sync/settings.js';
import { type Json, objectAt } from '../../core/json.js';
import type { Position } from '../../core/kube/yaml/source.js';
import { positionOf } from '../../core/origin.js';
import { columns } from '../formats/columns.js';
import { brief } from './parameters-and-traits.js';
import type { SecretRedactor } from './secret-redactor.js';
import { fileLine, type Section } from './section.js';

/** One place that sets `sync`. Each overrides those before it. */
export interface SyncExplanation extends Position {
  readonly policy?: string;
  readonly sync: Json;
}

export function syncLayersOf({ layers }: SyncSettings, redactor: SecretRedactor): SyncExplanation[] {
  return layers.map(({ sync, origin, policy }) => ({
    ...positionOf(origin),
    ...(policy && { policy }),
    sync: redactor.keepPublic(sync),
  }));
}

export function syncSection(layers: readonly SyncExplanation[]): Section {
  const rows = layers.flatMap((each) =>
    Object.entries(objectAt(each.sync) ?? {}).map(([key, value]) => [
      fileLine(each),
      each.policy === undefined ? '' : `policy ${each.policy}`,
      `${key}: ${brief(value ?? null)}`,
    ]),
  );
  return { heading: 'Sync settings, each over those before it', lines: columns(rows) };
}
