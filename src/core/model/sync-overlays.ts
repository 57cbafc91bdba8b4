import type { JsonObject } from '../json.js';
import { type Shape, shape } from '../shape.js';

// The fields of an Argo CD Application and of a Flux Kustomization that `sync.argocd` and `sync.flux` may hold. A test
// compares them with the two projects' CRDs.

export const goDuration = (description: string): Shape<string> =>
  shape.string(`${description} A duration such as 90s, 5m or 1h30m.`.trim(), {
    pattern: '^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$',
  });
export const objectName = (description: string): Shape<string> =>
  shape.string(`${description} A name of small letters, digits and dashes.`.trim(), {
    pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$',
    maxLength: 63,
  });

const SOURCE_FIELDS = 'repoURL targetRevision tagPrefix path chart directory helm kustomize name ref';

/** The fields that say what is synced, and to where. They have a shape only so that their error can say why. */
export const RESERVED_FIELDS = {
  argocd: [
    ...['sources', 'sourceHydrator', 'destination.name', 'destination.server'],
    ...SOURCE_FIELDS.split(' ').map((each) => `source.${each}`),
  ],
  flux: ['path', 'sourceRef', 'kubeConfig'],
};

const [text, texts, flag, integer] = [shape.string(''), shape.strings(''), shape.boolean(''), shape.integer('')];
const each = (value: JsonObject, names: string): Record<string, JsonObject> =>
  Object.fromEntries(names.split(' ').map((name) => [name, value]));
const reserved = (names: string): Record<string, JsonObject> => each(shape.json('Set by Fanfold alone.'), names);
const map = (fields: Record<string, JsonObject>, ...required: string[]): JsonObject =>
  shape.object('', fields, required);
const overlay = (kind: string, fields: Record<string, JsonObject>): Shape<JsonObject> => ({
  ...map(fields),
  description: `Merged last into the spec of the workload's ${kind}.`,
});
const listOf = (...args: Parameters<typeof map>): JsonObject => shape.list('', map(...args));
const metadata = map(each(shape.stringMap(''), 'labels annotations'));
const pairs = listOf(each(text, 'name value'), 'name', 'value');

export const applicationOverlay = overlay('Application', {
  project: objectName(''),
  destination: map({ namespace: text, ...reserved('name server') }),
  source: map({
    plugin: map({
      name: text,
      env: pairs,
      parameters: listOf({ ...each(text, 'name string'), array: texts, map: shape.stringMap('') }),
    }),
    ...reserved(SOURCE_FIELDS),
  }),
  ...reserved('sources sourceHydrator'),
  ignoreDifferences: listOf(
    {
      ...each(text, 'group kind namespace name'),
      ...each(texts, 'jsonPointers jqPathExpressions managedFieldsManagers'),
    },
    'kind',
  ),
  info: pairs,
  revisionHistoryLimit: integer,
  syncPolicy: map({
    automated: map(each(flag, 'enabled prune selfHeal allowEmpty')),
    managedNamespaceMetadata: metadata,
    retry: map({
      limit: integer,
      refresh: flag,
      backoff: map({ ...each(text, 'duration maxDuration'), factor: integer }),
    }),
    syncOptions: texts,
  }),
});

const textUpTo = (maxLength: number): JsonObject => shape.string('', { minLength: 1, maxLength });
const target = map(each(text, 'group version kind namespace name labelSelector annotationSelector'));
const reference = map({ name: text }, 'name');

export const kustomizationOverlay = overlay('Kustomization', {
  ...each(goDuration(''), 'interval retryInterval timeout'),
  ...each(flag, 'prune force wait suspend ignoreMissingComponents'),
  serviceAccountName: text,
  targetNamespace: textUpTo(63),
  ...each(textUpTo(200), 'namePrefix nameSuffix'),
  ...reserved('path sourceRef kubeConfig'),
  buildMetadata: shape.list('', shape.enum('', ['originAnnotations', 'transformerAnnotations'])),
  commonMetadata: metadata,
  components: texts,
  decryption: map({ provider: shape.enum('', ['sops']), secretRef: reference, serviceAccountName: text }, 'provider'),
  deletionPolicy: shape.enum('', ['MirrorPrune', 'Delete', 'WaitForTermination', 'Orphan']),
  dependsOn: listOf(each(text, 'name namespace readyExpr'), 'name'),
  healthCheckExprs: listOf(each(text, 'apiVersion kind current inProgress failed'), 'apiVersion', 'current'),
  healthChecks: listOf(each(text, 'apiVersion kind namespace name'), 'kind', 'name'),
  ignore: listOf({ paths: texts, target }, 'paths'),
  images: listOf(each(text, 'name newName newTag digest'), 'name'),
  patches: listOf({ patch: text, target }, 'patch'),
  postBuild: map({
    substitute: shape.stringMap(''),
    substituteFrom: listOf(
      { kind: shape.enum('', ['Secret', 'ConfigMap']), name: textUpTo(253), optional: flag },
      'kind',
      'name',
    ),
    substituteStrategy: shape.enum('', ['WithVariables', 'Always']),
  }),
});
