import { groupBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { conditionOf, type ServiceState } from '../../output/state/services.js';
import { describeService, type Service, type ValidExport } from './decide.js';
import { carriesTraffic, derivedName, importedOf } from './objects.js';

/** Warns at every export, including the winner, because any of them may be the one to change. */
export function warnOfConflict({ state, valid, merged }: Service, diagnostics: Diagnostics): void {
  const conflict = conditionOf(state, 'Conflict');
  if (!conflict || !merged) return;
  warnAt(
    valid,
    `the exports of ${describeService(state.service)} conflict (${conflict.reason}): ${conflict.message}`,
    `The oldest export, in ${merged.winner}, wins; newer ones only add ports that fit. Make the exports agree.`,
    diagnostics,
  );
}

/** Warns where the imports that Fanfold writes differ from what the exports ask for. */
export function warnOfImport(service: Service, previous: ServiceState | undefined, diagnostics: Diagnostics): void {
  const { state, valid, held } = service;
  const name = describeService(state.service);
  if (held) {
    warnAt(
      valid.slice(0, 1),
      `the import of ${name} is held: ${conditionOf(state, 'Held')?.message}`,
      `When its clients are ready, run again with --approve ${held.approval}, or add "${held.approval}" to approvals in fanfold.yaml. "all" does not approve it.`,
      diagnostics,
    );
  }
  const imported = importedOf(service);
  if (!imported || !carriesTraffic(imported)) return;
  const derived = `Service ${state.service.namespace}/${derivedName(state.service.name)}`;
  warnAt(
    valid.filter(({ offer }) => offer.addresses === undefined),
    `this export of ${name} gives no addresses, so ${derived} sends it no traffic`,
    'Give its addresses, or an empty list if that is meant.',
    diagnostics,
  );
  if (previous?.import && previous.import.type !== imported.type) {
    warnAt(
      valid.slice(0, 1),
      `${name} becomes ${imported.type}, and Kubernetes cannot change the clusterIP of ${derived} in place`,
      'Once this output is published, delete that Service in each importing cluster; the next sync creates it anew.',
      diagnostics,
    );
  }
}

/** Looks up each origin's line once: that is slow, and a thousand exports may share an origin. */
function warnAt(exports: readonly ValidExport[], message: string, remedy: string, diagnostics: Diagnostics): void {
  for (const [origin, alike] of groupBy(exports, (each) => each.origin)) {
    const warning = new Diagnostics();
    warning.warning(origin, message, remedy);
    for (const { cluster } of alike) diagnostics.include(warning, cluster);
  }
}
