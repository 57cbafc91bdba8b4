import { describe, expect, it } from 'vitest';
import { explain } from '../../../src/api/explain.js';
import { explanationText } from '../../../src/views/explain/text.js';
import { built } from '../../support/builds.js';
import { appFleet, chartFiles } from '../../support/charts.js';
import { fanfold } from '../../support/cli.js';
import { cluster, ours, placement, smallFleet, traitPolicy, workload, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles } from '../../support/folders.js';
import { describeWith } from '../../support/tools.js';

const told = async (root, options = {}) =>
  explanationText(await explain({ root, workload: 'shop', ...options }), false);

const files = {
  'clusters/more.yaml': yaml(
    cluster('eu-2', { env: 'prod', region: 'eu' }),
    cluster('eu-3', { env: 'prod', region: 'eu' }, { unschedulable: true }),
    cluster('us-2', { env: 'prod', region: 'us' }, { taints: [{ key: 'edge', effect: 'NoSchedule' }] }),
  ),
  'templates/shop/workload.yaml': yaml(
    workload('shop', {
      namespace: 'shop',
      parameters: [{ name: 'tag', default: '1.1' }],
      traits: [{ type: 'image', properties: { tag: '${{ parameters.tag }}' } }],
    }),
  ),
  'policies/everywhere.yaml': yaml(
    placement('prod', {
      clusters: { matchLabels: { env: 'prod' } },
      pick: { count: 2, spread: [{ label: 'region' }], prefer: [{ clusters: { names: ['eu-1'] }, weight: 5 }] },
      replicas: [{ total: 5 }],
      createOnly: true,
    }),
  ),
  'policies/traits.yaml': yaml(
    traitPolicy('mirror', { priority: 9, traits: [{ type: 'image', properties: { registry: 'mirror.test' } }] }),
    traitPolicy('release', {
      parameters: { tag: '1.2' },
      traits: [{ type: 'labels', properties: { set: { a: 'b' } } }],
    }),
  ),
};
const root = makeFolder(smallFleet(files));

