// An Argo CD repository that uses each generator, both template syntaxes and each kind of source.
import { configMap, deployment, service, yaml } from './fleets.js';

export const OWN = 'https://kubernetes.default.svc';
export const AUTOMATIC = { automated: { prune: true, selfHeal: true }, syncOptions: ['CreateNamespace=true'] };
const FINALIZERS = ['resources-finalizer.argocd.argoproj.io'];

const argo = (kind, name, spec, metadata) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind,
  metadata: { name, namespace: 'argocd', ...metadata },
  spec,
});

export const builders = (repoURL = 'https://git.example.com/ops.git') => {
  const specOf = ({ source, sources, namespace = 'shop', to = { server: OWN }, ...rest }) => ({
    project: 'default',
    source: source && { repoURL, targetRevision: 'HEAD', ...source },
    sources: sources?.map((each) => ({ repoURL, targetRevision: 'HEAD', ...each })),
    destination: { ...to, namespace },
    syncPolicy: AUTOMATIC,
    ...rest,
  });
  return {
    git: (rest) => ({ git: { repoURL, revision: 'HEAD', ...rest } }),
    application: (name, spec, metadata = {}) =>
      argo('Application', name, specOf(spec), { finalizers: FINALIZERS, ...metadata }),
    applicationSet: (name, generators, { name: each, ...spec }, more = {}) =>
      argo('ApplicationSet', name, { generators, template: { metadata: { name: each }, spec: specOf(spec) }, ...more }),
  };
};

export const clusterSecret = (name, labels = {}, annotations = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, labels: { 'argocd.argoproj.io/secret-type': 'cluster', ...labels }, annotations },
  stringData: { name, server: `https://${name}.example.com`, config: '{"bearerToken":"hunter2"}' },
});

/** The labels and the annotations of the two clusters' Secrets. */
export const FACTS = {
  'staging-1': [{ env: 'staging', size: '1' }, { domain: 'staging.example.com' }],
  'prod-1': [
    { env: 'prod', size: '2' },
    { domain: 'example.com', tier: 'gold' },
  ],
};

const WEB = `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      containers:
      - {name: web, image: example.com/web:1, env: [{name: VALUES, value: {{ toJson .Values | quote }}}]}
`;

