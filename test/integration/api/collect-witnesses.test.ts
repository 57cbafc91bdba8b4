import { beforeAll, expect, it } from 'vitest';
import { collect } from '../../../src/api/collect.js';
import { status } from '../../../src/api/status.js';
import { makeDumps, minute, ofKind, reportOf } from '../../support/dumps.js';
import { readFiles } from '../../support/folders.js';
import { describeWith } from '../../support/tools.js';
import {
  application,
  applied,
  contents,
  failing,
  fluxStatuses,
  kustomization,
  PASSWORD,
  syncing,
  twoReleases,
} from '../../support/witnesses.js';

const { plain, keyed, hooked } = contents;
const outdated = (objects) => {
  ofKind(objects, 'Deployment').metadata.annotations['fanfold.dev/digest'] = '0';
};
const stalled = (objects) => {
  ofKind(objects, 'Deployment').status.conditions = [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded' }];
};
const flux =
  (name, spec = {}, path = (place) => `./rendered/${place.name}/${place.unit}`) =>
  (place) => [kustomization(path(place), fluxStatuses[name](place.commits), spec)];
const argo =
  (edit = (_application, _commits) => {}) =>
  (place) => {
    const made = application(place, place.name, place.unit, minute(0));
    edit(made, place.commits);
    return [made];
  };
const refusedKey = (each, { old, now }) => {
  applied(each, old);
  failing(each, now, { kind: 'Secret', name: 'key', message: `data: Forbidden: field is immutable: ${PASSWORD}` });
};

/** The content, the witnesses, what is expected (a state and a message), and a change to the live objects. */
const CASES = {
  'no witness, where the objects prove everything': [plain, () => [], 'Current Healthy'],
  'no witness for a Secret': [keyed, () => [], 'Current Healthy', /^Secrets were not confirmed, as no Argo CD/],
  'no witness for a hook': [hooked, () => [], 'Current Healthy', /^hooks were not confirmed/],
  'a failure, where the objects prove everything': [plain, flux('refused'), 'Current Healthy'],
  'Flux has applied it': [keyed, flux('applied'), 'Current Healthy'],
  'Flux has applied it from an artifact': [keyed, flux('fromArtifact'), 'Current Healthy'],
  "Flux has applied the cluster's folder": [
    keyed,
    flux('applied', {}, ({ name }) => `rendered/${name}/`),
    'Current Healthy',
  ],
  'Flux applies an unrelated commit': [keyed, flux('applyingAgain'), 'Current Healthy'],
  'Flux checks health': [keyed, flux('checking'), 'Current Healthy'],
  'Flux finds it unhealthy': [keyed, flux('unhealthy'), 'Current Degraded', undefined, stalled],
  'Flux tries an unhealthy one again': [keyed, flux('unhealthyAndApplyingAgain'), 'Current Healthy'],
  'Flux is at the release before': [keyed, flux('behind'), 'Behind Healthy', /^Flux has not yet applied/],
  'Flux is applying it': [keyed, flux('applying'), 'Behind Healthy', /^Flux is still syncing/],
  'Flux is suspended': [keyed, flux('behind', { suspend: true }), 'Behind Healthy', /^Flux is suspended/],
  'Flux names a commit that we lack': [keyed, flux('elsewhere'), 'Current Healthy', /Flux records no sync of a commit/],
  'Flux is refused a Secret': [
    keyed,
    flux('refusedSecret'),
    'Behind Healthy',
    /failed: Secret shop\/key: Invalid value \(/,
  ],
  'Flux cannot decrypt': [keyed, flux('undecrypted'), 'Behind Healthy', /failed: decryption failed \(/],
  'Flux cannot prune': [hooked, flux('unpruned'), 'Behind Healthy', /old delete failed: it is protected/],
  'Flux is refused a Deployment': [plain, flux('refused'), 'Behind Healthy', /shop\/web: .*quota: pods$/, outdated],
  'Flux waits': [plain, flux('waiting'), 'Behind Healthy', /waits for a dependency: .*fanfold-db/, outdated],
  "Flux's root fails": [
    plain,
    flux('unpruned', {}, ({ name }) => `rendered/${name}/_flux`),
    'Behind Healthy',
    /protected/,
    outdated,
  ],
  'Flux syncs a folder that only looks like ours': [
    keyed,
    flux('refused', {}, ({ name }) => `clusters/${name}`),
    'Current Healthy',
    /no Argo CD/,
  ],
  'Flux syncs it to another cluster': [keyed, flux('refused', { kubeConfig: {} }), 'Current Healthy', /no Argo CD/],
  'Argo CD has applied it': [hooked, argo(), 'Current Healthy'],
  'Argo CD is refused a Secret': [keyed, argo(refusedKey), 'Behind Healthy', /Secret shop\/key: field is immutable \(/],
  'Argo CD runs a hook': [hooked, argo(syncing), 'Behind Healthy', /still syncing/],
  "Argo CD's hook has failed and is gone": [
    hooked,
    argo((each, { old, now }) => {
      applied(each, old);
      failing(each, now, { group: 'batch', kind: 'Job', name: 'check', message: 'Job has reached the backoff limit' });
    }),
    'Current Degraded',
    /Job shop\/check: Job has reached the backoff limit/,
  ],
  'Argo CD syncs it to another cluster': [
    keyed,
    argo((each) => Object.assign(each.spec.destination, { name: 'other' })),
    'Current Healthy',
    /no Argo CD/,
  ],
  'both tools sync it': [
    keyed,
    (place) => [...flux('applied')(place), ...argo()(place)],
    'Unknown Healthy',
    /more than once/,
  ],
  'another fleet has the same folder': [
    keyed,
    (place) => [...flux('elsewhere')(place), ...argo()(place)],
    'Current Healthy',
  ],
  'a status of the wrong shape': [
    keyed,
    argo((each) =>
      Object.assign(each, { status: { history: 1, operationState: [], conditions: [null], resources: [7] } }),
    ),
    'Current Healthy',
    /not confirmed/,
  ],
};

describeWith(['git'], 'collect, on clusters that have Applications or Kustomizations', () => {
  const titles = Object.keys(CASES);
  const clusterOf = (title) => `c${titles.indexOf(title)}`;
  let fleet;
  const entryOn = (name) => reportOf(fleet.root, name).workloads[fleet.unitOn(name)];
  function run(minutes, changed = {}) {
    const fromDir = makeDumps(fleet.root, (objects, name) => {
      const title = titles[name.slice(1)];
      const [, witnesses, , , change] = CASES[title];
      change?.(objects);
      const live = objects.filter(({ kind }) => kind !== 'Job');
      return [...live, ...(changed[title] ?? witnesses)({ ...fleet, name, unit: fleet.unitOn(name) })];
    });
    return collect({ root: fleet.root, fromDir, now: minute(minutes) });
  }

  beforeAll(async () => {
    fleet = await twoReleases(Object.fromEntries(titles.map((title) => [clusterOf(title), CASES[title][0]])));
    await run(0);
  });

  it.each(titles)('%s', (title) => {
    const [, , state, message] = CASES[title];
    const { sync, health, objects, unconfirmed = [] } = entryOn(clusterOf(title));
    const said = [...objects.filter(({ witness }) => witness).map((each) => each.message), ...unconfirmed];
    expect([`${sync} ${health}`, said]).toEqual([state, message ? [expect.stringMatching(message)] : []]);
  });

  it("stores no Secret's value", () => {
    expect(JSON.stringify(readFiles(`${fleet.root}/status`))).not.toContain(PASSWORD);
  });

  it('shows the causes, and what was not confirmed, in status', async () => {
    const { rows, notices } = (await status({ root: fleet.root, now: minute(0) })).status;
    expect(rows.flatMap(({ reasons }) => reasons.map(({ message }) => message))).toContain(
      "Argo CD's last sync failed: Secret shop/key: field is immutable (the rest is left out, as it may quote a Secret)",
    );
    expect(notices.map(({ message }) => message)).toContain(
      'shop-1: Secrets were not confirmed, as no Argo CD Application or Flux Kustomization was found for them',
    );
  });

  it('writes nothing while a failed sync is tried again', async () => {
    const retrying = argo((each, { old }) => {
      applied(each, old);
      syncing(each);
    });
    const changed = {
      'Argo CD is refused a Secret': retrying,
      "Argo CD's hook has failed and is gone": retrying,
      'Flux is refused a Secret': flux('applying'),
      'Flux is refused a Deployment': flux('applying'),
    };
    expect((await run(1, changed)).files).toEqual([]);
  });
});
