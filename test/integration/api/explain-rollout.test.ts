import { describe, expect, it } from 'vitest';
import { explain } from '../../../src/api/explain.js';
import { explanationText } from '../../../src/views/explain/text.js';
import { minute } from '../../support/dumps.js';
import { placement, yaml } from '../../support/fleets.js';
import { drive, release } from '../../support/rollouts.js';

const told = async ({ root }, cluster = undefined) =>
  explanationText(await explain({ root, workload: 'shop', cluster, now: minute(10) }), false);
const on = (name) => ({
  'policies/everywhere.yaml': yaml(
    placement('one', { clusters: { names: [name] }, pick: { count: 1, handover: true } }),
  ),
});

describe('explain, of a rollout', () => {
  it('lists the waves at rest, and what holds an update up', async () => {
    const fleet = await drive();
    expect(await told(fleet)).toMatch(/canary +1 cluster +eu-1\n.*\n {2}No update waits/);
    await fleet.build(release('2'));
    await fleet.collect(0);
    expect(await told(fleet, 'us-1')).toMatch(
      /us-1 is in wave prod.*waits for revision.*\n +dev +1 of 1 +checking: soaking, 20m left/,
    );
  });

  it('says why a cluster that is no longer placed still has the files', async () => {
    const fleet = await drive(on('eu-1'));
    expect(await told(fleet)).not.toContain('Handover');
    await fleet.build(on('us-1'));
    expect(await told(fleet, 'eu-1')).toMatch(/not placed on eu-1[^]*eu-1 is departing[^]*us-1: never reported/);
  });
});
