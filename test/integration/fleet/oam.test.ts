import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { built, errorsOf } from '../../support/builds.js';
import { deployment, smallFleet, traitPolicy, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles } from '../../support/folders.js';
import { corpus, describeWith } from '../../support/tools.js';

const oam = (kind, name, spec, metadata = {}) => ({
  apiVersion: 'core.oam.dev/v1alpha2',
  kind,
  metadata: { name, ...metadata },
  spec,
});
const containerized = (container = {}, spec = {}) =>
  oam('ContainerizedWorkload', undefined, { containers: [{ name: 'app', image: 'app:1', ...container }], ...spec });
const component = (workload = containerized(), parameters = undefined) =>
  oam('Component', 'api', { workload, parameters });
const application = (entry = {}, metadata = {}) =>
  oam('ApplicationConfiguration', 'shop', { components: [{ componentName: 'api', ...entry }] }, metadata);
const scaler = (replicaCount) => ({ trait: oam('ManualScalerTrait', undefined, { replicaCount }) });
const backup = { trait: { apiVersion: 'example.com/v1', kind: 'Backup', spec: { script: 'echo ${{ x }}' } } };
const backupDefinition = (spec) =>
  oam('TraitDefinition', 'backup', { definitionRef: { name: 'backups.example.com' }, ...spec });
const shop = (...documents) => ({ 'templates/shop/web.yaml': yaml(...documents) });

