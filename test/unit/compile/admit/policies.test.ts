import { expect, it } from 'vitest';
import { mergeDeep } from '../../../../src/core/json.js';
import { toYaml } from '../../../../src/core/kube/yaml/write.js';
import { binding, built, deployment, namespace, ours, policy, rulesFor } from '../../../support/admission.js';

const small = { validations: [{ expression: 'object.spec.replicas < 3', message: 'Too many' }] };
const big = deployment('web', { namespace: 'shop', replicas: 3 });
const shop = namespace('shop', { tier: 'front' });
const limits = (name, max, more = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'shop', labels: { limits: 'yes' }, ...more },
  data: { max },
});
const byParams = {
  paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
  validations: [{ expression: 'object.spec.replicas <= int(params.data.max)' }],
};
const paramRef = (more) => ({ paramRef: { parameterNotFoundAction: 'Deny', ...more } });
const checking = (expression, more) => ({ validations: [{ expression }], ...more });
const inNamespaces = (matchLabels) => ({ matchResources: { namespaceSelector: { matchLabels } } });
const matching = (more, rest) => ({
  ...small,
  matchConstraints: { resourceRules: rulesFor('deployments', more), ...rest },
});
const webhook = (resource) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'MutatingWebhookConfiguration',
  metadata: { name: 'fixer' },
  webhooks: [
    {
      name: 'fix.example.com',
      rules: rulesFor(resource),
      clientConfig: { url: 'https://example.com' },
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    },
  ],
});
const kyverno = (kind, action) => ({
  apiVersion: 'kyverno.io/v1',
  kind: 'ClusterPolicy',
  metadata: { name: 'fixer' },
  spec: { rules: [{ name: 'a', match: { any: [{ resources: { kinds: [kind] } }] }, [action]: {} }] },
});
const FLUX_NAME = 'kustomize.toolkit.fluxcd.io/name';
const without = (key) => ({
  matchResources: { objectSelector: { matchExpressions: [{ key, operator: 'DoesNotExist' }] } },
});

const refused =
  /^error templates\/app.yaml: replicas: 3: Deployment shop\/web: spec.replicas breaks ValidatingAdmissionPolicy p: /;
const notChecked = (why) =>
  new RegExp(`^warning templates/app.yaml: .*ValidatingAdmissionPolicy \\w+ is not checked.*${why}`);

