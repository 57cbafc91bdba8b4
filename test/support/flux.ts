import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { objectsIn } from './builds.js';
import { yaml } from './fleets.js';
import { makeFolder } from './folders.js';

/** What the flux command makes of a folder, for a Kustomization with this spec. */
export function fluxBuild(folder, spec) {
  const object = {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name: 'one', namespace: 'flux-system' },
    spec: { interval: '1m', prune: true, sourceRef: { kind: 'GitRepository', name: 'fleet' }, ...spec },
  };
  const file = join(makeFolder({ 'one.yaml': yaml(object) }), 'one.yaml');
  const args = ['build', 'kustomization', 'one', `--path=${folder}`, `--kustomization-file=${file}`, '--dry-run'];
  const text = execFileSync('flux', args, { encoding: 'utf8', maxBuffer: 1 << 28, stdio: 'pipe' });
  return parseAllDocuments(text, { version: '1.1' }).flatMap((each) => each.toJS() ?? []);
}

/** The same for one unit of a fleet's output. `inCluster` stands for the variables of its `substituteFrom`. */
export function fluxBuildUnit(root, cluster, unit, inCluster = undefined) {
  const { spec } = objectsIn(root, cluster, '_flux')[`Kustomization/fanfold-${unit}`];
  const postBuild = inCluster ? { substitute: { ...inCluster, ...spec.postBuild.substitute } } : spec.postBuild;
  return fluxBuild(join(root, spec.path), { ...spec, postBuild });
}
