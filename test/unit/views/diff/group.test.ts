import { describe, expect, it } from 'vitest';
import { reviewAsText } from '../../../../src/views/diff/text.js';
import { configMap, deployment, service } from '../../../support/fleets.js';
import { fleetOf, reviewOf } from '../../../support/reviews.js';

const web = (tag, more = {}) => deployment('web', { image: `example.com/web:${tag}`, ...more });
const ownEnv = ({ name }) => [{ name: 'CLUSTER', value: name }];
const outline = ({ changes }) =>
  changes.map(({ risk, workloads, clusters }) => `${risk} ${workloads} ${clusters.description}`);

describe('grouping by effect', () => {
  it("reads an image bump on 500 unlike clusters as one change, and names one cluster's extra change", () => {
    const review = reviewOf(
      fleetOf(500),
      (cluster) => ({ shop: [web(1, { env: ownEnv(cluster) }), service('web')] }),
      (cluster, index) => ({
        shop: [web(2, { env: ownEnv(cluster), replicas: index === 77 ? 9 : 1 }), service('web')],
      }),
    );
    expect(reviewAsText(review)).toBe(`2 changes on 500 clusters, against rendered/.

Pod restarts
  shop on all 500 clusters
    ~ Deployment web
      ~ spec.template.spec.containers[name=web].image: example.com/web:1 → example.com/web:2

Other changes
  shop on c0077 only  ◀ outlier
    ~ Deployment web
      ~ spec.replicas: 1 → 9
`);
  });

  it('puts a cluster that gets another value before the crowd', () => {
    const review = reviewOf(
      fleetOf(50),
      () => ({ shop: [web(1)] }),
      (_, index) => ({ shop: [web(index === 3 ? 9 : 2)] }),
    );
    expect(outline(review)).toEqual(['restart shop c0003', 'restart shop all except c0003, 49 clusters']);
  });

  it("does not lose one cluster's new value inside an image bump", () => {
    const review = reviewOf(
      fleetOf(50),
      (cluster) => ({ shop: [web(1, { env: ownEnv(cluster) })] }),
      (cluster, index) => ({ shop: [web(2, { env: ownEnv(index === 3 ? { name: 'odd' } : cluster) })] }),
    );
    expect(outline(review)).toEqual(['restart shop c0003', 'restart shop all 50 clusters']);
    expect(review.changes[0].items[0].fields).toMatchObject([{ before: 'c0003', after: 'odd' }]);
  });

  it('folds a field that gets a value of its own on each cluster', () => {
    const review = reviewOf(
      fleetOf(50),
      () => ({ shop: [web(1)] }),
      ({ name }) => ({ shop: [web(name)] }),
    );
    expect(outline(review)).toEqual(['restart shop all 50 clusters']);
    expect(review.changes[0].items[0].fields[0].variants).toHaveLength(50);
    expect(reviewAsText(review)).toContain('differs by cluster, in 50 ways, such as:');
  });

  it('shows one edit to files that differ by cluster once, with nothing that is true of only one', () => {
    const file =
      (level) =>
      ({ name }) => ({ shop: [configMap('a', { file: `host ${name}\nlevel ${level}\n` })] });
    const { changes } = reviewOf(fleetOf(9), file('info'), file('warn'));
    expect(changes.map(({ items }) => items[0].fields)).toEqual([
      [{ path: 'data.file', lines: ['-level info', '+level warn'] }],
    ]);
  });

  it('shows a new tag once, whatever the images and their registries', () => {
    const images =
      (tag) =>
      ({ labels }) => ({
        shop: ['api', 'web'].map((name) => ({
          ...web(1, { image: `${labels.region}:5000/${name}:${tag}` }),
          metadata: { name },
        })),
      });
    const review = reviewOf(fleetOf(9), images(1), images(2));
    expect(review.changes).toMatchObject([
      {
        items: [
          { subjects: ['Deployment api', 'Deployment web'], fields: [{ version: { before: ':1', after: ':2' } }] },
        ],
      },
    ]);
    expect(reviewAsText(review)).toContain('.image: …:1 → …:2');
    const { variants } = review.changes[0].items[0].fields[0];
    expect(variants).toHaveLength(6);
    expect(variants).toContainEqual({
      subject: 'Deployment web',
      before: 'us:5000/web:1',
      after: 'us:5000/web:2',
      clusters: ['c0001', 'c0004', 'c0007'],
    });
  });

  it('shows the same change to many objects and workloads once', () => {
    const labelled = (labels) => () => ({
      cart: [configMap('a', {}, { labels })],
      shop: [configMap('b', {}, { labels })],
    });
    const { changes } = reviewOf(fleetOf(9), labelled(undefined), labelled({ team: 'retail' }));
    expect(changes).toMatchObject([
      { workloads: ['cart', 'shop'], items: [{ subjects: ['ConfigMap a', 'ConfigMap b'] }] },
    ]);
  });

  it('tells a move from a removal, and summarises both', () => {
    const review = reviewOf(
      fleetOf(4),
      (_, index) => index < 3 && { shop: index === 0 && [web(1), service('web')], cart: index > 0 && [configMap('a')] },
      (_, index) => ({ shop: index === 3 && [web(1), service('web')], cart: index === 1 && [configMap('a')] }),
    );
    expect(reviewAsText(review)).toBe(`4 changes on 3 of 4 clusters, against rendered/.

Removals
  cart leaves c0002
    - cart
        it is tainted
        1 object: ConfigMap

Placement
  New cluster: c0003

  shop leaves c0000
    - shop
        it is tainted
        2 objects: Deployment and Service

  shop arrives on c0003
    + shop
        it is picked
        2 objects: Deployment and Service
`);
  });

  it('does not spell out the new clusters that a change passes by', () => {
    const review = reviewOf(
      fleetOf(50),
      (_, index) => index < 40 && { shop: [web(1)] },
      () => ({ shop: [web(2)] }),
    );
    expect(outline(review)).toContain('restart shop all except the new ones, 40 clusters');
  });

  it('keeps a move that the guard stops among the removals', () => {
    const removals = [
      { type: 'object', cluster: 'c0000', workload: 'shop', object: 'StatefulSet db', reason: 'it holds data' },
    ];
    const on = (chosen) => (_, index) => ({ shop: index === chosen && [web(1)] });
    const review = reviewOf(fleetOf(2), on(0), on(1), { guard: { removals, token: 'abc', approved: false } });
    expect(outline(review)).toEqual(['removal shop c0000', 'placement shop c0001']);
    expect(reviewAsText(review)).toMatch(
      /^.*\n\nNeeds approval\n +- StatefulSet db on c0000: it holds data\n.*--approve abc/,
    );
  });

  it('marks the clusters that wait for a wave, and passes notices on', () => {
    const review = reviewOf(
      fleetOf(50),
      () => ({ shop: [web(1)] }),
      () => ({ shop: [web(2)] }),
      {
        waveOf: (_workload, cluster) => (Number(cluster.slice(1)) % 5 === 0 ? undefined : 'prod'),
        notices: [{ message: 'a conflict begins', clusters: ['c0001'] }],
      },
    );
    expect(reviewAsText(review)).toContain('waits for wave prod on env=prod, 40 clusters');
    expect(reviewAsText(review)).toContain('Note: a conflict begins (on c0001)');
  });
});
