import { describe, expect, it } from 'vitest';
import { fileOrigin } from '../../../../src/core/origin.js';
import { fluxObjects } from '../../../../src/deliver/sync/flux.js';
import { syncUnits } from '../../../../src/deliver/sync/units.js';

const workload = (name, spec = {}, sealed = []) => ({ name, spec, content: { sealed } });
const fleet = (workloads, flux = {}, branch = undefined) => ({
  workloads,
  traitPolicies: [],
  settings: {
    origin: fileOrigin('fanfold.yaml'),
    paths: { rendered: 'out' },
    output: { branch, flux: { source: 'fleet', ...flux } },
  },
});
const specs = (names, fleet) => {
  const objects = fluxObjects('eu-1', syncUnits(fleet, new Map())('eu-1', names), fleet.settings);
  return Object.fromEntries(objects.map(({ metadata, spec }) => [metadata.name, spec]));
};

describe('fluxObjects', () => {
  it('orders units after the Namespaces and after dependencies that are there, which it waits for', () => {
    const workloads = [workload('db'), workload('absent'), workload('shop', { dependsOn: ['db', 'absent'] })];
    const all = specs(['shop', 'db', '_namespaces', '_imports', '_flux'], fleet(workloads));
    const order = Object.entries(all).map(([name, spec]) => [
      name,
      spec.dependsOn?.map((each) => each.name),
      spec.wait,
    ]);
    expect(order).toEqual([
      ['fanfold--imports', ['fanfold--namespaces'], undefined],
      ['fanfold--namespaces', undefined, undefined],
      ['fanfold-db', ['fanfold--namespaces'], true],
      ['fanfold-shop', ['fanfold--namespaces', 'fanfold-db'], undefined],
    ]);
    expect(specs(['db'], fleet(workloads))['fanfold-db']).not.toHaveProperty('dependsOn');
  });

  it("prunes a workload's objects along with its Kustomization", () => {
    const spec = specs(['shop'], fleet([workload('shop')]))['fanfold-shop'];
    expect([spec.prune, spec.deletionPolicy]).toEqual([true, undefined]);
  });

  it('gives distinct names that are valid as names and as label values', () => {
    const long = 'a'.repeat(62);
    const units = ['_namespaces', 'namespaces', `${long}1`, `${long}2`, 'a.b', 'a-b', 'a..b', 'a-.b', 'a--b'];
    const names = Object.keys(specs(units, fleet([])));
    expect(names).toHaveLength(units.length);
    for (const name of names)
      expect(name).toMatch(/^(?=.{1,63}$)[a-z]([-a-z0-9]*[a-z0-9])?(\.[a-z]([-a-z0-9]*[a-z0-9])?)*$/);
  });

  it.each([
    ['beside the source', {}, undefined, './out/eu-1/shop'],
    ['on a branch', {}, 'rendered', './eu-1/shop'],
    ['in a subfolder', { path: './infra/out/' }, undefined, './infra/out/eu-1/shop'],
  ])('finds the output %s', (_, flux, branch, path) => {
    expect(specs(['shop'], fleet([workload('shop')], flux, branch))['fanfold-shop'].path).toBe(path);
  });

  it('decrypts only the workloads that may hold SOPS files', () => {
    const workloads = [workload('a'), workload('b', {}, [{}]), workload('c', { files: [{ path: '_secrets/x.yaml' }] })];
    const sops = { provider: 'sops', secretRef: { name: 'keys' } };
    const all = Object.values(
      specs(['a', 'b', 'c', 'd'], fleet([...workloads, workload('d', { kustomize: {} })], { sopsSecret: 'keys' })),
    );
    expect(all.map((spec) => spec.decryption)).toEqual([undefined, sops, sops, sops]);
  });
});
