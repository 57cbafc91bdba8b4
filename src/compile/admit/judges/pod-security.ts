import { getOrCreate } from '../../../core/collections.js';
import { formatPath, getIn, objectAt, type Path } from '../../../core/json.js';
import { podProblems, standardOf } from '../../../core/kube/admission/pod-security.js';
import { DIGEST_ANNOTATION } from '../../../core/kube/marks.js';
import { parseVersion } from '../../../core/kube/version.js';
import { builtInKinds, type WorkloadKinds } from '../../../core/kube/workload-kinds.js';
import { namespaceOf } from '../../namespaces.js';
import type { Judge, Violation } from '../judge.js';
import type { Site, Subject } from '../sites.js';

const MODES = ['enforce', 'warn'] as const;

/** Holds each pod template to the standard that its Namespace's labels name. */
export function podSecurity(kinds: WorkloadKinds): (site: Site) => Judge[] {
  const keys = new WeakMap<readonly Subject[], string>();
  const judges = new Map<string, Judge>();
  return (site) => {
    const { namespaces = [] } = site;
    const newest = parseVersion(site.cluster.kubernetesVersion ?? '')?.minor ?? Infinity;
    const key = getOrCreate(keys, namespaces, () =>
      namespaces
        .flatMap(({ object: { metadata } }) =>
          MODES.flatMap((mode) => {
            const standard = standardOf(metadata.labels, mode);
            return standard ? [metadata.name, mode, standard.level, standard.version] : [];
          }),
        )
        .join(),
    );
    return key === '' ? [] : [getOrCreate(judges, `${newest} ${key}`, () => judgeFor(site, newest, kinds))];
  };
}

/** Of the fields that copies commonly differ in, the standards look only at a pod's annotations. */
const dependsOn = (path: Path): boolean => path.at(-2) === 'annotations' && path.at(-1) !== DIGEST_ANNOTATION;

function judgeFor(site: Site, newest: number, kinds: WorkloadKinds): Judge {
  return {
    readsOld: false,
    concerns: (sample) => kinds.of(sample)?.podSpec !== undefined,
    judge({ subject: { object, isFilledLater, isSealed }, now }) {
      const namespace = site.namespace(namespaceOf(object));
      const { podTemplate, podSpec = [] } = kinds.of(object) ?? {};
      const source = isFilledLater ? now.applied : object;
      const spec = objectAt(source, ...podSpec);
      if (!namespace || !spec || isSealed) return { findings: [], dependsOn };
      const template = { metadata: (podTemplate && getIn(source, [...podTemplate, 'metadata'])) ?? {}, spec };
      // An operator may add what its kind's template lacks, and nothing runs a PodTemplate.
      const isCertain = builtInKinds.of(object) !== undefined && object.kind !== 'PodTemplate';
      const found = new Map<string, Violation>();
      for (const mode of MODES) {
        const standard = standardOf(namespace.object.metadata.labels, mode);
        if (!standard) continue;
        const { level } = standard;
        for (const problem of podProblems(template, { level, version: Math.min(standard.version, newest) })) {
          const [top, ...rest] = problem.path;
          const path = top === 'spec' ? [...podSpec, ...rest] : [...(podTemplate ?? []), ...problem.path];
          const isEnforced = mode === 'enforce';
          const effect = isEnforced
            ? `The cluster refuses ${object.kind === 'Pod' ? 'the Pod' : 'its pods, though the sync succeeds'}. `
            : '';
          getOrCreate(
            found,
            path.join(),
            (): Violation => ({
              weight: isEnforced && isCertain ? 'new' : 'warning',
              id: `${path.join()} ${mode} ${level}`,
              message: `${formatPath(path)} ${problem.says}, since Namespace ${namespace.object.metadata.name} ${isEnforced ? 'enforces' : 'warns by'} the Pod Security level ${level}`,
              remedy: `${effect}Change the field, or the Namespace's label pod-security.kubernetes.io/${mode}.`,
              causes: [path],
              judges: [namespace.key],
              mutable: podTemplate ?? true,
            }),
          );
        }
      }
      return { findings: [...found.values()], dependsOn };
    },
  };
}
