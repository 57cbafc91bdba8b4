import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { build } from '../../../src/api/build.js';
import { collect } from '../../../src/api/collect.js';
import { makeDumps, minute, ofKind, statusOf } from '../../support/dumps.js';
import { deployment, placement, service, smallFleet, traitPolicy, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';

const FILE = 'templates/shop/web.yaml';
const commented = `# The shop.\n${yaml(service('web'))}---\n# Its pods.\n${yaml(deployment('web'))}\n# The end.\n`;
const asks = (names) =>
  placement('ask', { clusters: names.length ? { names } : [], allowEmpty: true, wantSingletonReportedState: true });
const silently = (names) => placement('more', { clusters: { names } });

/** A fleet in which each step builds, then collects from clusters whose status names them. */
function fleet(files = { [FILE]: commented }, file = Object.keys(files)[0]) {
  const root = makeFolder(smallFleet({ [FILE]: null, ...files }));
  let minutes = 0;
  const text = () => readFiles(root)[file];
  const step = async (policies, change = (_objects): unknown => undefined) => {
    writeFiles(root, { 'policies/everywhere.yaml': yaml(...policies) });
    await build({ root, approve: ['all'] });
    const fromDir = makeDumps(root, (objects, cluster) => {
      if (ofKind(objects, 'Deployment'))
        Object.assign(ofKind(objects, 'Deployment').status, { from: cluster, note: '${{ nothing }} {{ .x }}' });
      return change(objects);
    });
    const result = await collect({ root, fromDir, now: minute(minutes++) });
    expect((await build({ root })).changes).toEqual([]);
    return result;
  };
  return {
    root,
    text,
    step,
    written: () =>
      parseAllDocuments(text())
        .map((each) => each.toJS())
        .find((each) => each.kind === 'Deployment').status?.from,
    outcome: () => statusOf(root, 'shop').objects.find(({ kind }) => kind === 'Deployment')?.singleton,
  };
}

describe('singleton status', () => {
  const [none, one, another, several] = [
    [[asks([])], 'NoCluster'],
    [[asks(['eu-1'])], 'Reported', 'eu-1'],
    [[asks(['us-1'])], 'Reported', 'us-1'],
    [[asks(['eu-1']), silently(['us-1'])], 'SeveralClusters'],
  ];
  const unasked = [[silently(['eu-1'])], undefined];

  it('is taken back from a copy of the template, and when its record was deleted', async () => {
    const { root, step, text } = fleet();
    const copy = 'templates/shop/other.yaml';
    await step([asks(['eu-1'])]);
    const renamed = (source) => source.replaceAll('web', 'other');
    writeFiles(root, { [copy]: renamed(text()) });
    await collect({ root, fromDir: makeDumps(root), now: minute(0) });
    expect([readFiles(root)[copy], text()]).toEqual([renamed(commented), expect.stringContaining('status:')]);

    writeFiles(root, { [copy]: null, 'status/workloads/shop.yaml': null });
    await step([silently(['eu-1'])]);
    expect(text()).toBe(commented);
  });

  it.each([
    ['a commented file of several documents', { [FILE]: commented }],
    ['CRLF', { [FILE]: commented.replaceAll('\n', '\r\n') }],
    ['JSON', { 'templates/shop/web.json': `${JSON.stringify(deployment('web'), null, 2)}\n` }],
    ["YAML with a person's status", { [FILE]: `${yaml(deployment('web'))}status: {} # mine\n` }],
    [
      "JSON with a person's status",
      { 'templates/shop/web.json': JSON.stringify({ status: { replicas: 7 }, ...deployment('web') }) },
    ],
  ])('follows every move between none, one and several in %s', async (_title, files) => {
    const { step, text, written, outcome } = fleet(files);
    for (const [policies, result, cluster] of [none, one, another, several, one, none, several, none, one, unasked]) {
      await step(policies);
      expect([outcome()?.outcome, written()]).toEqual([result, cluster]);
      if (cluster === undefined) expect(text()).toBe(Object.values(files)[0]);
    }
  });

  it('counts one cluster once, whichever policy brings it', async () => {
    const { step, written } = fleet();
    for (const policies of [
      [asks(['eu-1']), silently(['eu-1'])],
      [asks([]), silently(['eu-1'])],
    ]) {
      await step(policies);
      expect(written()).toBe('eu-1');
    }
  });

  it('follows an object that a trait moves, and expressions do not read it', async () => {
    const expanded = {
      ...deployment('web'),
      metadata: { name: 'web-${{ cluster.name }}', annotations: { 'fanfold.dev/expand': 'true' } },
    };
    const { step, written, outcome } = fleet({ [FILE]: yaml(expanded) });
    const moved = traitPolicy('move', {
      traits: [{ type: 'namespace', properties: { name: 'shop-${{ cluster.name }}' } }],
    });
    await step([asks(['eu-1']), moved]);
    expect(written()).toBe('eu-1');
    await step([asks(['eu-1', 'us-1']), moved]);
    expect([written(), outcome().message]).toEqual([undefined, 'the policies put it on 2 clusters: eu-1 and us-1']);
  });

  it.each([
    [
      'is behind',
      (all) => all.forEach(({ metadata }) => (metadata.annotations['fanfold.dev/digest'] = '0')),
      'eu-1 is not running the rendered object, which is Behind',
    ],
    ['has lost it', () => [], 'eu-1 is not running the rendered object, which is Missing'],
  ])('leaves when the cluster %s', async (_title, change, message) => {
    const { step, text, outcome } = fleet();
    await step(one[0]);
    await step(one[0], change);
    expect([text(), outcome()]).toEqual([commented, { outcome: 'NotRunning', cluster: 'eu-1', message }]);
  });

  it('leaves when the cluster falls silent', async () => {
    const { root, step, text } = fleet();
    await step(one[0]);
    await collect({ root, fromDir: makeDumps(root), clusters: ['us-1'], now: minute(13 * 60) });
    expect(text()).toBe(commented);
  });

  it('is not written again for a change of times alone', async () => {
    const { step } = fleet();
    const probed = (time) => (all) =>
      void (ofKind(all, 'Deployment') && (ofKind(all, 'Deployment').status.probed = minute(time)));
    await step(one[0], probed(0));
    expect((await step(one[0], probed(1))).files).toEqual([]);
  });

  it("never removes a status that a person put in ours' place", async () => {
    const { root, step, text } = fleet();
    await step(one[0]);
    const theirs = `${yaml(deployment('web'))}status: {replicas: 7}\n`;
    writeFiles(root, { [FILE]: theirs });
    await step(several[0]);
    expect(text()).toBe(theirs);
  });

  it('is taken back from a file that was renamed meanwhile', async () => {
    const { root, step, text } = fleet();
    await step(one[0]);
    writeFiles(root, { 'templates/shop/pods.yaml': text(), [FILE]: null });
    await step(unasked[0]);
    expect(readFiles(root)['templates/shop/pods.yaml']).toBe(commented);
  });

  it.each([
    ['an item of a List', yaml({ apiVersion: 'v1', kind: 'List', items: [deployment('web')] })],
    ['a UTF-16 file', Buffer.from(`\ufeff${commented}`, 'utf16le')],
  ])('stays in the WorkloadStatus alone for %s', async (_title, content) => {
    const { step, outcome } = fleet({ [FILE]: content });
    expect((await step(one[0])).files).not.toContain(FILE);
    expect(outcome()).toEqual({
      outcome: 'Reported',
      cluster: 'eu-1',
      status: expect.objectContaining({ from: 'eu-1' }),
      message: expect.any(String),
    });
  });

  it('stays in the WorkloadStatus alone for a SOPS file', async () => {
    const object = deployment('web', { namespace: 'shop' });
    const { step, outcome } = fleet({ [FILE]: yaml({ ...object, sops: { mac: 'ENC[x]' } }) });
    const { files } = await step(one[0], () => [{ ...object, status: { replicas: 1 } }]);
    expect(files).not.toContain(FILE);
    expect(outcome()).toMatchObject({ outcome: 'Reported', status: { replicas: 1 } });
  });
});
