import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { mapConcurrently } from '../../src/core/collections.js';
import { formatPath, isList, isObject, setIn } from '../../src/core/json.js';
import { Catalogue } from '../../src/core/kube/schemas/catalogue.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { describeWith, repository } from '../support/tools.js';

function fixture(name) {
  const text = readFileSync(join(repository, 'test/fixtures/validation', name), 'utf8');
  return parseAllDocuments(text).map((document) => document.toJS());
}

const builtIn = fixture('built-in.yaml');
const [crd, widget] = fixture('custom.yaml');
const catalogue = Catalogue.builtIn('1.34').withDefinitions([crd]);

const POD = 'spec.template.spec';
const brokenRules = {
  'a variable with two sources': ['Deployment', `${POD}.containers.0.env.1.value`, 'b'],
  'a probe with two handlers': ['Deployment', `${POD}.containers.0.livenessProbe.tcpSocket`, { port: 80 }],
  'a volume with two sources': ['Deployment', `${POD}.volumes.1.emptyDir`, {}],
  'a rolling update under Recreate': ['Deployment', 'spec.strategy.type', 'Recreate'],
  'a label name with a space': ['Deployment', 'metadata.labels.a b', 'c'],
  'an annotation name with two slashes': ['Deployment', 'metadata.annotations.a/b/c', 'd'],
  'a capital in a name': ['Secret', 'metadata.name', 'Keys'],
  "a dot in a Service's name": ['Service', 'metadata.name', 'web.shop'],
  "53 characters in a CronJob's name": ['CronJob', 'metadata.name', 'a'.repeat(53)],
  'several ports without names': ['Service', 'spec.ports.1', { port: 81 }],
};

/** The slips that one value can suffer, by name. */
function slipsOf(value) {
  const always = { removed: undefined, null: null };
  if (isList(value)) return { ...always, empty: [], doubled: [...value, value[0]], map: {} };
  if (isObject(value)) return { ...always, empty: {}, extended: { ...value, surplus: 'x' }, list: [] };
  if (typeof value === 'string') return { ...always, empty: '', number: 7, boolean: true, garbled: 'no such thing!' };
  return { ...always, text: 'seven', fraction: 0.25, negative: -1, huge: 2 ** 31 };
}

function* variantsOf(object, value = object, path = []) {
  if (['apiVersion', 'kind', 'metadata.name'].includes(formatPath(path))) return;
  if (path.length > 0 && formatPath(path) !== 'metadata') {
    for (const [slip, changed] of Object.entries(slipsOf(value))) {
      yield { name: `${object.kind} ${formatPath(path)} ${slip}`, object: setIn(object, path, changed) };
    }
  }
  const steps = isList(value) ? value.keys() : Object.keys(isObject(value) ? value : {});
  for (const step of steps) yield* variantsOf(object, value[step], [...path, step]);
}

describeWith(clusterTools, 'validation beside a real API server', () => {
  let clusters;
  beforeAll(async () => {
    clusters = await startClusters(['judge']);
    await clusters.kubectl('judge', ['apply', '--server-side', '-f', '-'], JSON.stringify(crd));
    await clusters.kubectl('judge', [
      'wait',
      '--for=condition=Established',
      '--timeout=120s',
      `crd/${crd.metadata.name}`,
    ]);
  });
  afterAll(() => clusters?.stop());

  /** The server's reason for refusing a server-side apply, if it does. Nothing is stored. */
  async function refusal(object) {
    const { plural, namespaced } = catalogue.kindInfo(object.apiVersion, object.kind);
    const api = object.apiVersion === 'v1' ? '/api/v1' : `/apis/${object.apiVersion}`;
    const path = `${api}${namespaced ? '/namespaces/default' : ''}/${plural}/${object.metadata.name}`;
    const { status, body } = await clusters.request(
      'judge',
      `${path}?dryRun=All&fieldManager=test&fieldValidation=Strict`,
      {
        method: 'PATCH',
        contentType: 'application/apply-patch+yaml',
        body: JSON.stringify(object),
      },
    );
    return status < 300 ? undefined : JSON.parse(body).message;
  }

  async function judge(objects) {
    expect(await Promise.all(objects.map(refusal))).toEqual(objects.map(() => undefined));
    const variants = objects.flatMap((object) => [...variantsOf(object)]);
    const results = await mapConcurrently(variants, 4, async ({ name, object }) => ({
      name,
      ours: catalogue.validate(object).problems[0]?.message,
      theirs: await refusal(object),
    }));
    return {
      onlyWeRefuse: results.filter(({ ours, theirs }) => ours && !theirs).map(({ name }) => name),
      onlyTheyRefuse: results.filter(({ ours, theirs }) => !ours && theirs),
    };
  }

  it('refuses no sound built-in object, and all that the server cannot decode', async () => {
    const { onlyWeRefuse, onlyTheyRefuse } = await judge(builtIn);
    // The server lets this one wrap round to a negative number.
    expect(onlyWeRefuse).toEqual(['PriorityClass value huge']);
    expect(onlyTheyRefuse.filter(({ theirs }) => !theirs.includes(' is invalid: '))).toEqual([]);
  });

  it('agrees with the server on changes to a custom resource', async () => {
    const { onlyWeRefuse, onlyTheyRefuse } = await judge([widget]);
    // The server drops this unknown field without a word.
    expect(onlyWeRefuse).toEqual(['Widget spec.values.known extended']);
    expect(onlyTheyRefuse.map(({ name }) => name)).toEqual([
      'Widget spec.template.apiVersion empty',
      'Widget spec.template.kind empty',
      'Widget spec.template.kind garbled',
      'Widget spec.formats.byte empty',
    ]);
  });

  it.each(Object.entries(brokenRules))('refuses, as the server does, %s', async (_, [kind, path, value]) => {
    const original = builtIn.find((object) => object.kind === kind);
    const steps = path.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
    const object = setIn(original, steps, value);
    expect(catalogue.validate(object).problems).toHaveLength(1);
    expect(await refusal(object)).toMatch(/ is invalid: /);
  });

  it('lists exactly the APIs that the server serves', async () => {
    const served = (await clusters.kubectl('judge', ['api-versions'])).trim().split('\n');
    expect([...catalogue.apis].filter((api) => /(^|\/)v\d\w*$/.test(api)).sort()).toEqual(served.sort());
  });
});
