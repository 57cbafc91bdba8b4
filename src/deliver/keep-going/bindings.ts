import { sortBy, splitBy, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { noFlags } from '../../core/model/flags.js';
import type { Output } from '../../output/output.js';
import { BINDING, type Binding, bindingFiles, type Destination, placedOn } from '../../output/state/bindings.js';
import { withKeptState } from '../../output/state/kept.js';
import type { StateFile } from '../../output/state/state.js';

/** The Bindings' files. What the previous ones say of the `kept` workloads stays, even if their policy is gone. */
export function withKeptBindings(
  bindings: readonly Binding[],
  previous: Output,
  kept: ReadonlySet<string>,
): { policies: string[]; files: StateFile[] } {
  // Placement has reported any damage.
  const earlier = kept.size > 0 ? previous.state(BINDING, new Diagnostics()) : undefined;
  const byPolicy = new Map(bindings.map((binding) => [binding.policy, binding]));
  const all = unique([...byPolicy.keys(), ...(earlier?.keys() ?? [])]).sort();
  const made = all.map((policy) => {
    const [before, now] = [earlier?.get(policy)?.spec, byPolicy.get(policy)];
    const involved = [...(before?.workloads ?? []), ...(now?.workloads ?? [])];
    if (!involved.some((name) => kept.has(name))) return bindingFiles(now ? [now] : []);
    if (involved.every((name) => kept.has(name))) return withKeptState(BINDING, [], previous, [policy]);
    const placed = joined(
      part(now, (name) => !kept.has(name)),
      part(before, (name) => kept.has(name)),
    );
    const turns = new Map([
      ...[...(now?.turns ?? [])].filter(([name]) => !kept.has(name)),
      ...Object.entries(before?.turns ?? {}).filter(([name]) => kept.has(name)),
    ]);
    return bindingFiles([{ ...(now ?? { policy, pick: before?.pick, flags: noFlags }), ...placed, turns }]);
  });
  return { policies: all.filter((_policy, index) => made[index]?.length), files: made.flat() };
}

type Placed = Pick<Binding, 'workloads' | 'destinations'>;

/** What a Binding says of some of its workloads. */
function part(binding: Placed | undefined, isMeant: (workload: string) => boolean): Placed {
  const workloads = binding?.workloads.filter(isMeant) ?? [];
  const destinations = binding?.destinations.filter((each) => placedOn(each, workloads).length > 0) ?? [];
  return { workloads, destinations };
}

function joined(...parts: readonly Placed[]): Placed {
  const workloads = parts.flatMap((each) => each.workloads).sort();
  const entries = parts.flatMap((each) =>
    each.destinations.map((to) => ({ to, placed: placedOn(to, each.workloads) })),
  );
  const destinations = splitBy(entries, ({ to }) => to.name).map((alike): Destination => {
    const without = workloads.filter((name) => !alike.some(({ placed }) => placed.includes(name)));
    const { without: _own, ...destination } = alike[0].to;
    return { ...destination, ...(without.length > 0 && { without }) };
  });
  return { workloads, destinations: sortBy(destinations, ({ name }) => name) };
}
