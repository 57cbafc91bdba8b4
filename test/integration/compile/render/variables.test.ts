import { describe, expect, it } from 'vitest';
import { build, collect } from '../../../../src/index.js';
import { built, errorsOf, objectsIn } from '../../../support/builds.js';
import { makeDumps, ofKind, reportOf } from '../../../support/dumps.js';
import {
  cluster,
  configMap,
  deployment,
  secret,
  smallFleet,
  traitPolicy,
  workload,
  yaml,
} from '../../../support/fleets.js';
import { fluxBuildUnit } from '../../../support/flux.js';
import { makeFolder } from '../../../support/folders.js';
import { drive, waves } from '../../../support/rollouts.js';
import { describeWith } from '../../../support/tools.js';

const forFlux = { 'fanfold.yaml': yaml({ output: { flux: { source: 'fleet' } } }) };
const fromSecret = { flux: { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'vars' }] } } };
const shop = (spec, ...objects) => ({
  'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop', ...spec })),
  'templates/shop/web.yaml': yaml(...objects),
});
const refusals = (files) => errorsOf(makeFolder(smallFleet(files)));
const named = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

describe('substitute', () => {
  it("fills each cluster's values and the defaults, before the traits", async () => {
    const traits = [
      { type: 'labels', target: { name: 'in-eu' }, optional: true, properties: { set: { near: 'yes' } } },
    ];
    const substitute = { REGION: '${{ cluster.labels.region }}', N: '${{ 1 + 2 }}' };
    const { objects } = await built(
      shop(
        { substitute, traits },
        deployment('web', { replicas: '${N}' }),
        configMap('in-${REGION}', { a: '${X:=d} $${Y}' }),
      ),
    );
    expect(objects('eu-1')['Deployment/web'].spec.replicas).toBe(3);
    expect(objects('eu-1')['ConfigMap/in-eu']).toMatchObject({
      metadata: { labels: { near: 'yes' } },
      data: { a: 'd ${Y}' },
    });
    expect(objects('us-1')['ConfigMap/in-us'].metadata.labels.near).toBeUndefined();
  });

  it.each([
    [undefined, '${env:=none}'],
    [{}, 'none'],
    ['${{ cluster.labels }}', 'prod'],
  ])('as %j gives %s', async (substitute, value) => {
    const { objects } = await built(shop({ substitute }, configMap('one', { a: '${env:=none}' })));
    expect(objects('eu-1')['ConfigMap/one'].data.a).toBe(value);
  });

  it.each([
    [{ DOMAIN: 'x' }, '${DOMIAN}', /web.yaml:6: ConfigMap one: data.a: the variable DOMIAN has no value.*DOMAIN/],
    [{}, '${a.b}', /web.yaml:6: .*\$\{a.b\} is not an expression/],
    [{ N: '80' }, '${N}', /web.yaml:6: .*data.a must be a string/],
    [{ 'a-b': 'x' }, '${A}', /workload.yaml:\d+: "a-b" cannot be the name/],
    [{ A: '${{ [1] }}' }, '${A}', /workload.yaml:\d+: the value of the variable A is not text/],
    ['text', '${A}', /workload.yaml:\d+: substitute must be a map/],
  ])('refuses %j for %s, once', async (substitute, a, message) => {
    expect(await refusals(shop({ substitute }, configMap('one', { a })))).toEqual([expect.stringMatching(message)]);
  });

  it('is stored with a release, for a cluster that joins a later wave', async () => {
    const web = deployment('web', { image: 'example.com/web:${TAG}' });
    const fleet = await drive({ ...waves(), ...shop({ substitute: { TAG: '1-${{ cluster.name }}' } }, web) });
    await fleet.build(shop({ substitute: { TAG: '2' } }, web));
    await fleet.build({ 'clusters/new.yaml': yaml(cluster('us-2', { env: 'prod', region: 'us' })) });
    expect(fleet.tags()).toMatchObject({ 'dev-1': '2', 'us-1': '1-us-1', 'us-2': '1-us-2' });
  });

  it('is suggested where a variable cannot be meant, and not for a script', async () => {
    const web = deployment('web', { image: 'web:${TAG}', env: [{ name: 'A', value: '${HOME}' }] });
    const { result } = await built(shop({}, web, configMap('one', { image: '${HOME}' })));
    expect(result.diagnostics.map(({ message }) => message)).toEqual([
      expect.stringMatching(/image holds the variable \$\{TAG\}/),
    ]);
  });

  it("is suggested for a host or an image in a HelmRelease's values, or in an annotation", async () => {
    const { result } = await built(
      shop(
        {},
        {
          apiVersion: 'helm.toolkit.fluxcd.io/v2',
          kind: 'HelmRelease',
          metadata: { name: 'web', annotations: { 'dns.example/hostname': '${A}' } },
          spec: { values: { ingress: { hosts: ['${B}'] }, image: { tag: '${C}' }, config: { host: '${OWN}' } } },
        },
      ),
    );
    const names = result.diagnostics.flatMap(({ message }) => /the variable \$\{(\w+)/.exec(message)?.[1] ?? []);
    expect(names.sort()).toEqual(['A', 'B', 'C']);
  });
});

describe('variables that Flux fills in the cluster', () => {
  const spec = { substitute: { PRICE: '$$5${X}', HOST: 'web' }, sync: fromSecret };
  const objects = [
    deployment('web', { replicas: '${N}' }),
    configMap('to-${ZONE}', { url: '${HOST}.${DOMAIN:=local}', price: '${PRICE}', script: 'echo $${HOME}' }),
  ];
  const inCluster = { N: '4', ZONE: 'a', DOMAIN: 'example.com', HOST: 'loses' };

  describeWith(['flux'], 'after its pass', () => {
    it('are what one pass would give, and neither drift nor missing', async () => {
      const { root } = await built({ ...forFlux, ...shop(spec, ...objects) });
      expect(objectsIn(root, 'eu-1', 'shop')['ConfigMap/to-${ZONE}'].data.url).toBe('web.${DOMAIN:=local}');
      const applied = fluxBuildUnit(root, 'eu-1', 'shop', inCluster);
      expect(ofKind(applied, 'Deployment').spec.replicas).toBe(4);
      expect(ofKind(applied, 'ConfigMap')).toMatchObject({
        metadata: { name: 'to-a' },
        data: { url: 'web.example.com', price: '$$5${X}', script: 'echo ${HOME}' },
      });

      const report = async () => {
        await collect({
          root,
          clusters: ['eu-1'],
          fromDir: makeDumps(root, (all) => [ofKind(all, 'Namespace'), ...applied]),
        });
        return reportOf(root, 'eu-1');
      };
      const { workloads, leftOver } = await report();
      expect([workloads.shop.sync, leftOver]).toEqual(['Current', undefined]);
      ofKind(applied, 'ConfigMap').data.price = 'edited';
      expect((await report()).workloads.shop.objects).toContainEqual(
        expect.objectContaining({ fields: ['data.price'] }),
      );
    });

    it('reach a SOPS file, and leave the other objects as they were built', async () => {
      const sealed = { 'templates/shop/db.yaml': yaml({ ...secret('db-${HOST}', 'ENC[x]'), sops: { mac: 'ENC[x]' } }) };
      const script = configMap('one', { a: '${PRICE} $${HOME}' });
      const { root } = await built({ ...forFlux, ...sealed, ...shop({ substitute: spec.substitute }, script) });
      expect(objectsIn(root, 'eu-1', '_flux')['Kustomization/fanfold-shop'].spec.postBuild).toEqual({
        substitute: spec.substitute,
      });
      const applied = fluxBuildUnit(root, 'eu-1', 'shop');
      expect(ofKind(applied, 'ConfigMap').data.a).toBe('$$5${X} ${HOME}');
      expect(ofKind(applied, 'Secret').metadata).toMatchObject({ name: 'db-web', namespace: 'shop' });
    });
  });

  it('wait for their wave, although only the Kustomization shows them', async () => {
    const version = (A) => shop({ substitute: { A }, sync: fromSecret }, configMap('one', { a: '${B:=${A}}' }));
    const fleet = await drive({ ...forFlux, ...waves(), ...version('old') });
    await fleet.build(version('new'));
    const given = (name) =>
      objectsIn(fleet.root, name, '_flux')['Kustomization/fanfold-shop'].spec.postBuild.substitute;
    expect(['dev-1', 'us-1'].map(given)).toEqual([{ A: 'new' }, { A: 'old' }]);
  });

  it.each([
    [undefined, fromSecret],
    [fromSecret, undefined],
  ])('are turned on or off together with the files that were escaped for them', async (before, after) => {
    const version = (sync) => shop({ substitute: { A: 'a' }, sync }, configMap('one', { a: '$${HOME}' }));
    const fleet = await drive({ ...forFlux, ...waves(), ...version(before) });
    await fleet.build(version(after));
    const stateOf = (name) => [
      objectsIn(fleet.root, name, '_flux')['Kustomization/fanfold-shop'].spec.postBuild?.substituteFrom,
      objectsIn(fleet.root, name, 'shop')['ConfigMap/one'].data.a,
    ];
    const expected = (sync) => [sync?.flux.postBuild.substituteFrom, sync ? '$${HOME}' : '${HOME}'];
    expect(['dev-1', 'us-1'].map(stateOf)).toEqual([after, before].map(expected));
  });

  it('are not filled in files that a wave holds from before the workload had any', async () => {
    const fleet = await drive({ ...forFlux, ...waves(), ...shop({}, configMap('one', { a: '${HOME}' })) });
    await fleet.build(shop({ substitute: {}, sync: fromSecret }, configMap('one', { a: '$${HOME} ${B}' })));
    const given = (name) => objectsIn(fleet.root, name, '_flux')['Kustomization/fanfold-shop'].spec.postBuild;
    expect(['dev-1', 'us-1'].map(given)).toEqual([fromSecret.flux.postBuild, undefined]);
  });

  it('draw a warning in a fleet that Argo CD may sync too', async () => {
    const both = { 'fanfold.yaml': yaml({ output: { flux: { source: 'fleet' }, argocd: {} } }) };
    const { result } = await built({ ...both, ...shop(spec, objects[0]) });
    expect(result.diagnostics).toMatchObject([{ message: expect.stringContaining('Argo CD would not fill them') }]);
  });

  it('are errors on the clusters that have no substituteFrom', async () => {
    const policy = traitPolicy('vars', { workloads: {}, clusters: { matchLabels: { env: 'prod' } }, sync: fromSecret });
    const files = { ...forFlux, 'policies/vars.yaml': yaml(policy), ...shop({ substitute: {} }, objects[0]) };
    const { diagnostics } = await build({ root: makeFolder(smallFleet(files)) }).catch((error) => error);
    expect(diagnostics).toMatchObject([{ message: expect.stringContaining('N has no value'), clusters: ['dev-1'] }]);
  });

  it.each([
    [{ ...configMap('one'), dta: '${X}' }, /dta is not a known field/],
    [named('${X}'), /cannot fill the variable X in a Namespace/],
  ])('do not excuse $kind', async (object, message) => {
    expect(await refusals({ ...forFlux, ...shop(spec, object) })).toEqual([expect.stringMatching(message)]);
  });
});
