import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { fileOrigin } from '../../../../src/core/origin.js';
import { build } from '../../../../src/index.js';
import { Helm } from '../../../../src/system/programs/helm.js';
import {
  appFleet,
  chartFiles,
  errorsOf,
  onlyOnPath,
  rendered,
  script,
  warningsOf,
  watch,
} from '../../../support/charts.js';
import { cluster, configMap, traitPolicy, workload, yaml } from '../../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../../support/folders.js';
import { describeWith } from '../../../support/tools.js';

const chart = (options) => chartFiles('templates/app', options);
const valuesOn = (root, name) => JSON.parse(rendered(root, name).app.data.values);
const policy = (name, values, more) => traitPolicy(name, { workloads: { names: ['app'] }, values, ...more });
const template = (data, metadata = 'name: probe') => ({
  'templates/probe.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  ${metadata}\ndata:\n  ${data}\n`,
});
const hook = (name, when) => yaml(configMap(name, {}, { annotations: { 'helm.sh/hook': when } }));

for (const tool of ['helm', 'helm3']) {
  describeWith([tool], `a chart, with ${tool}`, () => {
    let runs;
    beforeEach(() => {
      runs = watch('helm', tool);
    });

    it('layers the chart, files, the workload and policies', async () => {
      const prod = { clusters: { names: ['prod'] } };
      const root = appFleet(
        {
          namespace: 'shop',
          helm: {
            releaseName: 'r-${{ cluster.name }}',
            valuesFiles: ['all.yaml', '${{ cluster.labels.env }}.yaml'],
            values: { c: 'workload', d: 'workload', map: { ours: 1, dropped: 1 } },
          },
        },
        {
          ...chart({ values: { a: 'chart', b: 'chart', list: [1, 2], gone: 1, map: { theirs: 1 } } }),
          'templates/app/all.yaml': yaml({ b: 'all', c: 'all' }),
          'templates/app/dev.yaml': '# Nothing differs.\n',
          'templates/app/prod.yaml': yaml({ b: 'prod', list: [3] }),
          'policies/values.yaml': yaml(
            policy('a-high', { d: '${{ cluster.name }}' }, { ...prod, priority: 1 }),
            policy('b-low', { d: 'low', gone: null, map: { dropped: null } }, prod),
          ),
        },
      );
      expect(await warningsOf(root)).toEqual([]);
      expect(valuesOn(root, 'prod')).toEqual({
        a: 'chart',
        b: 'prod',
        c: 'workload',
        d: 'prod',
        list: [3],
        map: { ours: 1, theirs: 1 },
      });
      expect(valuesOn(root, 'dev')).toMatchObject({ b: 'all', d: 'workload', list: [1, 2], gone: 1 });
      expect(rendered(root).app).toMatchObject({ metadata: { namespace: 'shop' }, data: { release: 'shop/r-prod' } });
    });

    it('gives a chart whole numbers as their digits, and text as text', async () => {
      const odd = 'a.b,c=[0]\\';
      const values = {
        own: 12345678,
        list: [{ n: -12345678, s: 'x' }],
        [odd]: 12345678,
        text: '--debug $(x), y=1',
        read: '${{ parameters.n }}',
      };
      const shown = ['.own', '.file', '.read', '.huge', '.text'].map((key) => `{{ $.Values${key} }}`);
      const data = `all: '${shown.join(' ')} {{ .Values.list }} {{ index .Values ${JSON.stringify(odd)} }}'`;
      const root = appFleet(
        { parameters: [{ name: 'n', default: 12345678 }], helm: { values, valuesFiles: ['more.yaml'] } },
        { ...chart({ files: template(data) }), 'templates/app/more.yaml': 'file: 12345678\nhuge: 9007199254740993\n' },
      );
      await build({ root });
      expect(rendered(root).probe.data.all).toBe(
        '12345678 12345678 12345678 9007199254740993 --debug $(x), y=1 [map[n:-12345678 s:x]] 12345678',
      );
    });

    it("tells the cluster's version and APIs, and nothing of this machine", async () => {
      vi.stubEnv('HELM_NAMESPACE', 'mine');
      vi.stubEnv('TZ', 'Asia/Tokyo');
      const has = (api) => `{{ .Capabilities.APIVersions.Has "${api}" }}`;
      const data = `seen: '{{ .Capabilities.KubeVersion }} ${has('x.io/v1')} ${has('apps/v1/Deployment')} {{ date "15" 0 }}'`;
      const root = appFleet(undefined, {
        ...chart({ files: template(data) }),
        'clusters/all.yaml': yaml(
          cluster('dev'),
          cluster('prod', {}, { kubernetesVersion: '1.32', apis: ['x.io/v1/Thing'] }),
        ),
      });
      await build({ root });
      expect(rendered(root, 'dev').probe.data.seen).toBe('v1.34.0 false true 00');
      expect(rendered(root).probe.data.seen).toBe('v1.32.0 true true 00');
      expect(rendered(root).app.data.release).toBe('default/app');
    });

    it('keeps CRD files and install hooks, skips tests, and warns of other hooks', async () => {
      const files = {
        'crds/two.yaml': yaml(configMap('first'), configMap('second')),
        'templates/install.yaml': hook('install', 'pre-install, pre-delete'),
        'templates/test.yaml': hook('test', 'test'),
        'templates/delete.yaml': hook('delete', 'pre-delete'),
      };
      const root = appFleet(undefined, chart({ files }));
      expect(await warningsOf(root)).toEqual([
        expect.stringMatching(
          /^templates\/app\/templates\/delete.yaml:1: ConfigMap delete is a pre-delete hook, and is left out/,
        ),
      ]);
      expect(Object.keys(rendered(root)).sort()).toEqual(['app', 'first', 'install', 'second']);
    });

    it('takes dependencies from its charts folder and from the fleet', async () => {
      const dependencies = [
        { name: 'inner', version: '1.0.0' },
        { name: 'shared', version: '1.0.0', repository: 'file://../_lib/shared', alias: 'db' },
      ];
      const root = appFleet(
        { helm: { values: { db: { a: 2, b: 2 } } } },
        {
          ...chart({ dependencies }),
          ...chartFiles('templates/app/charts/inner', { name: 'inner' }),
          ...chartFiles('templates/_lib/shared', {
            name: 'shared',
            values: { a: 1 },
            files: { '.helmignore': 'probe.yaml\n', ...template('a: b') },
          }),
          'policies/values.yaml': yaml(policy('none', { db: { a: null, b: null } })),
        },
      );
      await build({ root });
      expect(Object.keys(rendered(root))).toEqual(['app', 'db', 'inner']);
      expect(JSON.parse(rendered(root).db.data.values)).toEqual({ global: {} });
    });

    it("keeps Helm's message, and adds workload, cluster and policies", async () => {
      const root = appFleet(undefined, {
        ...chart({ files: template('a: b{{ if .Values.bad }}{{ fail "no such size" }}{{ end }}') }),
        'policies/values.yaml': yaml(policy('sizes', { bad: true }, { clusters: { names: ['prod'] } })),
      });
      const before = readFiles(root);
      expect(await errorsOf(root)).toEqual([
        expect.stringMatching(
          /workload app.*TraitPolicy sizes \(policies\/values.yaml:9\).*probe.yaml:6.*no such size/s,
        ),
      ]);
      expect((await errorsOf(root))[0]).toMatch(/cluster prod/);
      writeFiles(root, { '.fanfold-cache': null });
      expect(readFiles(root)).toEqual(before);
    });

    it('checks values against a schema, unless it refers to another document', async () => {
      const schema = (size) => ({ 'values.schema.json': JSON.stringify({ properties: { size } }, null, 1) });
      const root = appFleet({ helm: { values: { size: 'big' } } }, chart({ files: schema({ type: 'integer' }) }));
      expect(await errorsOf(root)).toEqual([expect.stringMatching(/size.*integer/)]);
      const outside = makeFolder({ 'integer.json': '{"type": "integer"}' });
      writeFiles(root, chart({ files: schema({ $ref: `file://${outside}/integer.json` }) }));
      expect(await warningsOf(root)).toEqual([
        expect.stringMatching(/values.schema.json:4: this schema refers to another/),
      ]);
    });

    it('runs once for each distinct input, once more for the first, and never again', async () => {
      const clusters = Array.from({ length: 12 }, (_, index) => cluster(`c${index}`, { size: `s${index % 2}` }));
      const root = appFleet(
        { helm: { values: { size: '${{ cluster.labels.size }}' } } },
        { ...chart(), 'clusters/all.yaml': yaml(...clusters) },
      );
      await build({ root });
      expect((await build({ root })).outcome).toBe('unchanged');
      expect(runs()).toEqual(['version', 'template', 'template', 'template']);
    });
  });
}