it.each([
  ['a violation', small, {}, [shop], refused],
  ['the action Warn', small, { validationActions: ['Warn'] }, [shop], /^warning .*Too many/],
  ['the action Audit', small, { validationActions: ['Audit'] }, [shop]],
  ['a binding for another policy', small, { policyName: 'q' }, [shop], notChecked('the policy is not in the output')],
  ['a Namespace that is selected', small, inNamespaces({ tier: 'front' }), [shop], refused],
  ['a Namespace that is not', small, inNamespaces({ tier: 'back' }), [shop]],
  [
    'a Namespace that is not rendered',
    small,
    inNamespaces({ tier: 'front' }),
    [],
    notChecked('its labels are not known'),
  ],
  ['the same, picked by name', small, inNamespaces({ 'kubernetes.io/metadata.name': 'shop' }), [], refused],
  ['the same, where the object passes anyway', checking('true'), inNamespaces({ tier: 'front' }), []],
  [
    'the label that Fanfold adds',
    small,
    { matchResources: { objectSelector: { matchLabels: { 'fanfold.dev/workload': 'app' } } } },
    [],
    refused,
  ],
  ['an exclusion', small, { matchResources: { excludeResourceRules: rulesFor('*', { resourceNames: ['web'] }) } }, []],
  ['updates only', matching({ operations: ['UPDATE'] }), {}, []],
  ['another scope', matching({ scope: 'Cluster' }), {}, []],
  ['a version that is not served', matching({ apiVersions: ['v1beta1'] }), {}, []],
  ['parameters beside the object', byParams, paramRef({ name: 'a' }), [limits('a', '2')], refused],
  [
    'parameters that allow it',
    byParams,
    paramRef({ name: 'a', namespace: 'x' }),
    [limits('a', '2'), limits('a', '3', { namespace: 'x' })],
  ],
  [
    'every parameter that is selected',
    byParams,
    paramRef({ selector: { matchLabels: { limits: 'yes' } } }),
    [limits('a', '5'), limits('b', '2')],
    refused,
  ],
  [
    'parameters that are not rendered',
    byParams,
    paramRef({ name: 'a' }),
    [],
    notChecked('its parameters are not in the output'),
  ],
  [
    'an error',
    checking('object.spec.paused'),
    {},
    [],
    /^error .*cannot be evaluated, as object.spec.paused is not set/,
  ],
  ['an error that is ignored', checking('object.spec.paused', { failurePolicy: 'Ignore' }), {}, []],
  [
    'a false condition beside a broken one',
    {
      ...small,
      matchConditions: [
        { name: 'a', expression: 'object.no' },
        { name: 'b', expression: 'false' },
      ],
    },
    {},
    [],
  ],
  [
    'a condition on the user',
    { ...small, matchConditions: [{ name: 'a', expression: "request.userInfo.username != 'a'" }] },
    {},
    [],
    notChecked('request.userInfo'),
  ],
  [
    'the authorizer',
    checking("authorizer.group('').resource('pods').check('get').allowed()"),
    {},
    [],
    notChecked('authorizer'),
  ],
  [
    'the authorizer, where the rest decides',
    checking("authorizer.path('/').check('get').allowed() || object.spec.replicas == 3"),
    {},
    [],
  ],
  ['a function that we lack', checking('object.spec.isFine()'), {}, [], notChecked('isFine')],
  ['syntax that we lack', checking('[?object.spec.?paused].size() == 0'), {}, [], notChecked('cannot read it')],
  ['a rule that runs too long', checking('lists.range(300000).size() > 0'), {}, [], notChecked('200,000 steps')],
  [
    'a rule that does not compile',
    checking('object.spec.replicas <'),
    {},
    [],
    /^error .*expression: object.spec.replicas <: .*does not compile/,
  ],
  ['a webhook that may mend it', small, {}, [webhook('deployments')], /^warning .*Too many/],
  ['a label that Flux adds', checking(`'${FLUX_NAME}' in object.metadata.labels`), {}, [], notChecked('a sync tool')],
  ['the same in a selector', small, without(FLUX_NAME), [], notChecked('picks objects by a label')],
  ['any other label in a selector', small, without('team'), [], refused],
  [
    'the request for a Namespace',
    checking("request.namespace == 'shop'", { matchConstraints: { resourceRules: rulesFor('namespaces') } }),
    {},
    [shop],
  ],
  ['a webhook for something else', small, {}, [webhook('services')], refused],
])('judges %s', async (_, spec, bound, more, expected) => {
  const { diagnostics } = await built([policy('p', spec), binding('p', bound), big, ...more]);
  expect(diagnostics).toEqual(expected ? [expect.stringMatching(expected)] : []);
});

it.each([
  ['apps/v1/Deployment', 'mutate', false],
  ['Pod', 'mutate', false],
  ['Service', 'mutate', true],
  ['Deployment', 'validate', true],
])("takes Kyverno's rule for %s that has %s for a mutation, or fails: %s", async (kind, action, failed) => {
  expect(await built([policy('p', small), binding('p'), big, kyverno(kind, action)])).toMatchObject({ failed });
});

