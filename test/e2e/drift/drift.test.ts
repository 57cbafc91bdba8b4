import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { mapConcurrently, unique } from '../../../src/core/collections.js';
import { Diagnostics } from '../../../src/core/diagnostics.js';
import { equal } from '../../../src/core/json.js';
import { groupKindOf, isCrd, isSecret } from '../../../src/core/kube/object.js';
import { resourceOf } from '../../../src/core/kube/schemas/catalogue.js';
import { readDocuments } from '../../../src/core/kube/yaml/read.js';
import { driftRulesFor } from '../../../src/status/judge/drift.js';
import { clusterTools, startClusters } from '../../support/cluster.js';
import { corpus, describeWith, repository } from '../../support/tools.js';
import { Experiment } from './experiment.js';

const endingIn = (names) => new RegExp(`\\.(${names.trim().split(/\s+/).join('|')})$`);
const GATED = endingIn(`
  nodeAllocatableUpdatePeriodSeconds fileKeyRef stopSignal hostnameOverride (initC|c)ontainers.restartPolicy volumes.image
  clusterTrustBundle podCertificate extendedResourceName tolerance configSource dataSourceRef.namespace requestPolicy
  updateStrategy.rollingUpdate.maxUnavailable (exactly|firstAvailable).capacity perDeviceNodeSelection
  devices.(allNodes|allowMultipleAllocations|bindsToNode|nodeName|nodeSelector)`);
const MEANS_NOTHING = endingIn(`
  jobTemplate.spec.(suspend|manualSelector) service.path deletionGracePeriodSeconds currentVolumeAttributesClassName
  data.list`);
const isEmpty = (value) => [false, 0, '', [], {}].some((empty) => equal(value, empty));

/** Each row of the manual's table of limits, and the findings that it explains. */
const LIMITS = {
  'A field whose feature gate is off': ({ error, field }) => error === 'false' && GATED.test(field),
  'Something added to a map, or to a list with keys': ({ change }) => change === 'merged',
  'An addition of a sort that platforms make': ({ change, field }) =>
    ['added', 'filled'].includes(change) &&
    /(finalizers|volumeClaimTemplates\..+|ServiceAccount\.imagePullSecrets|^Pod\.spec\.tolerations(\.\w+)?)$/.test(
      field,
    ),
  'A value in place of one that the cluster was asked to choose': ({ change, field }) =>
    change === 'filled' &&
    /(\.(nodePort|healthCheckNodePort|volumeName)|^Pod\.spec\.(nodeName|schedulerName|serviceAccount(Name)?))$/.test(
      field,
    ),
  'A change to a field that a controller owns': ({ error, field }) =>
    error === 'missed' && /\.caBundle$|^Lease\.spec|^Pod\.spec\.containers\.imagePullPolicy$/.test(field),
  'The removal of an empty value that means the same as none': ({ change, field, rendered }) =>
    change === 'removed' && isEmpty(rendered) && MEANS_NOTHING.test(field),
  'The removal of an empty value from a custom resource': ({ change, source, rendered }) =>
    change === 'removed' && source !== 'built-in' && isEmpty(rendered),
  'Something added to a custom resource': ({ change, source, rendered }) =>
    source !== 'built-in' && (change === 'added' || (change === 'filled' && equal(rendered, {}))),
  'A value in place of an empty one in a custom resource': ({ change, source, field, rendered }) =>
    change === 'filled' &&
    source !== 'built-in' &&
    rendered === '' &&
    /\.(protocol|path|host|serviceAccountName)$/.test(field),
};

function objectsIn(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('.yaml'))
    .sort()
    .flatMap((file) => readDocuments(readFileSync(join(folder, file)), file, new Diagnostics()))
    .flatMap(({ value }) => value.items ?? value)
    .filter((object) => object.metadata?.name && !isSecret(object));
}

/** A CRD that takes anything, for a kind whose own is not at hand. */
function openDefinition(object, catalogue) {
  const [group, name] = object.apiVersion.split('/');
  const plural = resourceOf(object, catalogue);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
    spec: {
      group,
      scope: 'Namespaced',
      names: { plural, kind: object.kind },
      versions: [{ name, served: true, storage: true, schema }],
    },
  };
}

describeWith(clusterTools, 'drift beside a real API server', () => {
  let clusters;
  let experiment;

  beforeAll(async () => {
    const starting = startClusters(['judge']);
    const own = objectsIn(join(repository, 'test/fixtures/drift'));
    const all = [...own, ...(corpus ? objectsIn(join(corpus, 'manifests')) : [])];
    const { catalogue } = driftRulesFor(all, []);
    const undefinedKinds = all.filter(({ apiVersion, kind }) => !catalogue.kindInfo(apiVersion, kind));
    const open = new Map(undefinedKinds.map((object) => [groupKindOf(object), openDefinition(object, catalogue)]));
    const namespaces = unique(all.flatMap(({ metadata }) => metadata.namespace ?? []));
    // What other objects need has to exist, so it cannot be created again and again.
    const isNeeded = (object) =>
      isCrd(object) ? object.spec.names.kind !== 'Gadget' : object.kind === 'Namespace' && !own.includes(object);
    const subjects = all.filter((object) => !isNeeded(object));

    clusters = await starting;
    experiment = new Experiment(clusters, driftRulesFor([...all, ...open.values()], []), driftRulesFor([], []));
    const apply = (objects) => mapConcurrently(objects, 4, (object) => experiment.apply(object));
    await apply(namespaces.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })));
    await apply([...all.filter(isNeeded), ...open.values()]);
    await clusters.crdsEstablished('judge');
    const trials = subjects.flatMap((object) => experiment.trialsOf(object, own.includes(object)));
    await mapConcurrently(trials, 4, (trial) => trial());
    // Webhooks go last, since nothing answers them.
    await apply(subjects.filter((object) => !object.webhooks));
    await apply(subjects.filter((object) => object.webhooks));
    console.log(`${all.length} objects of ${unique(all.map(groupKindOf)).length} kinds`, experiment.counts);
  }, 400_000);
  afterAll(() => clusters?.stop());

  it('finds no false drift, and misses none, but for the known limits', () => {
    const unexplained = experiment.findings.filter((finding) => !Object.values(LIMITS).some((fits) => fits(finding)));
    expect(unique(unexplained.map((finding) => JSON.stringify(finding).slice(0, 250)))).toEqual([]);
    expect(experiment.counts.changed).toBeGreaterThan(2500);
  });

  it('meets each limit that the manual lists, and the manual lists each', () => {
    const page = readFileSync(join(repository, 'docs/reference/drift.md'), 'utf8');
    const section = /^## Limits\n([^]*?)^##/m.exec(page)[1];
    const rows = [...section.matchAll(/^\| (.+?) \| (?:missed|false drift) \|/gm)].map(([, name]) => name);
    expect(rows).toEqual(Object.keys(LIMITS).filter((name) => experiment.findings.some(LIMITS[name])));
    expect(rows).toEqual(Object.keys(LIMITS));
  });
});