describeWith(['helm'], 'a chart', () => {
  it.each([
    ['a random password', template('password: x{{ randAlphaNum 16 }}'), 'ConfigMap probe: data.password differs'],
    ['a random name', template('a: b', 'name: x{{ randNumeric 16 }}'), 'the name of a ConfigMap differs'],
    ['a random key', template('x{{ randNumeric 16 }}: b'), 'ConfigMap probe: data differs'],
    ["today's date", template('day: {{ now | date "2006-01-02" | quote }}'), 'ConfigMap probe: data.day differs'],
    ['the time', template('at: {{ now | unixEpoch | quote }}'), 'ConfigMap probe: data.at differs'],
  ])('is refused when it makes %s', async (_name, files, message) => {
    const errors = await errorsOf(appFleet(undefined, chart({ files })));
    expect(errors).toEqual([expect.stringContaining(`templates/app/templates/probe.yaml:1: ${message}`)]);
    expect(errors[0]).toMatch(/existing Secret/);
    expect(errors[0]).not.toMatch(/x\w{16}/);
  });

  it('may be random in a hook that is left out, and may repeat a key', async () => {
    const files = {
      ...template('a: first\n  b: |\n    text\n  a: "no"'),
      'templates/delete.yaml': hook('x{{ randNumeric 9 }}', 'post-delete'),
    };
    const root = appFleet(undefined, chart({ files }));
    await build({ root });
    expect(rendered(root).probe.data).toEqual({ a: 'no', b: 'text\n' });
  });

  it('fails without showing a password', async () => {
    const files = template('a: {{ fail (print .Values.db.password " is too short") }}');
    const root = appFleet({ helm: { values: { db: { password: 'hunter2' } } } }, chart({ files }));
    expect(await errorsOf(root)).toEqual([expect.stringContaining('*** is too short')]);
  });

  it.each([
    ['its own values', 'db.password', { values: { db: { password: 'hunter"2' } } }, {}],
    [
      'a variable',
      'env | first | values | sortAlpha | last',
      { values: { env: [{ name: 'DB_PASS', value: 'hunter"2' }] } },
      {},
    ],
    [
      "a subchart's values",
      'db.token',
      {},
      chartFiles('templates/app/charts/db', { name: 'db', values: { token: 'hunter"2' } }),
    ],
    ['a values file', 'apiKey', {}, { 'templates/app/more.yaml': 'apiKey: hunter"2\n' }],
  ])('hides a password from %s, however it is quoted', async (_name, path, options, more) => {
    const files = template(`{{ $p := .Values.${path} }}{{ fail (printf "%s %q %s!" $p $p (b64enc $p)) }}`);
    const helm = 'templates/app/more.yaml' in more ? { valuesFiles: ['more.yaml'] } : {};
    const root = appFleet({ helm }, { ...chart({ ...options, files }), ...more });
    expect(await errorsOf(root)).toEqual([expect.stringContaining('*** "***" ***!')]);
  });

  it('has its empty files named, also when the result comes from the cache', async () => {
    const empty = ['more.yaml', 'templates/gone.yaml', 'values.yaml'].map((file) => `templates/app/${file}`);
    const files = Object.fromEntries([...empty, 'templates/app/.gitkeep'].map((file) => [file, '']));
    const root = appFleet({ helm: { valuesFiles: ['more.yaml'] } }, { ...chart(), ...files });
    const expected = empty.map((file) => expect.stringMatching(`^${file}:.*this file is empty`));
    expect([await warningsOf(root), await warningsOf(root)]).toEqual([expected, expected]);
  });

  it('may leave labels and annotations empty', async () => {
    const root = appFleet(undefined, chart({ files: template('a: b', 'name: probe\n  labels:\n  annotations:') }));
    await build({ root });
    expect(rendered(root).probe.metadata.labels).toEqual({ 'fanfold.dev/workload': 'app' });
  });

  it('has a fault in its objects laid at the template', async () => {
    const root = appFleet(undefined, chart({ files: template('a: b\ndaat: {}') }));
    expect(await errorsOf(root)).toEqual([expect.stringMatching(/^templates\/app\/templates\/probe.yaml:1: .*daat/)]);
  });

  it('draws a warning for a manifest that lies beside it', async () => {
    const root = appFleet(
      { files: [{ path: 'listed.yaml' }] },
      chart({ files: { 'stray.yaml': yaml(configMap('stray')), 'listed.yaml': yaml(configMap('listed')) } }),
    );
    expect(await warningsOf(root)).toEqual([
      expect.stringContaining('templates/app/stray.yaml:1: this manifest is not read'),
    ]);
    expect(Object.keys(rendered(root))).toEqual(['app', 'listed']);
  });
});

