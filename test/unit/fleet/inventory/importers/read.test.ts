import { describe, expect, it } from 'vitest';
import { Diagnostics } from '../../../../../src/core/diagnostics.js';
import { declareEntry, validName } from '../../../../../src/fleet/inventory/declare.js';
import { readEntries } from '../../../../../src/fleet/inventory/importers/read.js';

function read(content) {
  const diagnostics = new Diagnostics();
  const found = readEntries(Buffer.from(content), 'input', diagnostics)
    .flatMap((entry) => declareEntry(entry, diagnostics) ?? [])
    .map(({ kind, name, labels, spec }) => JSON.parse(JSON.stringify({ kind, name, labels, ...spec })));
  const problems = diagnostics.list().map(({ severity, line, message }) => `${line} ${severity}: ${message}`);
  return { found, problems, everything: JSON.stringify([found, diagnostics.list()]) };
}

const base64 = (text) => Buffer.from(text).toString('base64');
const argo = (rest) => `apiVersion: v1
kind: Secret
metadata:
  name: cluster-123
  labels: {argocd.argoproj.io/secret-type: cluster, env: prod}
  annotations: {argocd.argoproj.io/tracking-id: hunter2}
${rest}`;

describe('formats', () => {
  it.each([
    [
      'a ClusterProfile',
      `apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ClusterProfile
metadata: {name: eu-1, namespace: fleet, labels: {env: prod}}
status:
  version: {kubernetes: v1.33.2-gke.1}
  properties: [{name: clusterset.k8s.io, value: west}]`,
      {
        name: 'eu-1',
        labels: { env: 'prod' },
        kubernetesVersion: '1.33',
        clusterSet: 'west',
        properties: { 'clusterset.k8s.io': 'west' },
      },
    ],
    [
      'a typed list of ManagedClusters',
      `apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedClusterList
items:
- metadata: {name: edge}
  spec:
    hubAcceptsClient: true
    taints:
    - {key: gone, effect: NoSelect, timeAdded: "2026-01-01T00:00:00Z"}
    - {key: full, value: disk, effect: NoSelectIfNew}
    - {key: cluster.open-cluster-management.io/unreachable, effect: NoSelect}
  status: {clusterClaims: [{name: platform, value: AWS}]}`,
      {
        name: 'edge',
        labels: {},
        taints: [
          { key: 'gone', effect: 'NoExecute' },
          { key: 'full', value: 'disk', effect: 'NoSchedule' },
        ],
        properties: { platform: 'AWS' },
      },
    ],
    [
      'a SyncTarget',
      '{"apiVersion": "workload.kcp.dev/v1alpha1", "kind": "SyncTarget", "metadata": {"name": "a"}, "spec": {"unschedulable": true}}',
      { name: 'a', labels: {}, unschedulable: true },
    ],
    [
      'a kcp Location',
      `apiVersion: scheduling.kcp.io/v1alpha1
kind: Location
metadata: {name: europe}
spec: {instanceSelector: {matchLabels: {region: eu}}, availableSelectorLabels: [{key: cloud, values: [aws]}]}`,
      { kind: 'Location', name: 'europe', labels: {}, clusters: { matchLabels: { region: 'eu' } }, expose: ['cloud'] },
    ],
    [
      'an Argo CD Secret',
      argo(`data: {name: ${base64('prod-eu')}, config: ${base64('hunter2')}}`),
      { name: 'prod-eu', labels: { env: 'prod' } },
    ],
    [
      'a kubeconfig',
      'contexts: [{name: "arn:aws:eks:eu:1:cluster/Prod"}]\nusers: [{name: me, user: {token: hunter2}}]',
      { name: 'arn-aws-eks-eu-1-cluster-prod', labels: {}, context: 'arn:aws:eks:eu:1:cluster/Prod' },
    ],
    [
      'CSV',
      'Cluster Name,Cost Center,labels.Tier,#notes,properties.owner,apis,taints,unschedulable\na,42,A,any text,"Ops, EU",a.io/v1 b.io/v1,edge:NoSchedule,Yes',
      {
        name: 'a',
        labels: { 'cost-center': '42', Tier: 'A' },
        properties: { owner: 'Ops, EU' },
        apis: ['a.io/v1', 'b.io/v1'],
        taints: [{ key: 'edge', effect: 'NoSchedule' }],
        unschedulable: true,
      },
    ],
  ])('reads %s', (_name, text, expected) => {
    const { found, problems } = read(text);
    expect({ found, problems }).toEqual({ found: [{ kind: 'Cluster', ...expected }], problems: [] });
  });
});

it("names an Argo CD cluster that has no name after its server's host, and warns", () => {
  const { found, problems } = read(argo('stringData: {server: "https://me:hunter2/#@api.example.com/x"}'));
  expect(found).toEqual([{ kind: 'Cluster', name: 'api.example.com', labels: { env: 'prod' } }]);
  expect(problems).toEqual(['1 warning: Argo CD knows this cluster by a name that is not valid here']);
});

