import { join } from 'node:path';
import { parse } from 'yaml';
import { Diagnostics } from '../../src/core/diagnostics.js';
import { Output } from '../../src/output/output.js';
import { diskTree } from '../../src/system/store/disk.js';
import { makeFolder, readFiles } from './folders.js';

const outputOf = (root) => Output.read(diskTree(join(root, 'rendered')), 'rendered', new Diagnostics());

/** An object as a cluster on which all is well would serve it; a copy that may be changed. */
function running(rendered) {
  const object = structuredClone(rendered);
  Object.assign(object.metadata, { generation: 1, resourceVersion: '1' });
  if (object.kind !== 'Deployment') return object;
  const { replicas = 1 } = object.spec;
  const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
  return { ...object, status: { observedGeneration: 1, ...counts } };
}

/**
 * A folder of dumps of a built fleet, for `--from-dir`. `change(objects, cluster)` may edit a cluster's objects in
 * place, return others, or return null for no dump.
 */
export function makeDumps(root, change = (_objects, _cluster): unknown => undefined) {
  const output = outputOf(root);
  const files = output.clusters.map((cluster) => {
    const objects = [...output.units(cluster).keys()]
      .flatMap((unit) => output.objects(cluster, unit))
      .map(({ object }) => running(object));
    const changed = change(objects, cluster);
    const items = Array.isArray(changed) ? changed : objects;
    return [`${cluster}.json`, changed === null ? null : JSON.stringify({ apiVersion: 'v1', items, kind: 'List' })];
  });
  return makeFolder(Object.fromEntries(files));
}

export const ofKind = (objects, kind) => objects.find((object) => object.kind === kind);
export const reportOf = (root, cluster) => parse(readFiles(join(root, 'status'))[`clusters/${cluster}.yaml`]);
export const statusOf = (root, workload) => parse(readFiles(join(root, 'status'))[`workloads/${workload}.yaml`]);

/** So many minutes after the start of 2026. */
export const minute = (minutes) => new Date(Date.UTC(2026, 0, 1, 0, minutes));
