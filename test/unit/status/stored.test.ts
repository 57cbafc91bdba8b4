import { describe, expect, it } from 'vitest';
import { Diagnostics } from '../../../src/core/diagnostics.js';
import { loadReports } from '../../../src/status/stored.js';
import { treeOf } from '../../support/trees.js';

const HEAD = `apiVersion: fanfold.dev/v1
kind: ClusterReport
metadata: {name: eu-1}
observedAt: "2026-01-01T00:00:00Z"
reachable: true
`;
const shop = (fields) =>
  `workloads:\n  shop: {sync: Current, health: Healthy, since: "2026-01-01T00:00:00Z", ${fields}}\n`;
const load = (body) =>
  loadReports(treeOf(new Map([['clusters/eu-1.yaml', HEAD + body]])), 'status', new Diagnostics()).get('eu-1');

describe('loadReports', () => {
  it.each(['9c1a27be04f3', '123456789012', '012345670123', '1234567890e1', '12e345678901', '0b1010101010'])(
    'reads the unquoted revision %s as text',
    (revision) => expect(load(shop(`revision: ${revision}`)).workloads.shop.revision).toBe(revision),
  );

  it('takes null for nothing', () => {
    expect(load('facts:\nworkloads:\n')).toMatchObject({ facts: {}, workloads: {} });
    const { facts, workloads } = load(`facts: {apis: null}\n${shop('revision: 9c1a27be04f3, objects: null')}`);
    expect([facts, workloads.shop.objects]).toEqual([{}, []]);
  });

  it('still refuses an entry with no revision', () => {
    expect(load(shop('revision: null'))).toBeUndefined();
  });
});
