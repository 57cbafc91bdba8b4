import { expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { build, collect, status, vendor } from '../../../src/index.js';
import { chartFiles } from '../../support/charts.js';
import { makeDumps, ofKind } from '../../support/dumps.js';
import {
  cluster,
  configMap,
  deployment,
  placement,
  smallFleet,
  traitPolicy,
  workload,
  yaml,
} from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { pages, readPage } from '../../support/manual.js';
import { startRemotes } from '../../support/remotes.js';
import { describeWith } from '../../support/tools.js';

// Every YAML block of the manual is built in a small fleet, unless a walkthrough does that. A block that is only a
// part of a document is completed by the first of `fragments` that knows it, and one that none knows fails.

const WORKLOAD = 'templates/shop/workload.yaml';
const properties = { domain: 'example.com', nodes: 12, webBalancer: '192.0.2.1' };
const clusters = [
  cluster('dev-1', { env: 'dev', region: 'eu', cloud: 'aws' }, { properties }),
  cluster('staging-1', { env: 'staging', region: 'eu', cloud: 'aws' }, { properties }),
  cluster('eu-1', { env: 'prod', region: 'eu', cloud: 'aws', gpu: 'true' }, { properties, capabilities: ['gpu'] }),
  cluster('us-1', { env: 'prod', region: 'us', cloud: 'gcp', tier: 'large' }, { properties }),
  cluster('us-2', { env: 'prod', region: 'us', cloud: 'azure' }, { properties }),
];
const scene = smallFleet({
  'clusters/all.yaml': null,
  ...Object.fromEntries(clusters.map((each) => [`clusters/${each.metadata.name}.yaml`, yaml(each)])),
});

const asWorkload = (spec) => ({ [WORKLOAD]: yaml(workload('shop', { namespace: 'shop', ...spec })) });
const asPolicy = (policy) => ({ 'policies/example.yaml': yaml(policy) });
const asTraits = (...traits) => asPolicy(traitPolicy('example', { traits }));
const asPlacement = (spec) => asPolicy(placement('example', spec));
const only = (key) => (value) => Object.keys(value).join() === key;

/** How to tell a fragment, and the files that complete it. */
const fragments = [
  [only('spec'), ({ spec }) => asWorkload(spec)],
  [only('clusters'), asPlacement],
  [only('replicas'), asPlacement],
  [only('target'), ({ target }) => asTraits({ type: 'keep', target, optional: true })],
  [(value) => Array.isArray(value), (traits) => asTraits(...traits)],
  [
    (value) => Object.values(value).every((each) => String(each).includes('${{')),
    (set) => asTraits({ type: 'env', properties: { set } }),
  ],
];

const fromConfigMap = { name: 'KEY', valueFrom: { configMapKeyRef: { name: 'own', key: 'key' } } };

/** What an example needs beside it: the files that it names, and the values that it asks of others. */
const companions = [
  [/^kind: Team/m, { ...asWorkload({}), 'policies/retail/placement.yaml': yaml(placement('retail')) }],
  [/type: configHash/, inShop(['web.yaml'], yaml(deployment('web', { env: [fromConfigMap] }), configMap('own')))],
  [/name: tag, required: true/, { 'policies/tag.yaml': yaml(traitPolicy('tag', { parameters: { tag: '1' } })) }],
  [/parameters: \{tag:/, asWorkload({ parameters: [{ name: 'tag' }] })],
  [/chart: \.\.\/_charts\/shop/, chart()],
  [/path: overlay/, inShop(['overlay/kustomization.yaml'], 'namePrefix: x-\n')],
  [/substituteFrom/, { 'fanfold.yaml': yaml({ output: { flux: { source: 'fleet' } } }) }],
  [/valuesFiles/, inShop(['common.yaml', 'dev.yaml', 'staging.yaml', 'prod.yaml'], '{}\n')],
  [/_extras\/gpu/, inShop(['_extras/gpu.yaml'], yaml(configMap('gpu')))],
  [
    /_secrets\//,
    inShop(
      clusters.map(({ metadata }) => `_secrets/${metadata.name}.yaml`),
      yaml(configMap('own')),
    ),
  ],
];

function chart() {
  return { 'templates/shop/web.yaml': null, ...chartFiles('templates/_charts/shop', { name: 'shop' }) };
}

function inShop(paths, text) {
  return Object.fromEntries(paths.map((path) => [`templates/shop/${path}`, text]));
}

function filesOf({ path, text }) {
  const [first] = parseAllDocuments(text).map((document) => document.toJS());
  if (path !== undefined) return { [path]: text };
  if (first === undefined) return { 'policies/example.yaml': text + yaml(placement('example')) };
  if (first.apiVersion !== undefined) return { [homeOf(first)]: text };
  const complete = fragments.find(([knows]) => knows(first))?.[1];
  if (complete === undefined) throw new Error('Name its file in a first line, or add its form to `fragments`.');
  return complete(first);
}

function homeOf({ apiVersion, kind, metadata }) {
  if (!apiVersion.startsWith('fanfold.dev/')) return 'templates/shop/example.yaml';
  if (kind === 'Workload') return WORKLOAD;
  return `${['Cluster', 'ClusterDefaults', 'Location'].includes(kind) ? 'clusters' : 'policies'}/${metadata.name}.yaml`;
}

/** The examples that a build alone cannot check. */
const checks = [
  [/^kind: ClusterReport/m, checkReport],
  [/Written by fanfold collect/, checkSingleton],
  [/repo: https:\/\/charts\.example\.com/, checkRemoteChart],
];

async function checkBuilds(block, root) {
  for (const [pattern, files] of companions) if (pattern.test(block.text)) writeFiles(root, files);
  writeFiles(root, filesOf(block));
  expect(await build({ root })).toMatchObject({ outcome: 'written', diagnostics: [] });
}

async function checkReport({ path, text }, root) {
  await build({ root });
  writeFiles(root, { [path]: text });
  const { observedAt, metadata } = parse(text);
  const result = await status({ root, now: new Date(observedAt) });
  expect(result.diagnostics).toEqual([]);
  expect(result.status.rows).toContainEqual(
    expect.objectContaining({ sync: 'Behind', clusters: expect.objectContaining({ names: [metadata.name] }) }),
  );
}

async function checkSingleton({ text }, root) {
  const policy = placement('everywhere', { clusters: { names: ['eu-1'] }, wantSingletonReportedState: true });
  writeFiles(root, { 'policies/everywhere.yaml': yaml(policy) });
  await build({ root });
  const { status: shown } = parse(text);
  const fromDir = makeDumps(root, (objects) => Object.assign(ofKind(objects, 'Deployment') ?? {}, { status: shown }));
  await collect({ root, fromDir });
  expect(readFiles(root)['templates/shop/web.yaml']).toContain(text.slice(text.indexOf('status:')));
}

async function checkRemoteChart(block, root) {
  const remotes = await startRemotes();
  for (const [version] of block.text.matchAll(/\d+\.\d+\.\d+/g)) remotes.addChart({ name: 'shop', version });
  const text = block.text.replace('https://charts.example.com', remotes.url);
  writeFiles(root, { 'templates/shop/web.yaml': null, ...filesOf({ text }) });
  await vendor({ root });
  await checkBuilds({ text }, root);
}

/** A walkthrough saves each block that names a file, so the commands below such a block have tried it. */
const isWalked = ({ path }, index, blocks) =>
  path !== undefined && blocks.slice(index).some(({ language }) => language === 'console');

const examples = pages
  .flatMap((page) => readPage(page).blocks.filter((...block) => !isWalked(...block)))
  .filter(({ language }) => /^ya?ml$/.test(language));

describeWith(['helm', 'kustomize'], "the manual's YAML", () => {
  it.each(examples.map((block) => [`${block.page}:${block.line}`, block]))('%s works', async (_place, block) => {
    const check = checks.find(([pattern]) => pattern.test(block.text))?.[1] ?? checkBuilds;
    await check(block, makeFolder(scene));
  });
});

it('an example of an unknown form fails', () => {
  expect(() => filesOf({ text: 'colour: red\n' })).toThrow('Name its file');
});

it('no YAML hides in a block without a language', () => {
  const bare = pages.flatMap((page) => readPage(page).blocks).filter(({ language }) => language === '');
  expect(bare.filter(({ text }) => /^(apiVersion|kind|spec):/m.test(text))).toEqual([]);
});
