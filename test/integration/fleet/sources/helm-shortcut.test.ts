import { beforeEach, expect, it } from 'vitest';
import { build } from '../../../../src/index.js';
import { appFleet, chartFiles, errorsOf, rendered, watch } from '../../../support/charts.js';
import { cluster, traitPolicy, yaml } from '../../../support/fleets.js';
import { writeFiles } from '../../../support/folders.js';
import { describeWith } from '../../../support/tools.js';

const NAMES = ['a', 'b', 'c', 'd', 'e'];
const clusters = (more = {}) => ({
  'clusters/all.yaml': yaml(
    ...NAMES.map((name) => cluster(name, {}, { properties: { values: { name, ...more[name] } } })),
  ),
});
const fleet = (files, more) =>
  appFleet(undefined, {
    ...clusters(more),
    'policies/values.yaml': yaml(
      traitPolicy('values', { workloads: {}, values: { own: '${{ cluster.properties.values }}' } }),
    ),
    ...files,
  });
const probe = (data) => ({
  'templates/probe.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: probe\ndata:\n  ${data}\n`,
});
const crd = (kind) => ({
  [`crds/${kind}.yaml`]: yaml({
    ...{ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' },
    metadata: { name: `${kind.toLowerCase()}s.example.com` },
    spec: {
      ...{ group: 'example.com', scope: 'Namespaced', names: { kind, plural: `${kind.toLowerCase()}s` } },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  }),
});
const crdsOn = (root, name) => Object.keys(rendered(root, name)).filter((each) => each.endsWith('.example.com'));

for (const tool of ['helm', 'helm3']) {
  describeWith([tool], `a chart that differs on every cluster, with ${tool}`, () => {
    let runs;
    beforeEach(() => {
      const commands = watch('helm', tool);
      runs = () => commands().filter((command) => command === 'template').length;
    });

    it('runs once for each, also if it could use chance, and brings the CRDs of the subcharts that are on', async () => {
      const dependencies = [{ name: 'db', version: '1.0.0', condition: 'own.db' }];
      const password = probe('password: {{ if .Values.own.random }}{{ randAlpha 20 }}{{ else }}given{{ end }}');
      const root = fleet(
        {
          ...chartFiles('templates/app', { dependencies, files: { ...crd('Widget'), ...password } }),
          ...chartFiles('templates/app/charts/db', { name: 'db', files: crd('Table') }),
        },
        { b: { db: false }, e: { db: false } },
      );
      await build({ root });
      const [both, one] = [['tables.example.com', 'widgets.example.com'], ['widgets.example.com']];
      expect(NAMES.map((name) => crdsOn(root, name))).toEqual([both, one, both, both, one]);
      expect(runs()).toBe(NAMES.length + 2);
    });

    it('is refused if it uses chance on one cluster alone, and the work for the others is kept', async () => {
      const files = probe('password: {{ if .Values.own.random }}{{ randAlpha 20 }}{{ else }}given{{ end }}');
      const root = fleet(chartFiles('templates/app', { files }), { d: { random: true } });
      expect(await errorsOf(root)).toEqual([
        expect.stringMatching(/data\.password differs from one run.*on cluster d/),
      ]);
      const before = runs();
      writeFiles(root, clusters());
      await build({ root });
      expect(runs() - before).toBe(2);
    });

    it('is told of its own CRDs without a second run for each cluster', async () => {
      const files = { ...crd('Widget'), ...probe('has: "{{ .Capabilities.APIVersions.Has "example.com/v1" }}"') };
      const root = fleet(chartFiles('templates/app', { files }));
      await build({ root });
      expect(NAMES.map((name) => rendered(root, name).probe.data.has)).toEqual(NAMES.map(() => 'true'));
      expect(runs()).toBe(NAMES.length + 2);
    });
  });
}

describeWith(['helm'], 'whichever cluster comes first', () => {
  const two = (files, a, b) =>
    fleet({
      ...files,
      'clusters/all.yaml': yaml(
        ...Object.entries({ a, b }).map(([name, values]) => cluster(name, {}, { properties: { values } })),
      ),
    });

  it('a subchart that is not declared switches the CRDs of its own dependencies', async () => {
    const needing = (name, more) => ({ dependencies: [{ name, version: '1.0.0', ...more }] });
    const files = {
      ...chartFiles('templates/app', needing('other')),
      ...chartFiles('templates/app/charts/other', { name: 'other' }),
      ...chartFiles('templates/app/charts/own', { name: 'own', ...needing('db', { condition: 'db.enabled' }) }),
      ...chartFiles('templates/app/charts/own/charts/db', { name: 'db', files: crd('Table') }),
    };
    const root = two(files, { db: { enabled: true } }, { db: { enabled: false } });
    await build({ root });
    expect([crdsOn(root, 'a'), crdsOn(root, 'b')]).toEqual([['tables.example.com'], []]);
  });

  it('chance is found in a call that a template puts together from a value', async () => {
    const files = probe('password: {{ tpl (printf "{{ %s }}" .Values.own.call) . | quote }}');
    const root = two(chartFiles('templates/app', { files }), { call: '1' }, { call: 'randAlpha 20' });
    expect(await errorsOf(root)).toEqual([expect.stringMatching(/data\.password differs from one run.*on cluster b/)]);
  });

  it('a chart may insist on an API of its own CRDs', async () => {
    const check = '{{ if and .Values.own.insists (not (.Capabilities.APIVersions.Has "example.com/v1")) }}';
    const files = { ...crd('Widget'), ...probe(`has: it${check}{{ fail "no" }}{{ end }}`) };
    const root = two(chartFiles('templates/app', { files }), { insists: true }, {});
    await build({ root });
    expect(rendered(root, 'a').probe.data.has).toBe('it');
  });
});
