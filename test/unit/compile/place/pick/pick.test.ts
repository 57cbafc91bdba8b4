import { describe, expect, it } from 'vitest';
import { cluster, placement, workload } from '../../../../support/fleets.js';
import { clouds, placed, respec, without } from '../../../../support/placement.js';

const picking = (pick, name = 'p') => placement(name, { pick });
const spread = [{ label: 'cloud' }];
const cloudsOf = (result) => result.on().map((name) => name.split('-')[0]);
const prefer = (names, weight = 10) => ({ clusters: { names }, weight });

describe('a fresh pick', () => {
  it('draws the same lots in every release', () => {
    expect(placed([...clouds({ aws: 20 }), picking({ count: 3 })]).on()).toMatchInlineSnapshot(`
      [
        "aws-10",
        "aws-18",
        "aws-3",
      ]
    `);
  });

  it('sends different policies to different clusters, evenly', () => {
    const policies = Array.from({ length: 400 }, (_, index) => picking({ count: 1 }, `p${index}`));
    const { placement: result } = placed([...clouds({ aws: 8 }), ...policies]);
    const loads = [...result.assignments.get('shop').values()].map(({ selections }) => selections.length);
    expect(loads).toHaveLength(8);
    expect(Math.max(...loads) / Math.min(...loads)).toBeLessThan(2);
  });

  it.each([
    ['spreads before it prefers', { count: 2, spread, prefer: [prefer(['aws-*'])] }, ['aws', 'gcp']],
    [
      'prefers as far as the skew allows',
      { count: 2, spread: [{ label: 'cloud', maxSkew: 2 }], prefer: [prefer(['aws-*'])] },
      ['aws', 'aws'],
    ],
    [
      'adds weights up',
      { count: 1, prefer: [prefer(['aws-*'], 3), prefer(['gcp-*'], 2), prefer(['gcp-1'], 2)] },
      ['gcp'],
    ],
    ['avoids a negative weight', { count: 3, prefer: [prefer(['gcp-*'], -1)] }, ['aws', 'aws', 'aws']],
    ['takes one per value', { onePer: 'cloud' }, ['aws', 'gcp']],
    [
      'puts initial above any preference',
      { count: 1, initial: { names: ['gcp-2'] }, prefer: [prefer(['aws-*'])] },
      ['gcp'],
    ],
  ])('%s', (_name, pick, expected) => {
    const result = placed([...clouds({ aws: 3, gcp: 3 }), picking(pick)]);
    expect([cloudsOf(result), result.errors, result.warnings]).toEqual([expected, [], []]);
  });

  it('finds the one spread over two labels, though the favourite is not in it', () => {
    const at = (name, cloud, region) => cluster(name, { cloud, region });
    const pick = { count: 2, spread: [...spread, { label: 'region' }], prefer: [prefer(['a'])] };
    expect(placed([at('a', 'aws', 'eu'), at('b', 'aws', 'us'), at('c', 'gcp', 'eu'), picking(pick)]).on()).toEqual([
      'b',
      'c',
    ]);
  });

  it('takes only clusters that suit all of its workloads', () => {
    const gpu = { capabilities: ['gpu'] };
    const result = placed([
      ...clouds({ aws: 9 }, { 'aws-4': gpu }),
      workload('shop'),
      workload('ml', { requires: gpu }),
      picking({ count: 1 }),
    ]);
    expect([result.on('shop'), result.on('ml')]).toEqual([['aws-4'], ['aws-4']]);
  });

  it('says when the spread overrules initial', () => {
    const result = placed([
      ...clouds({ aws: 2, gcp: 1 }),
      picking({ count: 2, spread, initial: { names: ['aws-*'] } }),
    ]);
    expect(cloudsOf(result)).toEqual(['aws', 'gcp']);
    expect(result.warnings).toEqual([expect.stringMatching(/passes over aws-\d of its initial clusters/)]);
  });

  it('names the count, the numbers and the nearest clusters', () => {
    const fleet = [
      ...clouds({ aws: 3 }, { 'aws-2': { unschedulable: true } }),
      cluster('bare'),
      picking({ count: 3, spread }),
    ];
    expect(placed(fleet).errors).toEqual([
      'p.spec.pick.count | policy p asks for a count of 3 clusters, but only 2 are eligible | ' +
        'Lower the count, or make more clusters eligible.\nNearest to eligible:\n' +
        '  bare has no label "cloud" to pick by\n  aws-2 is cordoned, so it takes nothing new',
    ]);
  });

  it('names a spread that cannot be met', () => {
    expect(placed([...clouds({ aws: 4, gcp: 1 }), picking({ count: 4, spread })]).errors).toEqual([
      expect.stringContaining('cannot spread 4 clusters over cloud with maxSkew 1 (eligible: aws 4 and gcp 1)'),
    ]);
  });
});