describe('CSV as people save it', () => {
  const clean = 'name,env,version\na,prod,1.30\nb,,1.34\n';
  it.each([
    ['semicolons and decimal commas', 'name;env;version\na;prod;1,30\nb;;1,34'],
    ['tabs', clean.replaceAll(',', '\t')],
    ['empty rows and comments', 'name,env,version\n\n,,\na,prod,1.30\n# gone,x,y\nb,,1.34\n,,\n'],
    ['a title', `Cluster,,\n"Our fleet, as of May\n\n${clean}`],
    ["Excel's hint", `sep=,\n${clean}`],
    ['a BOM and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['spaces, capitals and empty columns', ', Name ,ENV,Version,\n,a\u00a0, "prod" ,V1.30,\n,b,,1.34,'],
    ['a repeated header', 'name,env,version\na,prod,1.30\nname,env,version\nb,,1.34'],
  ])('%s', (_name, text) => {
    expect(read(text)).toEqual(read(clean));
    expect(read(text).found.map((each) => each.kubernetesVersion)).toEqual(['1.30', '1.34']);
  });
});

describe('bad input is named, and no credential shows', () => {
  it.each([
    ['an empty file', '', '1 error: this file describes no cluster'],
    ['a workbook', 'PK\x03\x04', '1 error: this is a workbook or an archive'],
    ['a lost zero', 'title\n\nname,version\na,1.3', '4 error: the cell under "version" is not valid'],
    ['free text', 'name,url\na,https://me:hunter2@a\nb,b c', '2 error: the cell under "url" is not valid'],
    ['an open quote', 'name,env\na,b\nc,"hunter2\n', '3 error: a quoted cell in this row does not end properly'],
    ['a long row', 'name,env\na,b,hunter2', '2 error: cell 3 of this row is under no title'],
    ['a short row', 'name,env\nTotal: 1', "2 error: this row has only 1 of the header's 2 cells"],
    ['totals', 'name,nodes\na,1\nTotal,1', '3 warning: this row is skipped as a row of totals'],
    ['a failed formula', 'name,env\n#REF!,prod', "2 error: this row has a spreadsheet's error for a name"],
    [
      'two lines for a name',
      'name\n"a\nb"',
      '2 error: this cluster has a line break or another control character in its name',
    ],
    ['no name', 'name,env\n,prod', '2 error: this cluster has no name'],
    ['twin columns', 'name,Env,env\na,b,c', '1 error: the columns "Env" and "env" mean the same'],
    [
      'a token column',
      'name,Bearer Token\na,hunter2',
      '1 warning: the column "Bearer Token" is left out, since it may hold credentials',
    ],
    [
      'a password in a URL',
      'name,properties.db\na,pg://me:hunter2@db',
      '2 warning: "db" is left out, since it may hold a credential',
    ],
    [
      'a password in a context',
      'contexts:\n- name: https://me:hunter2@a',
      '2 error: this cluster has a name that may hold a credential',
    ],
    [
      'a name that Argo CD must learn',
      argo('stringData: {name: Prod EU}'),
      '1 warning: Argo CD knows this cluster by a name that is not valid here',
    ],
    ['broken YAML', argo('stringData: {config: *hunter2}'), '7 error: this is not valid YAML or JSON'],
  ])('%s', (_name, text, problem) => {
    const { problems, everything } = read(text);
    expect(problems).toEqual([problem]);
    expect(everything).not.toContain('hunter2');
  });
});

it.each([
  ['gke_shop_europe-west1_Main', /^gke-shop-europe-west1-main$/],
  ['admin@Zürich ', /^admin-zurich$/],
  ['x'.repeat(70), /^x{54}-[0-9a-f]{8}$/],
  ['aux.eu', /^aux-eu-[0-9a-f]{8}$/],
  ['東京', /^cluster-[0-9a-f]{8}$/],
])('makes a valid name of %s', (original, expected) => {
  expect(validName(original)).toMatch(expected);
});

it("takes an Argo CD Secret's annotations as properties, and names those that may hold its credential", () => {
  const config = '{"bearerToken":"hunter2"}';
  const risky = {
    'kubectl.kubernetes.io/last-applied-configuration': '{}',
    'example.com/original': JSON.stringify({ data: { config: base64(config) } }),
    'example.com/packed': base64(config.repeat(9)),
    note: 'it is hunter2',
    api_token: 'hunter3',
    repo: 'https://me:hunter4@example.com',
  };
  const properties = { domain: 'eu.example.com', role: 'arn:aws:iam::1:role/dns', empty: '' };
  const metadata = {
    name: 'a',
    labels: { 'argocd.argoproj.io/secret-type': 'cluster' },
    annotations: { ...properties, ...risky },
  };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { name: 'eu', config } };
  const { found, problems, everything } = read(JSON.stringify(secret));
  expect(found).toEqual([{ kind: 'Cluster', name: 'eu', labels: {}, properties }]);
  expect(problems.map((each) => each.split('"')[1]).sort()).toEqual(Object.keys(risky).sort());
  expect(everything).not.toContain('hunter');
});