describe('explain', () => {
  it("shows each policy's funnel", async () => {
    expect(await told(root)).toMatchInlineSnapshot(`
      "shop is placed on 2 clusters: eu-1 and us-1.

      Policy prod (policies/everywhere.yaml:1)
         6  clusters  in the fleet
        -1  selector  dev-1 does not match env=prod
        -1  taint     us-2 has the taint edge:NoSchedule, which is not tolerated
        -1  cordon    eu-3 is cordoned, so it takes nothing new
        -1  pick      eu-2 is eligible, but the pick has its 2 clusters
         2  chosen    count 2, spread over region with maxSkew 1
            eu-1 is picked for region=eu by its preference of 5; replicas: 3
            us-1 is picked for region=us by stable hash; replicas: 2
        with createOnly"
    `);
  });

  it('shows why a workload is on a cluster, with its parameters and traits in order', async () => {
    expect(await told(root, { cluster: 'eu-1' })).toMatchInlineSnapshot(`
      "shop is placed on eu-1.

      Placement
        yes  prod (policies/everywhere.yaml:1)  eu-1 is picked for region=eu by its preference of 5; with createOnly
        Its share of the replicas is 3 of 5 (policies/everywhere.yaml:20).

      Parameters
        tag  "1.1"  default (templates/shop/workload.yaml:9), overridden
             "1.2"  policy release (policies/traits.yaml:18)

      Traits, in order
        1. image {"tag":"1.2"}
           on Deployment shop/web (templates/shop/workload.yaml:11)
        2. labels {"set":{"a":"b"}}
           on Deployment shop/web, Service shop/web and Namespace shop (policy release, priority 0, policies/traits.yaml:20)
        3. image {"registry":"mirror.test"}
           on Deployment shop/web (policy mirror, priority 9, policies/traits.yaml:8)
        4. divide {"replicas":3}
           on Deployment shop/web (policies/everywhere.yaml:20)"
    `);
  });

  it('shows why it is not', async () => {
    expect(await told(root, { cluster: 'eu-3' })).toMatchInlineSnapshot(`
      "shop is not placed on eu-3.

      Placement
        no  prod (policies/everywhere.yaml:1)  eu-3 is cordoned, so it takes nothing new"
    `);
  });

  it('shows every value of a field, and ends with the one that the build writes', async () => {
    const options = {
      cluster: 'eu-1',
      object: 'deployment/web',
      field: 'spec.template.spec.containers[name=web].image',
    };
    expect((await told(root, options)).split('\n\n').at(-1)).toMatchInlineSnapshot(`
      "spec.template.spec.containers[name=web].image of Deployment shop/web, in order
        templates/shop/web.yaml:17       source                  "example.com/web:1.0"
        templates/shop/workload.yaml:11  image                   "example.com/web:1.2"
        policies/traits.yaml:8           image of policy mirror  "mirror.test/web:1.2""
    `);
    const { history } = await explain({ root, workload: 'shop', ...options });
    const { objects } = await built(files);
    expect(history.events.at(-1).value).toBe(objects('eu-1')['Deployment/web'].spec.template.spec.containers[0].image);
  });

  it('shows what changed an object', async () => {
    expect(
      (await told(root, { cluster: 'eu-1', object: 'Deployment/shop/web' })).split('\n\n').at(-1),
    ).toMatchInlineSnapshot(`
      "Changes to Deployment shop/web, in order
        templates/shop/web.yaml:1        source
        templates/shop/workload.yaml:11  image                     spec.template.spec.containers[0].image
        policies/traits.yaml:20          labels of policy release  metadata.labels
        policies/traits.yaml:8           image of policy mirror    spec.template.spec.containers[0].image
        policies/everywhere.yaml:20      divide                    spec.replicas"
    `);
  });

  it('renders only the cluster that it is asked about', async () => {
    const seen = [];
    const spy = {
      type: 'spy',
      description: '',
      schema: { type: 'object' },
      apply: (object, { name }) => seen.push(name) && object,
    };
    const use = { type: 'spy', target: { kind: 'Service' }, properties: { name: '${{ cluster.name }}' } };
    const spied = makeFolder(smallFleet({ 'policies/spy.yaml': yaml(traitPolicy('spy', { traits: [use] })) }));
    await explain({ root: spied, workload: 'shop', traits: [spy] });
    await explain({ root: spied, workload: 'shop', cluster: 'us-1', traits: [spy] });
    expect(seen).toEqual(['us-1']);
  });

  it('shows the services that a workload exports', async () => {
    const exporting = traitPolicy('export', { traits: [{ type: 'export', target: { kind: 'Service' } }] });
    expect(await told(makeFolder(smallFleet({ 'policies/export.yaml': yaml(exporting) })))).toMatch(
      /^Multi-cluster .*shop\/web/m,
    );
  });

  it('shows them when a definition exports them, before any build', async () => {
    const definition = ours('TraitDefinition', 'shared', {
      appliesTo: { kind: 'Service' },
      traits: [{ type: 'export' }],
    });
    const more = { 'policies/export.yaml': yaml(definition, traitPolicy('t', { traits: [{ type: 'shared' }] })) };
    expect(await told(makeFolder(smallFleet(more)))).toMatch(/^Multi-cluster .*shop\/web/m);
  });

  it.each([
    [{ workload: 'shpo' }, 'there is no workload named "shpo"', 'Did you mean "shop"?'],
    [{ cluster: 'eu1' }, 'there is no cluster named "eu1"', 'Did you mean "eu-1"?'],
    [{ cluster: 'eu-1', object: 'Deployment/wbe' }, 'has no object Deployment/wbe', 'Did you mean "Deployment/web"?'],
    [{ cluster: 'eu-1', object: 'Service/web', field: 'spec..x' }, 'is not a field path', 'spec.replicas'],
  ])('refuses %j', async (options, message, remedy) => {
    await expect(told(root, options)).rejects.toMatchObject({
      diagnostics: [{ message: expect.stringContaining(message), remedy: expect.stringContaining(remedy) }],
    });
  });
});