const image = (test) => checking(`object.spec.template.spec.containers[0].${test}`);
it.each([
  ['an expression', checking('object.spec.replicas <= ${MAX}'), {}, {}, 'still to fill in'],
  ['a text in one', image("image.startsWith('${REGISTRY}')"), {}, {}, 'still to fill in'],
  ['a binding', small, without('${KEY}'), {}, 'still to fill in'],
  ['a name', checking("object.metadata.name.matches('^[a-z-]+$')"), {}, { metadata: { name: 'a-${B}' } }, 'name'],
  ['a label', small, without('team'), { metadata: { labels: { team: '${TEAM}' } } }, 'picks objects by a label'],
  [
    'an image, which gives a default',
    image("imagePullPolicy != 'Always'"),
    {},
    deployment('web', { container: { image: '${IMAGE}' } }),
    'imagePullPolicy',
  ],
])('does not refuse over a variable that Flux will fill in %s', async (_, spec, bound, change, why) => {
  const sync = { flux: { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'values' }] } } };
  const objects = [ours('Workload', 'app', { substitute: {}, sync }), policy('p', spec), binding('p', bound)];
  const { diagnostics } = await built([...objects, mergeDeep(big, change)], { output: { flux: { source: 'fleet' } } });
  expect(diagnostics).toEqual([expect.stringMatching(notChecked(why))]);
});

it('needs a binding', async () => expect((await built([policy('p', small), big])).diagnostics).toEqual([]));

it('judges an update against the previous output', async () => {
  const guard = [
    policy('p', checking('oldObject == null || object.spec.replicas >= oldObject.spec.replicas')),
    binding('p'),
  ];
  const after = await built([...guard, deployment('web', { namespace: 'shop', replicas: 4 })]);
  expect((await built([...guard, big], { after })).diagnostics).toEqual([expect.stringMatching(refused)]);
  const forced = mergeDeep(big, { metadata: { annotations: { 'kustomize.toolkit.fluxcd.io/force': 'enabled' } } });
  expect((await built([...guard, forced], { after })).diagnostics).toEqual([]);
});

it('is an error only where the build changes the object, or something that judges it', async () => {
  const [rule, bound] = [policy('p', byParams), binding('p', paramRef({ name: 'a' }))];
  const objects = [rule, bound, limits('a', '2'), big];
  const after = await built(objects, { validation: 'off' });
  expect(await built([...objects, limits('other', '1')], { after })).toMatchObject({
    failed: false,
    remedies: [expect.stringContaining('already published')],
  });
  for (const [index, object] of objects.entries()) {
    const changed = objects.with(index, { ...object, metadata: { ...object.metadata, annotations: { a: 'b' } } });
    expect((await built(changed, { after })).diagnostics, object.kind).toEqual([expect.stringMatching(refused)]);
  }
  expect((await built(objects, { validation: 'warn' })).diagnostics).toEqual([expect.stringMatching(/^warning/)]);
  expect(after.diagnostics).toEqual([]);
});

it("shows no value of a Secret that is a policy's parameter", async () => {
  const secret = { ...limits('a', 'aHVudGVyMg=='), kind: 'Secret' };
  const spec = {
    paramKind: { apiVersion: 'v1', kind: 'Secret' },
    variables: [{ name: 'word', expression: 'params.data.max' }],
    validations: [
      { expression: "variables.word == ''", messageExpression: "'it is ' + variables.word", message: 'Wrong word' },
    ],
  };
  const { diagnostics } = await built([policy('p', spec), binding('p', paramRef({ name: 'a' })), big, secret]);
  expect(diagnostics).toEqual([expect.stringMatching(/: Wrong word \(on cluster one\)$/)]);
});

it('shows a Rule that a Secret is encrypted, and a policy the Secret as it is after decryption', async () => {
  const secret = {
    ...limits('a', 'ENC[AES256_GCM,data:a]'),
    kind: 'Secret',
    sops: { mac: 'ENC[a]', version: '3.9.0' },
  };
  const spec = checking('!has(object.sops)', { matchConstraints: { resourceRules: rulesFor('secrets') } });
  const policies = [ours('Rule', 'encrypted', { objects: { kind: 'Secret' }, check: 'has(object.sops)' })];
  const files = { 'templates/word.yaml': toYaml(secret) };
  expect((await built([policy('p', spec), binding('p')], { policies, files })).diagnostics).toEqual([]);
});
