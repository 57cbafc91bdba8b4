import { getIn, type Json, listAt, own, stringAt } from '../../../core/json.js';
import { identityOf, type KubeObject, nameOf, type ObjectName } from '../../../core/kube/object.js';
import { commitIn, type Locate, type Trouble, type Witness } from './witness.js';

/** Flux checks health after it has applied and pruned, so these say that a revision is on the cluster. */
const AFTER_APPLYING = ['ReconciliationSucceeded', 'HealthCheckFailed', 'HealthCheckCanceled'];
/** With these reasons, Flux stopped before it read the folder. */
const OBSTACLES: Readonly<Record<string, string>> = {
  DependencyNotReady: 'Flux waits for a dependency',
  ArtifactFailed: 'Flux cannot get the source',
  AccessDenied: 'Flux may not read the source',
};

/** Nothing for a Kustomization that syncs something else, or syncs to another cluster. */
export function readKustomization(kustomization: KubeObject, locate: Locate): Witness[] {
  const { spec, status } = kustomization;
  const place = locate(stringAt(spec, 'path'));
  if (place === undefined || getIn(spec, ['kubeConfig']) !== undefined) return [];
  const condition = (type: string): Json | undefined =>
    listAt(status, 'conditions').find((each) => stringAt(each, 'type') === type);
  const [state, reason = '', detail] = ['status', 'reason', 'message'].map((key) => stringAt(condition('Ready'), key));
  const isChecking = state === 'Unknown' && stringAt(condition('Healthy'), 'status') === 'Unknown';

  // `lastAppliedRevision` waits for the health checks. We judge health ourselves, so a release that fails them counts.
  const [attempted, passed] = [stringAt(status, 'lastAttemptedRevision'), stringAt(status, 'lastAppliedRevision')];
  const recorded = listAt(status, 'history').find((each) =>
    AFTER_APPLYING.includes(stringAt(each, 'lastReconciledStatus') ?? ''),
  );
  const isPastApplying = AFTER_APPLYING.includes(reason) || (isChecking && isCheckingHealth(condition('Reconciling')));
  const applied = (isPastApplying ? attempted : stringAt(recorded, 'metadata', 'revision')) ?? passed;
  // An OCI artifact may name the commit that it was made from.
  const origin = applied === passed ? stringAt(status, 'lastAppliedOriginRevision') : undefined;

  const blocked = state === 'False' ? own(OBSTACLES, reason) : undefined;
  const hasFailed = state === 'False' && blocked === undefined && !isPastApplying;
  const failure = { summary: "Flux's last sync failed", commit: commitIn(attempted), ...culpritIn(detail ?? '') };
  const suspension = getIn(spec, ['suspend']) === true ? { summary: 'Flux is suspended' } : undefined;
  return [
    {
      tool: 'Flux',
      name: nameOf(identityOf(kustomization)),
      ...place,
      applied: commitIn(origin) ?? commitIn(applied),
      isBusy: state === 'Unknown' && attempted !== applied,
      ...(hasFailed && { failure }),
      obstacle: suspension ?? (blocked === undefined ? undefined : { summary: blocked, detail }),
    },
  ];
}

function isCheckingHealth(reconciling: Json | undefined): boolean {
  return stringAt(reconciling, 'message')?.startsWith('Running health checks') ?? false;
}

/** An error about one object begins with `Kind/namespace/name` or `Kind/name`. */
function culpritIn(message: string): Pick<Trouble, 'object' | 'detail'> {
  const [whole = '', kind, namespace, name] = /^([A-Z]\w*)\/(?:([\w.-]+)\/)?([\w.:-]+) /.exec(message) ?? [];
  if (kind === undefined || name === undefined) return { detail: message };
  const object: ObjectName = { kind, ...(namespace && { namespace }), name };
  return { object, detail: message.slice(whole.length) };
}
