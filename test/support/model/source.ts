import { minute } from '../dumps.js';
import { cluster, deployment, ours, placement, traitPolicy, workload, yaml } from '../fleets.js';

// The model's fleet as plain values, and the source files that say the same. Times are in minutes.

export const HEARTBEAT = 20;

/** What a seed's fleet is like. The features have different periods, so that a range of seeds mixes them all. */
export function termsOf(seed) {
  const deadline = seed % 5 < 2 ? 25 : undefined;
  return {
    overlap: seed % 2 === 1,
    divided: seed % 4 < 2,
    onFailure: seed % 3 === 0 ? 'rollback' : 'halt',
    covers: seed % 7 < 2 ? ['updates', 'installs', 'removals'] : ['updates'],
    pick: seed % 11 < 4 ? { count: 6, handover: seed % 11 < 2 } : undefined,
    waves: [
      { name: 'staging', env: 'staging', soak: 10, maxUnknown: 1, deadline },
      { name: 'canary', env: 'prod', count: 2, soak: 20, deadline },
      { name: 'prod', env: 'prod', soak: 0, manual: seed % 3 === 1, maxUnknown: 1 },
      { name: 'rest', soak: 0 },
    ],
  };
}

/** What a version of the source puts on a cluster, apart from its replicas. */
export function lookOf({ tag, mark, sizes }, { name, zone }) {
  return `v${tag} ${zone === 'a' ? `m${mark}` : '-'} s${sizes[name]}`;
}

export function lookIn(text) {
  const found = (pattern) => pattern.exec(text)?.[1] ?? '-';
  return text && [/web:(v\d+)/, /value: "?(m\d+)/, /value: "?(s\d+)/].map(found).join(' ');
}

export function replicasIn(text = '') {
  return Number(/replicas: (\d+)/.exec(text)?.[1] ?? 0);
}

/** Without a time, as for a build, it is enough that the Hold selects the cluster. */
export function holds({ label: [key, value], from = 0, until = Infinity, hasWindows }, member, now) {
  if (member[key] !== value) return false;
  const hour = Math.floor(now / 60) + member.offset;
  return now === undefined || (from <= now && now < until && !(hasWindows && hour % 2 === 0));
}

const labelled = (key, value) => ({ matchLabels: { [key]: value } });
const setEnv = (set) => [{ type: 'env', properties: { set } }];
const minutes = (count) => (count ? `${count}m` : undefined);
const time = (at) => (at === undefined ? undefined : minute(at).toISOString().replace('.000', ''));
const EVEN_HOURS = Array.from({ length: 12 }, (_, index) => ({
  from: `${index * 2}:00`,
  to: `${index * 2 + 1}:00`,
  timeZone: '${{ cluster.properties.timeZone }}',
}));

export const FIXED_FILES = {
  'fanfold.yaml': `collect: {heartbeat: ${HEARTBEAT}m}\n`,
  'templates/shop/workload.yaml': yaml(
    workload('shop', { namespace: 'shop', traits: setEnv({ SIZE: '${{ cluster.properties.size }}' }) }),
  ),
  // It runs nothing. A selector for a label that no cluster has would be taken for a typing mistake.
  'clusters/spare.yaml': yaml(
    cluster('spare', { env: 'none', zone: 'a', shop: 'off', pin: 'on' }, { properties: { timeZone: 'UTC' } }),
  ),
};

/** The documents of the other files, by path. */
export function documentsOf({ terms, version, clusters, holds }) {
  const { overlap, onFailure, covers, pick, divided, waves } = terms;
  const weights = ['a', 'b'].map((zone, index) => ({
    clusters: labelled('zone', zone),
    weight: version.weights[index],
  }));
  const replicas = divided ? [{ total: version.total, weights }] : undefined;
  const written = waves.slice(0, -1).map(({ env, soak, deadline, ...rest }) => ({
    ...{ ...rest, clusters: labelled('env', env) },
    ...{ soak: minutes(soak), deadline: minutes(deadline) },
  }));
  return {
    'templates/shop/web.yaml': [deployment('web', { image: `example.com/web:v${version.tag}` })],
    'clusters/all.yaml': [...clusters.values()].map(({ name, env, zone, shop, pin, offset, isTainted }) =>
      cluster(
        name,
        { env, zone, shop, pin },
        {
          properties: { size: `s${version.sizes[name]}`, timeZone: offset ? `Etc/GMT-${offset}` : 'UTC' },
          taints: isTainted ? [{ key: 'down', effect: 'NoExecute' }] : undefined,
        },
      ),
    ),
    'policies/all.yaml': [
      placement('all', { clusters: labelled('shop', 'on'), pick, replicas }),
      traitPolicy('mark', { clusters: labelled('zone', 'a'), traits: setEnv({ MARK: `m${version.mark}` }) }),
      ours('RolloutPolicy', 'careful', { workloads: {}, overlap, onFailure, covers, waves: written }),
      ...holds.map(({ name, label, from, until, hasWindows }) =>
        ours('Hold', name, {
          ...{ clusters: labelled(...label), reason: 'Testing', from: time(from), until: time(until) },
          except: hasWindows ? EVEN_HOURS : undefined,
        }),
      ),
    ],
  };
}