export function argoRepository(repoURL = undefined) {
  const { git, application, applicationSet } = builders(repoURL);
  const wave = (number) => ({ annotations: { 'argocd.argoproj.io/sync-wave': `${number}` } });
  const withEnv = { selector: { matchExpressions: [{ key: 'env', operator: 'Exists' }] } };
  const helm = {
    ignoreMissingValueFiles: true,
    valueFiles: ['$values/values/{{metadata.labels.env}}.yaml', '$values/values/{{name}}.yaml'],
    values: 'host: web.{{metadata.annotations.domain}}\nreplicas: {{metadata.labels.size}}\nlevel: {{values.level}}',
    parameters: [
      { name: 'ports[1].open', value: 'true' },
      { name: 'notes.a\\.b', value: 'x,y in $ARGOCD_APP_NAMESPACE' },
      { name: 'tag', value: '12', forceString: true },
      { name: 'zones', value: '{a,2}' },
    ],
    fileParameters: [{ name: 'motd', path: 'motd.txt' }],
  };
  const levels = [
    { clusters: { ...withEnv, values: { level: 'debug' } } },
    { clusters: { selector: { matchLabels: { env: 'prod' } }, values: { level: 'warn' } } },
  ];
  const kustomize = {
    namePrefix: '{{.name}}-',
    images: ['example.com/agent=example.com/mirror:2'],
    commonLabels: { env: '{{.metadata.labels.env}}' },
    commonAnnotations: { tier: '{{ default "plain" .metadata.annotations.tier }}' },
  };
  const templatePatch = `{{- if eq .metadata.labels.env "prod" }}
spec:
  syncPolicy:
    automated: {prune: false}
{{- end }}`;
  return {
    'root.yaml': yaml(application('root', { source: { path: 'argocd' }, namespace: 'argocd' })),
    'argocd/web.yaml': yaml(
      applicationSet('web', [{ merge: { mergeKeys: ['server'], generators: levels } }], {
        name: '{{name}}-web',
        sources: [{ ref: 'values' }, { path: 'charts/web', helm }],
        to: { server: '{{server}}' },
        namespace: 'web',
      }),
    ),
    'argocd/addons.yaml': yaml(
      applicationSet(
        'addons',
        [
          {
            matrix: {
              generators: [
                git({ directories: [{ path: 'addons/*' }, { path: 'addons/old', exclude: true }] }),
                { clusters: withEnv },
              ],
            },
          },
        ],
        {
          name: '{{.path.basename}}-{{.name}}',
          source: { path: '{{.path.path}}', kustomize },
          to: { name: '{{.name}}' },
          namespace: '{{index .path.segments 1}}',
        },
        { goTemplate: true, templatePatch },
      ),
    ),
    'argocd/teams.yaml': yaml(
      applicationSet(
        'teams',
        [{ ...git({ files: [{ path: 'teams/*.json' }] }), selector: { matchLabels: { 'team.active': 'true' } } }],
        {
          name: '{{ .team.name | normalize }}',
          source: { path: 'teams/base', directory: { recurse: true, exclude: '{drafts/*,*.txt}' } },
          to: { name: '{{ .no.such.key | default .cluster }}' },
          namespace: '{{ slugify 9 .team.name }}',
        },
        { goTemplate: true },
      ),
    ),
    'argocd/dns.yaml': yaml(
      applicationSet(
        'dns',
        [{ list: { elements: Object.keys(FACTS).map((cluster) => ({ cluster })) } }],
        { name: 'dns-{{cluster}}', source: { path: 'dns/{{cluster}}' }, to: { name: '{{cluster}}' }, namespace: 'dns' },
        { syncPolicy: { preserveResourcesOnDeletion: true } },
      ),
    ),
    'argocd/shop.yaml': yaml(
      application(
        'db',
        {
          source: { path: 'db', kustomize: { namePrefix: 'new-', replicas: [{ name: 'db', count: 2 }] } },
          to: { name: 'prod-1' },
        },
        wave(-1),
      ),
      application('shop', { source: { path: 'shop' }, to: { name: 'prod-1' } }),
    ),
    'charts/web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'charts/web/motd.txt': 'hello\n',
    'charts/web/templates/web.yaml': WEB,
    'values/prod.yaml': '# For production.\nports: [{number: 80}, {number: 443}]\n',
    'values/staging.yaml': 'ports: [{number: 80}, {number: 443}]\nslow: true\n',
    'values/qa.yaml': 'qa: true\n',
    'addons/agent/kustomization.yaml': 'resources: [agent.yaml]\n',
    'addons/agent/agent.yaml': yaml(deployment('agent'), service('agent')),
    'addons/old/kustomization.yaml': 'resources: [missing.yaml]\n',
    'teams/a/config.json': '{"cluster": "prod-1", "team": {"name": "Team_A.west", "active": true}}',
    'teams/b/config.json': '{"cluster": "prod-1", "team": {"name": "b", "active": false}}',
    'teams/base/deep/quota.yaml': yaml(configMap('quota')),
    'teams/base/drafts/next.yaml': yaml(configMap('next')),
    'teams/base/notes.yaml': 'not: a manifest\n',
    'dns/prod-1/zone.yaml': yaml(configMap('zone', { zone: 'prod' })),
    'dns/staging-1/zone.yaml': yaml(configMap('zone', { zone: 'staging' })),
    'db/kustomization.yaml': 'namePrefix: old-\nresources: [db.yaml]\n',
    'db/db.yaml': yaml(deployment('db')),
    'shop/shop.yaml': `# The shop.\n${yaml(deployment('shop'), configMap('shop', { a: '1', b: '2' }))}`,
  };
}
