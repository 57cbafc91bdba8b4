import { unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { own } from '../../core/json.js';
import type { Output } from '../../output/output.js';
import { byAge, conditionOf, exportersOf, readServices, type ServiceState } from '../../output/state/services.js';
import { describeService } from './decide.js';

export interface ServiceNotice {
  readonly message: string;
  /** The clusters that export the service, before or after. */
  readonly clusters: readonly string[];
}

/** Changes to the services that a reviewer would not see in any object. */
export function serviceNotices(before: Output, after: Output): ServiceNotice[] {
  // Damage is ignored: the plan has checked the current output, and an old commit only has less to compare.
  const [old, next] = [readServices(before, new Diagnostics()), readServices(after, new Diagnostics())];
  return unique([...old.keys(), ...next.keys()])
    .sort()
    .flatMap((path) => {
      const [was, is] = [old.get(path), next.get(path)];
      const states = [was, is].filter((state) => state !== undefined);
      const clusters = unique(states.flatMap(exportersOf)).sort();
      const [name] = states.map(({ service }) => describeService(service));
      const changes = [conflictChange(was, is), winnerChange(was, is), typeChange(was, is)];
      return changes.flatMap((change) => (change === undefined ? [] : { message: `${name}: ${change}`, clusters }));
    });
}

type MaybeState = ServiceState | undefined;

function conflictChange(was: MaybeState, is: MaybeState): string | undefined {
  const [old, next] = [conditionOf(was, 'Conflict'), conditionOf(is, 'Conflict')];
  if (next === undefined) return old && `the conflict ends (${old.reason})`;
  if (old === undefined) return `a conflict begins (${next.reason}): ${next.message}`;
  if (old.message === next.message) return undefined;
  const reasons = old.reason === next.reason ? next.reason : `from ${old.reason} to ${next.reason}`;
  return `the conflict changes (${reasons}): ${next.message}`;
}

function winnerChange(was: MaybeState, is: MaybeState): string | undefined {
  if (!was || !is) return undefined;
  const [[old], [next]] = [byAge(was), byAge(is)];
  if (old === undefined || next === undefined || old === next) return undefined;
  const cause = own(is.invalid, old) ? 'is no longer valid' : own(is.arrivals, old) ? 'came back later' : 'leaves';
  return `the winner changes from ${old} to ${next}, as the export in ${old} ${cause}`;
}

/** A held type is reported in every diff until it is approved. */
function typeChange(was: MaybeState, is: MaybeState): string | undefined {
  const held = conditionOf(is, 'Held');
  if (held) return held.message;
  const [old, next] = [was?.import?.type, is?.import?.type];
  if (old && next && old !== next)
    return `the type changes from ${old} to ${next}, which breaks clients that rely on it`;
  return conditionOf(was, 'Held') && 'the change of type that was held is no longer wanted';
}
