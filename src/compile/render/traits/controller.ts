import { compact, getIn, type JsonObject, listAt, objectAt, setIn, stringAt } from '../../../core/json.js';
import { describeObject, groupKindOf, type KubeObject } from '../../../core/kube/object.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { defineTrait, type Refusal, type TraitContext } from '../trait.js';
import { writtenAutoscalerOf } from './shared/neighbours.js';
import { podTemplateOf } from './shared/pods.js';
import { selectPods } from './shared/selectors.js';

const schema = shape.object(
  '',
  {
    kind: shape.enum('What keeps the pods running.', ['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob']),
    schedule: shape.string('For a CronJob: when it runs, such as "0 3 * * *".', {
      pattern: '^\\s*(@\\w+( \\S+)?|\\S+(\\s+\\S+){4})\\s*$',
    }),
  },
  ['kind'],
);
type Properties = TypeOf<typeof schema>;

/** The controller adds 11 characters to a CronJob's name, and a Job's must fit in a label. */
const LONGEST_NAME: Readonly<Record<string, number>> = { CronJob: 52, Job: 63 };

const isBatch = (kind: string): boolean => kind === 'Job' || kind === 'CronJob';
const apiVersionOf = (kind: string): string => (isBatch(kind) ? 'batch/v1' : 'apps/v1');

export const controller = defineTrait({
  type: 'controller',
  description: "Runs a PodTemplate, or another controller's template, as the given kind.",
  appliesTo: 'Objects with a pod template.',
  schema,
  example: { target: { kind: 'Deployment', name: 'web' }, properties: { kind: 'DaemonSet' } },
  suits: (object, _properties, context) =>
    groupKindOf(object) !== 'Pod' && podTemplateOf(object, context) !== undefined,
  check: (_objects, { kind, schedule }) =>
    schedule === undefined || kind === 'CronJob'
      ? undefined
      : { refused: `a ${kind} has no schedule`, remedy: 'Remove it, or set kind to CronJob.', path: ['schedule'] },
  apply(object, properties, context) {
    const { kind, schedule } = properties;
    const apiVersion = apiVersionOf(kind);
    if (groupKindOf(object) === groupKindOf({ apiVersion, kind })) {
      return schedule === undefined ? object : setIn(object, ['spec', 'schedule'], schedule);
    }
    const spec = isBatch(kind) ? batchSpec(object, properties, context) : longRunningSpec(object, kind, context);
    return refuse(object, properties, context) ?? { apiVersion, kind, metadata: object.metadata, spec };
  },
});

function refuse(object: KubeObject, { kind, schedule }: Properties, context: TraitContext): Refusal | undefined {
  if (kind === 'CronJob' && schedule === undefined) {
    return { refused: 'a CronJob needs a schedule', remedy: 'Add one, such as schedule: "0 3 * * *".' };
  }
  const longest = LONGEST_NAME[kind] ?? Infinity;
  if (object.metadata.name.length > longest) {
    return { refused: `a ${kind}'s name has at most ${longest} characters`, remedy: 'Shorten the name.' };
  }
  if (listAt(object, 'spec', 'volumeClaimTemplates').length > 0) {
    return {
      refused: `a ${kind} has no volumeClaimTemplates, so the pods would lose their storage`,
      remedy: 'Replace them with volumes in a patch first, or keep the StatefulSet.',
    };
  }
  const autoscaler = object.kind === kind ? undefined : writtenAutoscalerOf(object, context);
  return (
    autoscaler && {
      refused: `${describeObject(autoscaler)} would be left scaling a ${object.kind} that is gone`,
      remedy: 'Patch its scaleTargetRef first, or remove it. One that the "autoscale" trait adds follows by itself.',
    }
  );
}

/** The pods of a Deployment, StatefulSet or DaemonSet must always restart, and cannot have a deadline. */
function longRunningSpec(source: KubeObject, kind: string, context: TraitContext): JsonObject {
  const { object, selector } = selectPods(source, context);
  const template = podTemplateOf(object, context) ?? {};
  const { restartPolicy, activeDeadlineSeconds: _deadline, ...podSpec } = objectAt(template, 'spec') ?? {};
  const { minReadySeconds, revisionHistoryLimit } = objectAt(object, 'spec') ?? {};
  const replicas = context.kinds.of(object)?.replicas;
  return compact({
    replicas: replicas && kind !== 'DaemonSet' ? getIn(object, replicas) : undefined,
    serviceName: kind === 'StatefulSet' ? object.metadata.name : undefined,
    minReadySeconds,
    revisionHistoryLimit,
    selector,
    template: { ...template, spec: restartPolicy === 'Always' ? { ...podSpec, restartPolicy } : podSpec },
  });
}

/** A Job's pods cannot have restartPolicy Always. Other settings are kept when converting between Job and CronJob. */
function batchSpec(object: KubeObject, { kind, schedule }: Properties, context: TraitContext): JsonObject {
  const source = podTemplateOf(object, context) ?? {};
  const ends = stringAt(source, 'spec', 'restartPolicy') === 'Never';
  const template = setIn(source, ['spec', 'restartPolicy'], ends ? 'Never' : 'OnFailure');
  const own = isBatch(object.kind) ? objectAt(object, 'spec') : undefined;
  const {
    selector: _selector,
    manualSelector: _manual,
    suspend: _suspend,
    ...job
  } = objectAt(own, 'jobTemplate', 'spec') ?? own ?? {};
  const suspend = own?.suspend;
  return compact(
    kind === 'Job' ? { ...job, suspend, template } : { schedule, suspend, jobTemplate: { spec: { ...job, template } } },
  );
}
