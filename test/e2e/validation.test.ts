import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { mapConcurrently } from '../../src/core/collections.js';
import { formatPath, setIn } from '../../src/core/json.js';
import { Catalogue } from '../../src/core/kube/schemas/catalogue.js';
import { refusedUpdates } from '../../src/core/kube/schemas/immutable.js';
import { build } from '../../src/index.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { cluster, placement, yaml } from '../support/fleets.js';
import { makeFolder, writeFiles } from '../support/folders.js';
import { fieldsOf, mutantsOf, slipsOf } from '../support/mutations.js';
import { corpus, describeWith, repository } from '../support/tools.js';

function fixture(name) {
  const text = readFileSync(join(repository, 'test/fixtures/validation', name), 'utf8');
  return parseAllDocuments(text).map((document) => document.toJS());
}

const builtIn = [...fixture('built-in.yaml'), ...fixture('more.yaml')];
const [crd, widget] = fixture('custom.yaml');
const catalogue = Catalogue.builtIn('1.34').withDefinitions([crd]);

// For other figures than CI's, set these two. With a seed and FANFOLD_CORPUS, its manifests are mutated as well.
const SEED = process.env.FANFOLD_SEED ?? 'ci';
const PER_OBJECT = Number(process.env.FANFOLD_MUTANTS ?? 24);

/** The server would start to call what these name, so they are never stored. None has an immutable field. */
const NEVER_STORED = /Webhook|APIService|AdmissionPolicy/;

function publicObjects() {
  const root = join(corpus, 'manifests');
  const objects = readdirSync(root, { recursive: true })
    .filter((path) => /\.ya?ml$/.test(path))
    .flatMap((path) => parseAllDocuments(readFileSync(join(root, path), 'utf8')).map((each) => each.toJS()))
    .filter((object) => object?.metadata && Catalogue.builtIn().schemaOf(object.apiVersion, object.kind))
    .filter((object) => JSON.stringify(object).length < 20_000 && !object.spec?.conversion?.webhook);
  return objects.map((object) => setIn(object, ['metadata', 'namespace'], undefined));
}

const isRefusal = ({ isWarning }) => !isWarning;
const namesOf = (results) => results.map(({ name }) => name);

/** Prints the figures, and demands that no sound object is refused and that 95% of the others are. */
function expectAgreement(what, results) {
  const refused = results.filter(({ theirs }) => theirs);
  const missed = refused.filter(({ ours }) => ours.length === 0);
  // The server takes 2^31 for a 32-bit number, and stores a negative one.
  const wrong = results.filter(({ name, ours, theirs }) => !theirs && ours.some(isRefusal) && !name.endsWith(' huge'));
  const inCode = refused.filter(({ theirs }) => / is (invalid|forbidden)/.test(theirs)).length;
  const lines = process.env.FANFOLD_SEED
    ? missed.map(({ name, theirs }) => `missed ${name}: ${theirs.slice(-160)}`)
    : [];
  const figures = `the server refuses ${refused.length} (${inCode} in code), of which ${missed.length} are missed`;
  console.log([...lines, `${results.length} ${what}: ${figures}; ${wrong.length} wrongly refused`].join('\n'));
  expect(namesOf(wrong)).toEqual([]);
  expect(missed.length).toBeLessThanOrEqual(refused.length * 0.05);
  expect(refused.length).toBeGreaterThan(results.length / 50);
}