describe("a Secret's value", () => {
  const VALUE = 'opensesame';
  const encoded = Buffer.from(VALUE).toString('base64');
  const secret = (more, annotations) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'key', annotations },
    ...more,
  });
  const target = { kind: 'Secret' };
  const fleet = ({ written = secret({ stringData: { word: 'other' } }), parameters, policy = {}, more = [] }) => ({
    'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop', parameters }), written),
    'policies/traits.yaml': yaml(traitPolicy('t', policy), ...more),
  });
  const patch = { type: 'mergePatch', target, properties: { patch: { stringData: { word: VALUE } } } };
  const expanded = (text) => secret({ stringData: { word: text } }, { 'fanfold.dev/expand': 'true' });
  const maker = ours('TraitDefinition', 'maker', {
    appliesTo: { kind: 'Service' },
    schema: { type: 'object', properties: { word: { type: 'string' } } },
    emit: [{ ...secret({ stringData: { word: '${{ properties.word.upperAscii() }}' } }), metadata: { name: 'made' } }],
  });

  it.each([
    ['its source', { written: secret({ data: { word: encoded } }) }],
    ['a merge patch', { policy: { traits: [patch] } }],
    ['a patch that changes nothing', { written: secret({ stringData: { word: VALUE } }), policy: { traits: [patch] } }],
    ['a patch whose Secret is then removed', { policy: { traits: [patch, { type: 'remove', target }] } }],
    [
      'a JSON patch',
      {
        policy: {
          traits: [
            {
              type: 'jsonPatch',
              target,
              properties: { operations: [{ op: 'add', path: '/data', value: { word: encoded } }] },
            },
          ],
        },
      },
    ],
    [
      'a parameter with a field path',
      { parameters: [{ name: 'word', default: VALUE, target, fieldPaths: ['stringData.word'] }] },
    ],
    [
      'a parameter in an expression',
      { written: expanded('${{ parameters.word.upperAscii() }}'), parameters: [{ name: 'word', default: VALUE }] },
    ],
    [
      'an overridden parameter',
      {
        written: expanded('${{ parameters.word }}'),
        parameters: [{ name: 'word', default: VALUE }],
        policy: { parameters: { word: 'web' } },
      },
    ],
    [
      'a trait that makes a Secret',
      { policy: { traits: [{ type: 'maker', properties: { word: VALUE } }] }, more: [maker] },
    ],
    [
      'a copy in another object',
      {
        written: secret({ data: { word: encoded } }),
        policy: { traits: [{ type: 'env', properties: { set: { URL: `db://${VALUE}@host` } } }] },
      },
    ],
  ])('never shows through %s', async (_name, parts) => {
    const folder = makeFolder(smallFleet(fleet(parts)));
    const ask = (options) => explain({ root: folder, workload: 'shop', cluster: 'eu-1', ...options });
    const overview = await ask({});
    expect(overview.diagnostics).toEqual([]);
    const questions = [
      ...[undefined, 'data', 'data.word', 'stringData', 'stringData.word'].map((field) => ({
        object: 'Secret/key',
        field,
      })),
      { object: 'Deployment/web', field: 'spec' },
    ];
    const answers = await Promise.all(questions.map((each) => ask(each).catch((error) => error.diagnostics)));
    const everything = JSON.stringify([overview, answers]);
    expect(everything).not.toMatch(new RegExp(`${VALUE}|${encoded}`, 'i'));
    expect(everything).toContain('(hidden)');
  });

  it('does not hide the values that the manifests show anyway', async () => {
    const traits = [{ type: 'labels', properties: { set: { team: '${{ parameters.team }}' } } }];
    const folder = makeFolder(
      smallFleet(fleet({ parameters: [{ name: 'team', default: 'retail' }], policy: { traits } })),
    );
    expect(await told(folder, { cluster: 'eu-1' })).toMatch(/team +"retail".*labels \{.*"team":"retail"/s);
  });
});

describeWith(['helm'], 'a chart', () => {
  it('has its layers of values listed in order, without those that a Secret gets', async () => {
    const secret = 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata: {key: {{ b64enc .Values.key }}}\n';
    const root = appFleet(
      { helm: { chart: '../_app', valuesFiles: ['_base.yaml'], values: { size: 'small' } } },
      {
        ...chartFiles('templates/_app', { files: { 'templates/db.yaml': secret } }),
        'templates/app/_base.yaml': 'size: tiny\n',
        'policies/values.yaml': yaml(traitPolicy('keys', { workloads: {}, values: { key: 'hunter2' } })),
      },
    );
    const text = await told(root, { workload: 'app', cluster: 'prod' });
    expect(text).toMatch(
      /Helm values.*\n.*app\/_base.yaml:1 +valuesFiles\n.*workload.yaml:\d+ +helm.values +\{"size":"small"\}\n.*values.yaml:\d+ +policy keys +\{"key":"\(hidden\)"\}/,
    );
  });
});

describe('the command', () => {
  it('explains a fleet that does not build, exits with 1, and writes nothing', async () => {
    const folder = makeFolder(smallFleet({ 'policies/everywhere.yaml': yaml(placement('p', { pick: { count: 4 } })) }));
    const before = readFiles(folder);
    const { code, stdout, stderr } = await fanfold(folder, ['explain', 'shop', '--json']);
    expect([code, JSON.parse(stdout).policies[0].chosen.length, readFiles(folder)]).toEqual([1, 3, before]);
    expect(stderr).toContain('only 3 are eligible');
  });

  it('takes a field only with an object', async () => {
    expect(await fanfold(root, ['explain', 'shop', 'eu-1', '--field', 'spec'])).toMatchObject({ code: 2, stdout: '' });
  });
});