describe('a kept pick', () => {
  const fleet = [...clouds({ aws: 2, gcp: 2 }), picking({ count: 2, spread })];
  const after = placed(fleet);
  const [aws, gcp] = after.on();
  const others = (result) => result.on().filter((name) => !after.on().includes(name));

  it('ignores a new preference and initial, until it is rebalanced', () => {
    const spare = ['aws-1', 'aws-2', 'gcp-1', 'gcp-2'].filter((name) => ![aws, gcp].includes(name));
    const changed = respec(fleet, 'p', {
      pick: { count: 2, spread, prefer: [prefer(spare)], initial: { names: [aws] } },
    });
    expect(placed(changed, { after }).on()).toEqual([aws, gcp]);
    expect(placed(changed, { after, rebalance: 'p' }).on()).toEqual(spare);
    expect(placed(changed, { after, rebalance: true }).on()).toEqual(spare);
  });

  it('fills a vacancy within the spread', () => {
    const result = placed(without(fleet, aws), { after });
    expect([cloudsOf(result), result.on()[1], result.warnings]).toEqual([['aws', 'gcp'], gcp, []]);
    expect(result.reasonFor('shop', result.on()[0])).toBe(
      'policy p: the cluster is picked for cloud=aws by stable hash',
    );
  });

  it('grows and shrinks without moving', () => {
    const sized = (count, before) => placed(respec(fleet, 'p', { pick: { count, spread } }), { after: before });
    const four = sized(4, after);
    expect(others(sized(3, after))).toHaveLength(1);
    expect(others(sized(1, after))).toEqual([]);
    expect(cloudsOf(sized(2, four))).toEqual(['aws', 'gcp']);
  });

  it.each(['q', 'r', 's', 't'])('survives the renaming of its policy to %s', (name) => {
    expect(placed([...without(fleet, 'p'), picking({ count: 2, spread }, name)], { after }).on()).toEqual([aws, gcp]);
  });

  it.each([
    ['out of skew', (before) => [...before, ...clouds({ azure: 2 })]],
    ['short of clusters', (before) => without(before, 'gcp-1', 'gcp-2')],
  ])('survives the renaming of its policy while it is %s', (_name, change) => {
    const pick = { count: 4, spread };
    const before = [...clouds({ aws: 2, gcp: 2 }), picking(pick)];
    const troubled = placed(change(before), { after: placed(before) });
    const renamed = placed([...without(change(before), 'p'), picking(pick, 'q')], { after: troubled });
    expect([renamed.on(), renamed.errors]).toEqual([troubled.on(), []]);
  });

  it('is a warning when it only lost clusters, build after build, and fills up again', () => {
    const outage = fleet.filter(({ kind, metadata }) => kind !== 'Cluster' || metadata.name === gcp);
    const first = placed(outage, { after });
    const second = placed(outage, { after: first });
    expect([second.on(), second.errors]).toEqual([[gcp], []]);
    expect(second.warnings).toEqual([
      expect.stringContaining('asks for a count of 2 clusters, but only 1 is eligible'),
    ]);
    expect(placed(fleet, { after: second }).on()).toEqual([aws, gcp]);
  });

  it.each([
    ['it keeps no cluster', [cluster('new', { cloud: 'aws' }), picking({ count: 2, spread })], 'only 1 is eligible'],
    ['its count rises too high', respec(fleet, 'p', { pick: { count: 5, spread } }), 'only 4 are eligible'],
    [
      'its count rises past the spread',
      [...clouds({ aws: 9, gcp: 2 }), picking({ count: 6, spread })],
      'cannot spread 6',
    ],
  ])('is an error when %s', (_name, changed, error) => {
    expect(placed(changed, { after }).errors).toEqual([expect.stringContaining(error)]);
  });

  it('fills a vacancy out of skew rather than leave it open', () => {
    const wide = [...clouds({ aws: 4, gcp: 2 }), picking({ count: 4, spread })];
    const result = placed(without(wide, 'gcp-1'), { after: placed(wide) });
    expect([cloudsOf(result), result.errors]).toEqual([['aws', 'aws', 'aws', 'gcp'], []]);
    expect(result.warnings).toEqual([expect.stringMatching(/out of skew.*aws 3 and gcp 1.*fanfold rebalance p/)]);
  });

  it('stays when a new region puts it out of skew, and names rebalance', () => {
    const before = [...clouds({ aws: 2 }), picking({ count: 2, spread })];
    const result = placed([...before, ...clouds({ gcp: 1 })], { after: placed(before) });
    expect(result.on()).toEqual(['aws-1', 'aws-2']);
    expect(result.warnings).toEqual([expect.stringContaining('Run "fanfold rebalance p" to pick afresh')]);
  });

  it('with onePer joins a new value, and keeps the others', () => {
    const before = placed([...clouds({ aws: 1, gcp: 1 }), picking({ onePer: 'cloud' })]);
    const result = placed([...clouds({ aws: 9, azure: 1, gcp: 9 }), picking({ onePer: 'cloud' })], { after: before });
    expect(result.on()).toEqual(['aws-1', 'azure-1', 'gcp-1']);
  });

  it('cannot be rebalanced under a name that no policy has', () => {
    expect(placed(fleet, { after, rebalance: 'pp' }).errors).toEqual([
      expect.stringContaining('named "pp" | Did you mean "p"?'),
    ]);
  });
});