describeWith(clusterTools, 'validation beside a real API server', () => {
  let clusters;
  beforeAll(async () => {
    clusters = await startClusters(['judge'], { apiServer: ['kube-apiserver', '--allow-privileged'] });
    await clusters.kubectl('judge', ['apply', '--server-side', '-f', '-'], JSON.stringify(crd));
    await clusters.crdsEstablished('judge');
  });
  afterAll(() => clusters?.stop());

  function pathOf({ apiVersion, kind, metadata: { name, namespace = 'default' } }) {
    const { plural, namespaced } = catalogue.kindInfo(apiVersion, kind);
    const api = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    return `${api}${namespaced ? `/namespaces/${namespace}` : ''}/${plural}/${encodeURIComponent(name)}`;
  }

  /** The server's reason for refusing a server-side apply, if it does. */
  async function apply(object, ending = '?dryRun=All&') {
    const call = { method: 'PATCH', contentType: 'application/apply-patch+yaml', body: JSON.stringify(object) };
    const { status, body } = await clusters
      .request('judge', `${pathOf(object)}${ending}fieldManager=test&fieldValidation=Strict`, call)
      .catch((error) => {
        // A few objects make the server's handler panic.
        if (error.code !== 'ECONNRESET') throw error;
        return { status: 500, body: '{"message": "the server hung up"}' };
      });
    return status < 300 ? undefined : JSON.parse(body).message;
  }

  /** A dry run does not look at a node port, so such a Service is really made, and deleted. */
  async function refusal(object, ours = []) {
    const reason = await apply(object);
    if (reason || !ours.some(({ path }) => path.at(-1) === 'nodePort')) return reason;
    return apply(object, '?').finally(() => clusters.request('judge', pathOf(object), { method: 'DELETE' }));
  }

  const ask = (mutants) =>
    mapConcurrently(mutants, 4, async (mutant) => {
      const ours = catalogue.validate(mutant.object).problems;
      return { ...mutant, ours, theirs: await refusal(mutant.object, ours) };
    });

  /** Stores an object under a name of its own, and returns what gives that name to its mutants. */
  async function store(original, index) {
    const rename = (object) =>
      object.kind === 'CustomResourceDefinition' ? object : setIn(object, ['metadata', 'name'], `stored-${index}`);
    expect(await apply(rename(original), '?')).toBeUndefined();
    if (original.kind === 'PersistentVolumeClaim') {
      const status = { phase: 'Bound', capacity: original.spec.resources.requests };
      await apply({ ...rename(original), spec: undefined, status }, '/status?');
    }
    return rename;
  }

  describe.each([
    ['samples', () => builtIn],
    ...(corpus && process.env.FANFOLD_SEED ? [['public manifests', publicObjects]] : []),
  ])('on %s', (set, read) => {
    let created;
    let updated;
    beforeAll(async () => {
      const given = await ask(read().map((object) => ({ name: `${object.kind} ${object.metadata.name}`, object })));
      // A public manifest may need something that this server lacks, such as a PriorityClass.
      const sound = given.filter(({ theirs }) => !theirs || set === 'samples');
      expect(namesOf(sound.filter(({ ours, theirs }) => theirs || ours.length > 0))).toEqual([]);
      const originals = sound.map(({ object }) => object);
      created = await ask(mutantsOf(originals, catalogue, SEED, PER_OBJECT));

      const renames = new Map();
      for (const object of originals.filter(({ kind }) => !NEVER_STORED.test(kind)))
        renames.set(object, await store(object, `${set[0]}${renames.size}`));
      const updates = created.filter(
        ({ original, object, ours, theirs }) =>
          !theirs && ours.length === 0 && renames.has(original) && object.metadata.name === original.metadata.name,
      );
      updated = await mapConcurrently(updates, 4, async ({ name, original, object }) => ({
        name,
        original,
        object,
        ours: refusedUpdates(original, object),
        theirs: await apply(renames.get(original)(object)),
      }));
    }, 1_800_000);

    it('refuses no new object that the server accepts, and nearly all that it refuses', () => {
      expectAgreement(`new objects from ${set}`, created);
      const unreadable = created.filter(
        ({ ours, theirs }) => ours.length === 0 && /^failed to create typed/.test(theirs),
      );
      expect(namesOf(unreadable)).toEqual([]);
    });

    it('warns of nearly every update that the server refuses, and of few others', () => {
      expectAgreement(`updates to ${set}`, updated);
      // The server drops a field whose feature is switched off, so to add one changes nothing.
      const needless = updated.filter(({ ours, theirs }) => ours.length > 0 && !theirs);
      console.log(`${needless.length} needless warnings: ${namesOf(needless).join('; ')}`);
      expect(needless.length).toBeLessThanOrEqual(updated.length / 100);
    });

    it.runIf(set === 'samples')('says the same in a build', async () => {
      // One workload for each, on a cluster of its own, so that no two objects meet.
      const pick = (results, test) =>
        results
          .filter((each) => test(each) && !/metadata/.test(each.name))
          .filter((_, index) => index % 5 === 0)
          .slice(0, 20);
      const fresh = pick(created, ({ ours, theirs }) => theirs && ours.some(isRefusal));
      const changed = pick(updated, ({ ours, theirs }) => theirs && ours.length > 0);
      const cases = [...fresh, ...changed, ...pick(updated, ({ ours, theirs }) => !theirs && ours.length === 0)];
      const filesOf = (side) =>
        Object.fromEntries(cases.map((each, index) => [`templates/case-${index}/object.yaml`, yaml(each[side])]));
      const names = cases.map((_, index) => `case-${index}`);
      const root = makeFolder({
        'clusters/all.yaml': yaml(...names.map((name) => cluster(name))),
        'policies/all.yaml': yaml(
          ...names.map((name) => placement(name, { workloads: { names: [name] }, clusters: { names: [name] } })),
        ),
        ...filesOf('original'),
      });
      await build({ root });
      const filesWith = async (test) => {
        const { diagnostics } = await build({ root, dryRun: true }).catch((error) => error);
        return new Set(diagnostics.filter(test).map(({ file }) => file));
      };
      const files = Object.entries(filesOf('object'));

      writeFiles(root, Object.fromEntries(files.slice(fresh.length)));
      expect(await filesWith(({ severity }) => severity === 'error')).toEqual(new Set());
      const warned = files.slice(fresh.length, fresh.length + changed.length).map(([file]) => file);
      expect(await filesWith(({ message }) => / cannot be | can only be /.test(message))).toEqual(new Set(warned));

      // An error in a schema would stop the build before the later checks.
      for (const isRecent of [true, false]) {
        const wanted = files.filter((_, index) => fresh[index]?.ours.every((each) => each.isRecent) === isRecent);
        writeFiles(root, { ...filesOf('original'), ...Object.fromEntries(wanted) });
        expect(wanted.length).toBeGreaterThan(0);
        expect(await filesWith(({ severity }) => severity === 'error')).toEqual(new Set(wanted.map(([file]) => file)));
      }
    });
  });

  it('agrees with the server on changes to a custom resource', async () => {
    const variants = [...fieldsOf(widget)]
      .filter(([path]) => !['', 'apiVersion', 'kind', 'metadata', 'metadata.name'].includes(formatPath(path)))
      .flatMap(([path, value]) =>
        Object.entries(slipsOf(value)).map(([slip, changed]) => ({
          name: `${formatPath(path)} ${slip}`,
          object: setIn(widget, path, changed),
        })),
      );
    expect(await apply(widget)).toBeUndefined();
    const results = await ask(variants);
    // The server drops this unknown field without a word.
    expect(namesOf(results.filter(({ ours, theirs }) => ours.length > 0 && !theirs))).toEqual([
      'spec.values.known extended',
    ]);
    expect(namesOf(results.filter(({ ours, theirs }) => ours.length === 0 && theirs))).toEqual([
      'spec.template.apiVersion empty',
      'spec.template.kind empty',
      'spec.template.kind garbled',
      'spec.formats.byte empty',
    ]);
  });

  it.each([
    ['Deployment', 'spread', ['spec', 'strategy'], { type: 'Recreate' }],
    ['StatefulSet', 'ledger', ['spec', 'updateStrategy'], { type: 'OnDelete' }],
    ['CustomResourceDefinition', 'gizmos.example.com', ['spec', 'versions', 1, 'name'], 'v2'],
  ])('warns, of a %s, about what the server kept from the earlier object', async (kind, name, path, value) => {
    const sample = builtIn.find((object) => object.kind === kind && object.metadata.name === name);
    const before = setIn(sample, ['spec', 'updateStrategy'], undefined);
    const after = setIn(before, path, value);
    expect(await apply(before, '?')).toBeUndefined();
    expect(await apply(after)).toMatch(/ is invalid: /);
    expect(refusedUpdates(before, after)).toHaveLength(1);
  });

  it('lists exactly the APIs that the server serves', async () => {
    const served = (await clusters.kubectl('judge', ['api-versions'])).trim().split('\n');
    const isBuiltIn = (api) => /^[^.]*$|^[^/]+\.k8s\.io\//.test(api) && /(^|\/)v\d\w*$/.test(api);
    expect([...catalogue.apis].filter(isBuiltIn).sort()).toEqual(served.filter(isBuiltIn).sort());
  });
});