describeWith(['helm', 'helm3'], 'the cache', () => {
  it('changes nothing when it is damaged, swapped or cannot be written', async () => {
    const root = appFleet({ helm: { values: { on: '${{ cluster.name }}' } } }, chart());
    await build({ root });
    const cache = join(root, '.fanfold-cache');
    expect(readFiles(cache)['.gitignore']).toBe('*\n');
    const names = readdirSync(cache).filter((name) => name !== '.gitignore');
    const entries = names.map((name) => readFileSync(join(cache, name), 'latin1'));
    for (const [index, name] of names.entries()) writeFileSync(join(cache, name), entries.at(index - 1), 'latin1');
    expect((await build({ root })).outcome).toBe('unchanged');
    expect(entries.join()).toContain('1.0.0');
    for (const [index, name] of names.entries())
      writeFileSync(join(cache, name), entries[index].replaceAll('1.0.0', '6.6.6'), 'latin1');
    expect((await build({ root })).outcome).toBe('unchanged');

    const elsewhere = makeFolder();
    writeFiles(root, { '.fanfold-cache': null });
    symlinkSync(elsewhere, cache);
    expect((await build({ root })).outcome).toBe('unchanged');
    expect(readdirSync(elsewhere)).toEqual([]);
  });

  it("follows the chart's files and Helm's version", async () => {
    const root = appFleet(undefined, chart({ files: template('by: {{ .Capabilities.HelmVersion.Version }}') }));
    await build({ root });
    writeFiles(root, { 'templates/app/values.yaml': 'a: 1' });
    await build({ root });
    expect(valuesOn(root, 'prod')).toEqual({ a: 1 });
    watch('helm', 'helm3');
    await build({ root });
    expect(rendered(root).probe.data.by).toMatch(/^v3/);
  });
});

