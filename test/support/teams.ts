import { join } from 'node:path';
import { build } from '../../src/index.js';
import { cluster, configMap, deployment, ours, placement, service, workload, yaml } from './fleets.js';
import { makeFolder, readFiles, writeFiles } from './folders.js';

// A fleet that the teams red and blue share with the platform, whose workload is `core`.

export const team = (name, spec = {}) =>
  ours('Team', name, {
    owners: [`@example/${name}`],
    paths: [`templates/${name}-*/**`, `templates/_${name}/**`, `policies/${name}/**`],
    namespaces: [name, `${name}-*`, 'shared'],
    ...spec,
  });

export const teamsFile = (red = {}, blue = {}) => ({
  'policies/teams.yaml': yaml(team('red', red), team('blue', blue)),
});

export const described = (name, spec = {}, labels = undefined) => ({
  [`templates/${name}/workload.yaml`]: yaml(workload(name, { namespace: name, ...spec }, labels)),
});

export const running = (name, tag = '1') => ({
  [`templates/${name}/app.yaml`]: yaml(deployment('app', { image: `example.com/${name}:${tag}` }), service('app')),
});

export const object = (apiVersion, kind, metadata, rest = {}) => ({ apiVersion, kind, metadata, ...rest });

export const crd = (kind, scope, group = 'example.com') =>
  object(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    { name: `${kind.toLowerCase()}s.${group}` },
    {
      spec: {
        group,
        scope,
        names: { kind, plural: `${kind.toLowerCase()}s` },
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
          },
        ],
      },
    },
  );

export const teamFleet = (more = {}) => ({
  'fanfold.yaml': yaml({ output: { flux: { source: 'fleet' }, argocd: {} } }),
  'clusters/all.yaml': yaml(
    cluster('dev-1', { env: 'dev' }),
    cluster('eu-1', { env: 'prod' }, { capabilities: ['gpu'] }),
    cluster('us-1', { env: 'prod' }),
  ),
  ...teamsFile(),
  'policies/core.yaml': yaml(placement('core', { workloads: { names: ['core'] } })),
  'policies/red/place.yaml': yaml(placement('red')),
  'policies/blue/place.yaml': yaml(placement('blue')),
  ...described('core'),
  'templates/core/map.yaml': yaml(configMap('core')),
  ...Object.assign({}, ...['red-web', 'red-db', 'blue-web'].flatMap((name) => [described(name), running(name)])),
  ...more,
});

/** A scratch folder with these files, built once. */
export async function published(files) {
  const root = makeFolder(files);
  await build({ root });
  return root;
}

/**
 * All that the output holds of the workloads whose names match: their folders, their state files, and their documents in
 * the files that workloads share.
 */
export function outputOf(root, pattern) {
  const entries = Object.entries(readFiles(join(root, 'rendered'))).flatMap(([path, text]) => {
    if (pattern.test(path)) return [[path, text]];
    const documents = /\/(_\w+|\.argocd)\/manifests/.test(path) ? text.replace(/.*\n/, '').split('---\n') : [];
    const own = documents.filter((each) => pattern.test(/^ {2}name: .*/m.exec(each)?.[0] ?? ''));
    return own.length > 0 ? [[path, own]] : [];
  });
  return Object.fromEntries(entries);
}

export function keepGoing(root, edits, options = {}) {
  writeFiles(root, edits);
  return build({ root, keepGoing: true, ...options });
}
