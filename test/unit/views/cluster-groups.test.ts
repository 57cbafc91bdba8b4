import { describe, expect, it } from 'vitest';
import { ClusterDescriber } from '../../../src/views/cluster-groups.js';
import { fleetOf } from '../../support/reviews.js';

const fleet = fleetOf(60).map((cluster, index) => ({
  ...cluster,
  labels: { ...cluster.labels, zone: `z${index % 7}`, ...(index % 2 === 0 && { gpu: 'yes' }) },
}));
const where = (test) => fleet.filter(({ labels }, index) => test(labels, index)).map(({ name }) => name);

describe('describing a set of clusters', () => {
  it.each([
    ['c0007', (_, index) => index === 7],
    ['c0001, c0002 and c0010', (_, index) => [1, 2, 10].includes(index)],
    ['all 60 clusters', () => true],
    ['env=prod, 48 clusters', ({ env }) => env === 'prod'],
    ['env=prod,region=eu, 16 clusters', ({ env, region }) => env === 'prod' && region === 'eu'],
    ['env=prod,gpu=yes,region=eu, 8 clusters', ({ env, region, gpu }) => env === 'prod' && region === 'eu' && gpu],
    ['zone in (z1,z2), 18 clusters', ({ zone }) => zone === 'z1' || zone === 'z2'],
    ['all except c0003, 59 clusters', (_, index) => index !== 3],
    ['all except gpu=yes, 30 clusters', ({ gpu }) => !gpu],
    ['env=prod except c0001 and c0002, 46 clusters', ({ env }, index) => env === 'prod' && index > 2],
    ['env=prod except zone=z3, 41 clusters', ({ env, zone }) => env === 'prod' && zone !== 'z3'],
    ['env=staging plus c0001, 13 clusters', ({ env }, index) => env === 'staging' || index === 1],
    ['c0000, c0001, c0002 and 17 more, 20 clusters', (_, index) => index < 20],
  ])('%s', (description, test) => {
    expect(new ClusterDescriber(fleet).of(where(test))).toEqual({ description, names: where(test) });
  });

  it('falls back on the clusters that run the workload', () => {
    const running = new Set(where((_, index) => index < 20));
    expect(new ClusterDescriber(fleet).of([...running].slice(1), running).description).toBe(
      'all that run it except c0000, 19 clusters',
    );
  });

  it('does not pass a cluster that has left for one of the fleet', () => {
    const names = ['gone', ...where((_, index) => index > 0)];
    expect(new ClusterDescriber(fleet).of(names).description).toBe('c0001, c0002, c0003 and 57 more, 60 clusters');
  });
});