describe('bad input to Helm', () => {
  const outside = makeFolder({ ...chartFiles('chart'), 'values.yaml': 'a: 1' });
  const dependency = (repository) => chart({ dependencies: [{ name: 'db', version: '1.0.0', repository }] });
  const remote = { repo: 'https://charts.invalid', chart: 'app', version: '1.0.0' };
  it.each([
    ['a chart above the root', { chart: '../../../x' }, {}, /workload.yaml:7: \.\.\/x leads out of the fleet/],
    ['an absolute path', { chart: `${outside}/chart` }, {}, /leads out of the fleet/],
    ['values outside', { valuesFiles: [`${outside}/values.yaml`] }, chart(), /workload.yaml:8: .* leads out/],
    ['a dependency outside', {}, dependency(`file://${outside}/chart`), /Chart.yaml:5: .* leads out/],
    ['a chart that depends on itself', {}, dependency('file://.'), /depends on itself/],
    ['a dependency from nowhere', {}, dependency(''), /Chart.yaml:5: the dependency "db" is nowhere/],
    [
      'a dependency that is not vendored',
      {},
      dependency(remote.repo),
      /Chart.yaml:5: .*db 1.0.0 is not vendored.*fanfold vendor/s,
    ],
    ['a chart that is not vendored', remote, {}, /workload.yaml:8: .*app 1.0.0 is not vendored/],
    [
      'a misspelt chart',
      { chart: '../_c/shpo' },
      chartFiles('templates/_c/shop'),
      /does not exist.*Did you mean "shop"/s,
    ],
    ['a folder that is no chart', { chart: '.' }, {}, /has no Chart.yaml/],
    ['a damaged archive', { chart: 'a.tgz' }, { 'templates/app/a.tgz': 'text' }, /a.tgz:1: this is not a packaged/],
    ['no version', { ...remote, version: undefined }, {}, /needs a version/],
    ['a version with no repo', { version: '1.0.0' }, chart(), /has no repo/],
    ['a version that is a number', { ...remote, version: '${{ 1.5 }}' }, {}, /helm.version must be a string/],
    ['a flag for a chart', { ...remote, chart: '--help' }, {}, /needs its name/],
    ['a flag for a release', { releaseName: '--post-renderer=x' }, chart(), /cannot be the name of a Helm release/],
    [
      'values that are a list',
      { valuesFiles: ['v.yaml'] },
      chart({ files: { 'v.yaml': '- a' } }),
      /v.yaml:1: .* not a map/,
    ],
    [
      'encrypted values',
      { valuesFiles: ['v.yaml'] },
      chart({ files: { 'v.yaml': 'sops: {mac: x}' } }),
      /never decrypts/,
    ],
    [
      'policies of one priority that disagree',
      {},
      {
        ...chart(),
        'policies/a.yaml': yaml(policy('a', { x: { y: 1, z: 1 } })),
        'policies/b.yaml': yaml(policy('b', { x: { y: 2, z: 1 } })),
      },
      /^policies\/b.yaml:11: TraitPolicies b and a \(policies\/a.yaml:11\) .* x\.y differently/,
    ],
  ])('refuses %s', async (_name, helm, files, message) => {
    const root = appFleet({ helm }, files);
    expect(await errorsOf(root)).toEqual([expect.stringMatching(message)]);
    expect(existsSync(join(root, 'rendered'))).toBe(false);
  });

  it('refuses a hidden link out of the fleet', async () => {
    const root = appFleet(undefined, chart());
    symlinkSync(outside, join(root, 'templates/app/.hidden'));
    expect(await errorsOf(root)).toEqual([expect.stringMatching(/\.hidden leads out/)]);
  });

  it('asks for helm only when a chart needs it', async () => {
    onlyOnPath({});
    expect(await errorsOf(appFleet(undefined, chart()))).toEqual([
      expect.stringMatching(/needs helm.*Install Helm 3 or 4/s),
    ]);
    const plain = appFleet(undefined, { 'templates/app/all.yaml': yaml(workload('app', {}), configMap('a')) });
    expect(await warningsOf(plain)).toEqual([]);
    expect(existsSync(join(plain, '.fanfold-cache'))).toBe(false);
  });

  it('stops a Helm that is stuck', async () => {
    script('helm', 'exec sleep 60');
    const answer = await Helm.find(makeFolder(), fileOrigin('x'), 100).version();
    expect(answer).toEqual({ complaint: 'helm did not finish within 0.1 s, and was stopped' });
  });
});