describe('an OAM application', () => {
  it('takes a Component from a library, with parameters, labels and the namespace', async () => {
    const parameters = [{ name: 'id', fieldPaths: ['metadata.name', 'spec.containers[0].args[0]'] }];
    const { objects, result } = await built({
      'templates/_components/api.yaml': yaml(component(containerized(), parameters)),
      ...shop(
        application(
          {
            parameterValues: [
              { name: 'id', value: 'old' },
              { name: 'id', value: 'new' },
            ],
            traits: [scaler(3)],
          },
          { namespace: 'apps', labels: { team: 'a' } },
        ),
      ),
    });
    expect(result.diagnostics).toEqual([]);
    expect(Object.keys(objects('eu-1'))).toEqual(['Deployment/new']);
    expect(objects('eu-1')['Deployment/new']).toMatchObject({
      metadata: {
        namespace: 'apps',
        labels: {
          team: 'a',
          'app.oam.dev/name': 'shop',
          'app.oam.dev/component': 'api',
          'app.oam.dev/resourceType': 'WORKLOAD',
        },
      },
      spec: { replicas: 3, template: { spec: { containers: [{ args: ['new'] }] } } },
    });
  });

  it('gives a ContainerizedWorkload its Service, files and volumes', async () => {
    const container = {
      ports: [
        { name: 'http', containerPort: 80 },
        { name: 'dns', containerPort: 53, protocol: 'UDP' },
      ],
      env: [{ name: 'A', value: '1' }, { name: 'B', fromSecret: { name: 's', key: 'k' } }, { name: 'C' }],
      config: [
        { path: '/etc/app/a', value: 'x' },
        { path: '/etc/app/b', value: 'y' },
      ],
      resources: {
        cpu: { required: 0.5 },
        gpu: { required: 1 },
        volumes: [{ name: 'data', mountPath: '/data', accessMode: 'RO', disk: { required: '1Gi' } }],
      },
      imagePullSecret: 'pull',
    };
    const objects = (await built(shop(component(containerized(container, { arch: 'arm64' })), application()))).objects(
      'eu-1',
    );
    expect(Object.values(objects).map(({ kind }) => kind)).toEqual([
      'ConfigMap',
      'ConfigMap',
      'PersistentVolumeClaim',
      'Service',
      'Deployment',
    ]);
    expect(objects['Service/api'].spec.ports.map(({ port, protocol }) => `${port}/${protocol}`)).toEqual([
      '80/TCP',
      '53/UDP',
    ]);
    const { metadata, spec } = objects['Deployment/api'].spec.template;
    expect(metadata.labels).toMatchObject(objects['Service/api'].spec.selector);
    expect(spec).toMatchObject({
      nodeSelector: { 'kubernetes.io/arch': 'arm64' },
      imagePullSecrets: [{ name: 'pull' }],
    });
    expect(spec.containers[0]).toMatchObject({
      env: [{ value: '1' }, { valueFrom: { secretKeyRef: { name: 's', key: 'k' } } }],
      resources: { requests: { cpu: 0.5 }, limits: { 'nvidia.com/gpu': 1 } },
      volumeMounts: [
        { mountPath: '/etc/app/a', subPath: 'a' },
        { mountPath: '/etc/app/b', subPath: 'b' },
        { mountPath: '/data', readOnly: true },
      ],
    });
    expect(spec.volumes.map(({ name }) => name)).toEqual(spec.containers[0].volumeMounts.map(({ name }) => name));
  });

  it('may differ by cluster when it opts into expressions', async () => {
    const entry = {
      parameterValues: [{ name: 'image', value: 'app:${{ cluster.labels.env }}' }],
      traits: [scaler('${{ cluster.labels.env == "prod" ? 4 : 1 }}')],
    };
    const { objects } = await built(
      shop(
        component(containerized(), [{ name: 'image', fieldPaths: ['spec.containers[0].image'] }]),
        application(entry, { annotations: { 'fanfold.dev/expand': 'true' } }),
      ),
    );
    expect(objects('eu-1')['Deployment/api'].spec).toMatchObject({
      replicas: 4,
      template: { spec: { containers: [{ image: 'app:prod' }] } },
    });
  });

  it("emits a trait that we do not know, with a reference that follows the workload's final kind", async () => {
    const { objects } = await built({
      ...shop(component(deployment('web')), application({ traits: [backup] })),
      'policies/oam.yaml': yaml(
        backupDefinition({ workloadRefPath: 'spec.of', appliesToWorkloads: ['deployments.apps'] }),
        traitPolicy('edge', {
          clusters: { names: ['us-1'] },
          traits: [{ type: 'controller', properties: { kind: 'DaemonSet' } }],
        }),
      ),
    });
    const specs = ['eu-1', 'us-1'].map(
      (name) => Object.values(objects(name)).find(({ kind }) => kind === 'Backup').spec,
    );
    expect(specs).toEqual(
      ['Deployment', 'DaemonSet'].map((kind) => ({
        script: 'echo ${{ x }}',
        of: { apiVersion: 'apps/v1', kind, name: 'web' },
      })),
    );
  });

  it('lets our traits reach the pods of a kind that an OAM definition describes', async () => {
    const rollout = { ...deployment('web'), apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' };
    const { objects } = await built({
      ...shop(
        component(rollout),
        application({ traits: [scaler(5)] }),
        oam('WorkloadDefinition', 'rollouts.argoproj.io', { podSpecPath: 'spec.template.spec' }),
      ),
      'policies/t.yaml': yaml(traitPolicy('t', { traits: [{ type: 'image', properties: { tag: '2' } }] })),
    });
    expect(objects('eu-1')['Rollout/web'].spec).toMatchObject({
      replicas: 5,
      template: { spec: { containers: [{ image: 'example.com/web:2' }] } },
    });
  });

  it('translates a workload and a scaler that stand alone', async () => {
    const workloadRef = { apiVersion: 'core.oam.dev/v1alpha2', kind: 'ContainerizedWorkload', name: 'lone' };
    const { objects } = await built(
      shop(
        { ...containerized(), metadata: { name: 'lone' } },
        oam('ManualScalerTrait', 's', { replicaCount: 2, workloadRef }),
      ),
    );
    expect(objects('eu-1')['Deployment/lone'].spec.replicas).toBe(2);
  });

  const zone = (name) => ({ apiVersion: 'example.com/v1', kind: 'Zone', metadata: { name } });
  const inZones = (...names) =>
    application({ scopes: names.map((name) => ({ scopeRef: { apiVersion: 'example.com/v1', kind: 'Zone', name } })) });
  const zones = oam('ScopeDefinition', 'zones.example.com', { workloadRefsPath: 'spec.members' });
  const labelled = oam('TraitDefinition', 'manualscalertraits.core.oam.dev', {}, { labels: { scales: 'yes' } });

  it.each([
    [
      'an unknown Component',
      [component(), application({ componentName: 'apj' }), application()],
      /no Component "apj".*"api"/,
    ],
    [
      'an unknown parameter',
      [component(), application({ parameterValues: [{ name: 'x', value: 1 }] })],
      /has no parameter "x"/,
    ],
    [
      'a missing parameter',
      [component(containerized(), [{ name: 'x', required: true, fieldPaths: [] }]), application()],
      /required parameter "x"/,
    ],
    [
      'a bad field path',
      [component(containerized(), [{ name: 'x', fieldPaths: ['.spec'] }]), application()],
      /".spec" is not a field path/,
    ],
    ['a misspelt field', [component(containerized({ imag: 'x' })), application()], /imag.*"image"/],
    ['dataInputs', [component(), application({ dataInputs: [{}] })], /dataInputs waits for values from a live cluster/],
    ['a revision', [component(), application({ revisionName: 'api-v1' })], /only a live OAM runtime/],
    [
      'one trait twice',
      [component(), application({ traits: [scaler(1), scaler(2)] })],
      /already given to this component/,
    ],
    [
      'a trait for other workloads',
      [component(), application({ traits: [backup] }), backupDefinition({ appliesToWorkloads: ['*.apps'] })],
      /does not apply to ContainerizedWorkload api/,
    ],
    [
      'traits that conflict by name',
      [
        component(),
        application({ traits: [backup, scaler(1)] }),
        backupDefinition({ conflictsWith: ['*.core.oam.dev'] }),
      ],
      /Backup conflicts with ManualScalerTrait/,
    ],
    [
      'traits that conflict by label',
      [
        component(),
        application({ traits: [backup, scaler(1)] }),
        labelled,
        backupDefinition({ conflictsWith: ['labelSelector:scales in (no, yes),!other'] }),
      ],
      /Backup conflicts/,
    ],
    ['a missing scope', [component(), inZones('a')], /no Zone "a"/],
    ['overlapping scopes', [component(), inZones('a', 'b'), zone('a'), zone('b'), zones], /already in the Zone "a"/],
  ])('is refused with %s', async (_name, documents, error) => {
    const errors = await errorsOf(makeFolder(smallFleet(shop(...documents))));
    expect(errors).toEqual([expect.stringMatching(new RegExp(`^templates/shop/web.yaml:\\d+: .*${error.source}`))]);
  });
});

describeWith(['corpus'], "the OAM runtime's own example", () => {
  it('builds unchanged into a scaled Deployment, in its scope', async () => {
    const files = Object.entries(readFiles(join(corpus, 'upstream/crossplane+oam-kubernetes-runtime')));
    const { objects } = await built({
      'templates/shop/web.yaml': null,
      ...Object.fromEntries(files.map(([path, text]) => [`templates/shop/${path}`, text])),
    });
    const all = objects('eu-1');
    expect(Object.values(all).map(({ kind }) => kind)).toEqual(['ConfigMap', 'Service', 'Deployment', 'HealthScope']);
    expect(all['Deployment/example-component'].spec).toMatchObject({
      replicas: 3,
      template: { spec: { containers: [{ image: 'wordpress:php7.2' }] } },
    });
    expect(all['HealthScope/example-health-scope'].spec.workloadRefs).toEqual([
      { apiVersion: 'apps/v1', kind: 'Deployment', name: 'example-component' },
    ]);
  });
});
