import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { appFleet, chartFiles, errorsOf, onlyOnPath, rendered, warningsOf } from '../../../support/charts.js';
import { configMap, job, yaml } from '../../../support/fleets.js';
import { makeFolder } from '../../../support/folders.js';
import { describeWith, findTool } from '../../../support/tools.js';

const chart = (options) => chartFiles('templates/app', options);
/** A template whose ConfigMap holds what each of these texts gives. */
const showing = (name, texts) => ({
  [`templates/${name}.yaml`]: `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata:\n${Object.entries(
    texts,
  )
    .map(([key, text]) => `  ${key}: |-\n    ${text}\n`)
    .join('')}`,
});
const map = Object.fromEntries([...'qwertyuiopasdfghjklz'].map((key) => [key, key.toUpperCase()]));
const SORTED = 'adefghijklopqrstuwyz';
const probe = showing('probe', {
  keys: '{{ keys .Values.map | join "" }}',
  apis: '{{ .Capabilities.APIVersions.Has "policy/v1beta1" }} {{ .Capabilities.APIVersions.Has "policy/v1" }}',
});
const probed = { keys: SORTED, apis: 'false true' };

for (const tool of ['helm', 'helm3']) {
  describeWith([tool], `with ${tool}, a chart`, () => {
    it('gets maps in order, and only the APIs that its cluster serves', async () => {
      onlyOnPath({ helm: tool });
      const cases = {
        piped: ['{{ .Values.map | keys | join "" }}', SORTED],
        ranged: ['{{ range $i, $v := values .Values.map -}} {{ lower $v }} {{- end }}', SORTED],
        nested: ['{{ join "" (.Values.map | values) | lower }}{{ len (values dict) }}', `${SORTED}0`],
        tpl: ['{{ tpl (print .Values.listed) . }}', SORTED],
        verbatim: ['{{ .Values.listed }}', '{{ keys .Values.map | join "" }}'],
        words: ['keys {{ "keys }}" }}{{/* keys " */}}', 'keys keys }}'],
        variable: ['{{ $c := .Capabilities }}{{ printf "batch/%s" "v1beta1" | $c.APIVersions.Has }}', 'false'],
        list: ['{{ has "extensions/v1beta1" $.Capabilities.APIVersions }}', 'false'],
        own: ['{{ .Capabilities.APIVersions.Has (print "a.example" "/v1") }}', 'true'],
      };
      const packed = makeFolder(chartFiles('sub', { name: 'sub', values: { map }, files: probe }));
      execFileSync(findTool(tool), ['package', 'sub'], { cwd: packed });
      const texts = Object.fromEntries(Object.entries(cases).map(([key, [text]]) => [key, text]));
      const files = {
        ...showing('cases', texts),
        'crds/a.yaml': yaml(crd('integer')),
        'charts/sub-1.0.0.tgz': readFileSync(join(packed, 'sub-1.0.0.tgz')),
      };
      const root = appFleet({ helm: { values: { listed: cases.verbatim[1] } } }, chart({ values: { map }, files }));
      expect(await warningsOf(root)).toEqual([]);
      expect(rendered(root).cases.data).toEqual(
        Object.fromEntries(Object.entries(cases).map(([key, [, result]]) => [key, result])),
      );
      expect(rendered(root).probe.data).toEqual(probed);
    });

    it('is warned of each field that follows the clock or a die, with or without the cache', async () => {
      onlyOnPath({ helm: tool });
      const texts = {
        year: '{{ tpl .Values.year . }}',
        second: '{{ tpl (.Files.Get "second.txt") . }}',
        coin: '{{ randInt 0 2 }}',
        steady: '{{ tpl "from now on" . }}',
      };
      const files = { ...showing('probe', texts), 'second.txt': '{{ now.Unix }}' };
      const root = appFleet({}, chart({ values: { year: '{{ dateInZone "2006" now "UTC" }}' }, files }));
      const expected = [expect.stringContaining('probe: data.coin, data.second and data.year comes from the clock')];
      expect([await warningsOf(root), await warningsOf(root)]).toEqual([expected, expected]);
    });
  });
}

function crd(type) {
  const versions = [
    {
      name: 'v1',
      served: true,
      storage: true,
      schema: { openAPIV3Schema: { type: 'object', properties: { a: { type } } } },
    },
  ];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'crates.a.example' },
    spec: { group: 'a.example', scope: 'Namespaced', names: { kind: 'Crate', plural: 'crates' }, versions },
  };
}

describeWith(['helm', 'kustomize'], 'a chart in an overlay', () => {
  it('gets the same corrections', async () => {
    const root = appFleet(
      {},
      {
        'templates/app/kustomization.yaml': yaml({ helmCharts: [{ name: 'app', releaseName: 'one' }] }),
        ...chartFiles('templates/app/charts/app', { values: { map }, files: probe }),
      },
    );
    expect(await warningsOf(root)).toEqual([]);
    expect(rendered(root).probe.data).toEqual(probed);
  });
});

describeWith(['helm'], 'an object that a chart has twice', () => {
  const hook = (name, when, data = {}) => configMap(name, data, { annotations: { 'helm.sh/hook': when } });
  const withCrd = (name, type) =>
    chartFiles(`templates/app/charts/${name}`, { name, files: { 'crds/a.yaml': yaml(crd(type)) } });

  it('is kept once, as Helm would leave it', async () => {
    const twins = yaml(
      ...[configMap('same'), configMap('same')],
      ...[hook('lasting', 'pre-install'), configMap('lasting')],
      ...[hook('both', 'pre-install'), hook('both', 'pre-upgrade')],
      ...[hook('either', 'post-upgrade', { a: 'upgrade' }), hook('either', 'post-install', { a: 'install' })],
    );
    const files = { 'templates/twins.yaml': twins };
    const root = appFleet({}, { ...chart({ files }), ...withCrd('a', 'integer'), ...withCrd('b', 'integer') });
    expect(await warningsOf(root)).toEqual([expect.stringContaining('either is one hook for an install and another')]);
    const { lasting, both, either, ...rest } = rendered(root);
    expect(lasting.metadata.annotations).not.toHaveProperty(['helm.sh/hook']);
    expect([both.metadata.annotations['helm.sh/hook'], either.data.a]).toEqual(['pre-install,pre-upgrade', 'install']);
    expect(Object.keys(rest)).toEqual(expect.arrayContaining(['same', 'crates.a.example']));
  });

  it('is named where something is lost', async () => {
    const setup = job('setup', 'example.com/setup:1', { 'helm.sh/hook': 'pre-install' });
    const files = { 'templates/twins.yaml': yaml(hook('early', 'pre-install'), configMap('early'), setup) };
    const root = appFleet({}, { ...chart({ files }), ...withCrd('a', 'integer'), ...withCrd('b', 'string') });
    expect(await warningsOf(root)).toEqual([
      expect.stringMatching(/crates.a.example differs from its copy in templates\/app\/charts\/.\/crds/),
      expect.stringContaining('early is both a hook and an ordinary object'),
    ]);
  });

  it('is refused if both copies are ordinary and differ', async () => {
    const files = { 'templates/twins.yaml': yaml(configMap('a'), configMap('a', { other: 'value' })) };
    expect(await errorsOf(appFleet({}, chart({ files })))).toEqual([expect.stringContaining('is also defined at')]);
  });
});
