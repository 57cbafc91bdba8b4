import { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { WaveSpec } from '../../core/model/kinds/rollout-policy.js';
import { type Check, compileCheck } from '../../core/model/wave-checks.js';
import { at, type Origin } from '../../core/origin.js';
import type { Rollout } from '../../output/state/rollouts.js';

/**
 * Reports what is wrong with the policies' checks. The function that it returns tries them on the clusters of a
 * rollout's waves, which are known only later.
 */
export function validateChecks(fleet: Fleet, diagnostics: Diagnostics): (rollout: Rollout) => void {
  const byWave = new Map(
    fleet.rolloutPolicies.flatMap(({ name, spec, origin }) =>
      spec.waves.map((wave, index) => {
        const checks = compileChecks(wave, at(origin, 'spec', 'waves', index, 'checks'), diagnostics);
        return [`${name}/${wave.name}`, checks] as const;
      }),
    ),
  );
  const inventory = new Map(fleet.clusters.map(({ name, facts }) => [name, facts]));
  return ({ workload: name, labels = {}, policy, waves }) => {
    const workload = { name, labels };
    for (const wave of waves) {
      const checks = byWave.get(`${policy}/${wave.name}`) ?? [];
      for (const member of checks.length > 0 ? wave.clusters : []) {
        const [cluster, problems] = [inventory.get(member), new Diagnostics()];
        if (cluster) for (const check of checks) check.questionFor({ cluster, workload }, problems);
        diagnostics.include(problems, member, name);
      }
    }
  };
}

function compileChecks({ name: wave, checks = [] }: WaveSpec, origin: Origin, diagnostics: Diagnostics): Check[] {
  return checks.flatMap((check, index) => {
    const { name } = check;
    const place = at(origin, index, 'name');
    if (name.trim() === '' || /\p{Cc}/u.test(name))
      diagnostics.error(place, `${JSON.stringify(name)} cannot name a check`, 'Use a word or two, such as errors.');
    else if (checks.findIndex((each) => each.name === name) < index)
      diagnostics.error(place, `wave ${wave} has two checks named ${name}`, 'Give each check a name of its own.');
    return compileCheck(check, at(origin, index), diagnostics) ?? [];
  });
}
