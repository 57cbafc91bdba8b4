import { getIn, isObject, type JsonObject, keysOf, listAt, objectAt, stringAt } from '../../../json.js';
import { selectsOwnPods } from '../rules.js';
import {
  atMostOne,
  below,
  type Check,
  exactlyOne,
  fault,
  forbids,
  formAt,
  goesWith,
  inside,
  needs,
  needsAny,
  onlyWith,
  type Table,
  upTo,
  when,
} from './check.js';
import { containerResource } from './containers.js';
import {
  allOf,
  choice,
  countOrPercent,
  countOrShare,
  dnsLabel,
  domainPath,
  isZero,
  labels,
  longest,
  notNegative,
  pathSegment,
  positive,
  positiveAmount,
  qualifiedName,
  range,
  text,
} from './forms.js';
import { usesOwnVolumes } from './pods.js';
import { schedule, timeZone } from './schedule.js';

const selectsSomething: Check = ({ selector }) =>
  isObject(selector) &&
  keysOf(selector.matchLabels).length + keysOf(selector.matchExpressions).length === 0 &&
  fault('selector', 'selects every pod', "Give it matchLabels from the pod template's labels.");

const deadlineAfterReady: Check = ({ progressDeadlineSeconds, minReadySeconds }) =>
  Number(progressDeadlineSeconds ?? 600) <= Number(minReadySeconds ?? 0) &&
  fault(
    progressDeadlineSeconds === undefined ? 'minReadySeconds' : 'progressDeadlineSeconds',
    'leaves a rollout no time',
    'Make progressDeadlineSeconds, which is 600 by default, more than minReadySeconds.',
  );

const NO_PROGRESS = fault('maxUnavailable', 'cannot be 0 when maxSurge is 0', 'Raise one of the two.');

const surgesOrStops: Check = ({ maxSurge, maxUnavailable }) => {
  const [surges, stops] = [!isZero(maxSurge ?? 0), !isZero(maxUnavailable ?? 1)];
  if (surges && stops)
    return fault('maxSurge', 'needs a maxUnavailable of 0 in a DaemonSet', 'Set one of the two to 0.');
  return !surges && !stops && NO_PROGRESS;
};

const mountsOwnVolumes: Check = (spec) => {
  const claims = listAt(spec, 'volumeClaimTemplates').map((claim) => objectAt(claim, 'metadata') ?? {});
  return below(['template', 'spec'], usesOwnVolumes(objectAt(spec, 'template', 'spec') ?? {}, claims));
};

const isIndexed = ({ completionMode }: JsonObject): boolean => completionMode === 'Indexed';

/** The name is the value of a label on the Job's pods, and with an index it is their host name. */
const namesItsPods: Check = ({ metadata, spec }, context) => {
  const [name = '', job = {}] = [stringAt(metadata, 'name'), objectAt(spec)];
  const count = Number(job.completions ?? 0);
  const faults = isIndexed(job) && count > 0 ? dnsLabel(`${name}-${count - 1}`, context) : undefined;
  return below(['metadata', 'name'], (job.manualSelector !== true && longest(63)(name, context)) || faults);
};

/** The server sets these labels itself, and a manifest that was copied from a cluster has another Job's. */
const leavesLabelsAlone: Check = ({ metadata, spec }) =>
  ['template.metadata.labels', 'selector.matchLabels'].map((field) =>
    Object.entries(objectAt(spec, ...field.split('.')) ?? {}).map(([key, value]) => {
      const label = key.replace('batch.kubernetes.io/', '');
      const isWrong = label === 'controller-uid' || (label === 'job-name' && value !== stringAt(metadata, 'name'));
      return isWrong && fault(['spec', ...field.split('.'), key], 'is set by the server', 'Remove it.');
    }),
  );

const onlyOwnLabels: Check = ({ matchLabels }) =>
  keysOf(matchLabels).some((key) => !/job-name$|controller-uid$/.test(String(key))) &&
  fault('', 'is made by the server', 'Remove it, or set manualSelector: true.');

const exitCodes: Check = ({ operator, values }) =>
  listAt(values).map(
    (code, index, codes) =>
      ((code === 0 && operator === 'In') || Number(code) <= Number(codes[index - 1] ?? -Infinity)) &&
      fault(['values', index], 'is out of place', 'List the codes once each, in rising order, and without 0 under In.'),
  );

const namesOwnContainer: Check = (job, context) => {
  const containers = ['containers', 'initContainers'].flatMap((list) => listAt(job, 'template', 'spec', list));
  const names = containers.map((container) => stringAt(container, 'name')).join(' ');
  return formAt('podFailurePolicy.rules.onExitCodes.containerName', choice(names))(job, context);
};

const METRICS = {
  Resource: 'resource',
  ContainerResource: 'containerResource',
  Pods: 'pods',
  Object: 'object',
  External: 'external',
};

/** With a feature gate, an autoscaler that reads something other than its pods can scale to 0. */
const keepsOnePod = when(
  ({ metrics }) => !listAt(metrics).some((metric) => getIn(metric, ['object']) ?? getIn(metric, ['external'])),
  formAt('minReplicas', positive),
);

/** What runs pods, scales them and guards them. */
export const CONTROLLERS: Table = {
  'apps.v1.DaemonSetSpec apps.v1.DeploymentSpec apps.v1.ReplicaSetSpec apps.v1.StatefulSetSpec': [selectsSomething],
  'apps.v1.DaemonSetSpec apps.v1.DeploymentSpec apps.v1.ReplicaSetSpec apps.v1.StatefulSetSpec core.v1.ReplicationControllerSpec':
    [
      { 'replicas minReadySeconds': notNegative, 'template.spec.restartPolicy': choice('Always') },
      inside('template.spec', forbids('activeDeadlineSeconds', 'in pods that are kept running')),
    ],
  'apps.v1.DaemonSetSpec apps.v1.DeploymentSpec': [{ revisionHistoryLimit: notNegative }],
  'apps.v1.ControllerRevision': [{ revision: notNegative }],
  'apps.v1.DaemonSetUpdateStrategy': [
    when(
      ({ type }) => type !== 'OnDelete',
      formAt('rollingUpdate.maxSurge rollingUpdate.maxUnavailable', countOrShare),
      inside('rollingUpdate', surgesOrStops),
    ),
  ],
  'apps.v1.DeploymentSpec': [deadlineAfterReady],
  'apps.v1.ReplicaSetSpec': [when(({ selector }) => selector, selectsOwnPods)],
  'apps.v1.RollingUpdateDeployment': [
    { maxSurge: countOrPercent, maxUnavailable: countOrShare },
    ({ maxSurge, maxUnavailable }) => isZero(maxSurge) && isZero(maxUnavailable) && NO_PROGRESS,
  ],
  'apps.v1.RollingUpdateStatefulSetStrategy': [{ partition: notNegative }],
  'apps.v1.StatefulSet': [{ 'metadata.name': dnsLabel }],
  'apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy': [{ 'whenDeleted whenScaled': choice('Retain Delete') }],
  'apps.v1.StatefulSetSpec': [
    { serviceName: dnsLabel, 'ordinals.start': notNegative, 'volumeClaimTemplates.metadata.name': dnsLabel },
    inside('volumeClaimTemplates', needs('metadata spec'), inside('metadata', needs('name'))),
    mountsOwnVolumes,
  ],
  'apps.v1.StatefulSetUpdateStrategy': [
    when(({ type }) => type === 'OnDelete', forbids('rollingUpdate', 'when type is OnDelete')),
  ],
  'autoscaling.v1.CrossVersionObjectReference autoscaling.v2.CrossVersionObjectReference': [
    { 'kind name': pathSegment },
  ],
  'autoscaling.v1.HorizontalPodAutoscalerSpec': [{ targetCPUUtilizationPercentage: positive }],
  'autoscaling.v1.HorizontalPodAutoscalerSpec autoscaling.v2.HorizontalPodAutoscalerSpec': [
    { minReplicas: notNegative, maxReplicas: positive },
    needs('maxReplicas'),
    upTo('minReplicas', 'maxReplicas'),
    keepsOnePod,
    when(
      ({ scaleTargetRef }, { release }) =>
        release >= 34 && stringAt(scaleTargetRef, 'kind') !== 'ReplicationController',
      inside(
        'scaleTargetRef',
        needs('apiVersion'),
        formAt('apiVersion', text('a group and a version', 'Write it like apps/v1.', /^[^/]+\/[^/]*$/)),
      ),
    ),
  ],
  'autoscaling.v2.ContainerResourceMetricSource': [
    { name: containerResource, container: dnsLabel },
    needs('name container target'),
  ],
  'autoscaling.v2.ContainerResourceMetricSource autoscaling.v2.ResourceMetricSource': [
    inside('target', exactlyOne('averageUtilization averageValue')),
  ],
  'autoscaling.v2.ExternalMetricSource': [needs('metric target'), inside('target', exactlyOne('value averageValue'))],
  'autoscaling.v2.HPAScalingPolicy': [
    { type: choice('Pods Percent'), value: positive, periodSeconds: range(1, 1800) },
    needs('value periodSeconds'),
  ],
  'autoscaling.v2.HPAScalingRules': [
    { stabilizationWindowSeconds: range(0, 3600), selectPolicy: choice('Max Min Disabled') },
  ],
  'autoscaling.v2.MetricIdentifier': [{ name: pathSegment }, needs('name')],
  'autoscaling.v2.MetricSpec': [
    { type: choice(Object.keys(METRICS).join(' ')) },
    ...Object.entries(METRICS).map(([type, field]) => goesWith('type', type, field)),
  ],
  'autoscaling.v2.MetricTarget': [
    {
      type: choice('Utilization Value AverageValue'),
      'value averageValue': positiveAmount,
      averageUtilization: positive,
    },
  ],
  'autoscaling.v2.ObjectMetricSource': [
    needs('describedObject metric target'),
    inside('target', needsAny('value averageValue')),
  ],
  'autoscaling.v2.PodsMetricSource': [needs('metric target'), inside('target', needs('averageValue'))],
  'batch.v1.CronJobSpec': [
    { schedule, timeZone, 'startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit': notNegative },
    inside(
      'jobTemplate.spec',
      forbids('selector', 'in a CronJob'),
      ({ manualSelector }) =>
        manualSelector === true && fault('manualSelector', 'cannot be true in a CronJob', 'Remove it.'),
    ),
  ],
  'batch.v1.Job': [
    namesItsPods,
    when(
      ({ spec }) => getIn(spec, ['manualSelector']) !== true,
      leavesLabelsAlone,
      inside('spec.selector', onlyOwnLabels),
    ),
  ],
  'batch.v1.JobSpec': [
    {
      'parallelism completions activeDeadlineSeconds backoffLimit backoffLimitPerIndex maxFailedIndexes ttlSecondsAfterFinished':
        notNegative,
      managedBy: allOf(domainPath, longest(63)),
    },
    onlyWith('completionMode', 'Indexed', 'backoffLimitPerIndex maxFailedIndexes successPolicy'),
    when(
      (job, { kind }) => isIndexed(job) && (kind !== 'Job' || job.parallelism !== undefined),
      needs('completions', 'when completionMode is Indexed'),
    ),
    when(isIndexed, formAt('parallelism', range(0, 100_000))),
    when(
      ({ maxFailedIndexes }) => maxFailedIndexes !== undefined,
      needs('backoffLimitPerIndex', 'beside maxFailedIndexes'),
    ),
    upTo('maxFailedIndexes', 'completions'),
    when(
      ({ manualSelector }, { kind }) => manualSelector && kind === 'Job',
      needs('selector', 'when manualSelector is true'),
      when(({ selector }) => selector, selectsOwnPods),
    ),
    ({ successPolicy, completions }) =>
      listAt(successPolicy, 'rules').map((rule, index) => {
        const last = Number(/\d+$/.exec(stringAt(rule, 'succeededIndexes') ?? '')?.[0] ?? -1);
        return (
          Math.max(last + 1, Number(getIn(rule, ['succeededCount']) ?? 0)) > Number(completions ?? Infinity) &&
          fault(['successPolicy', 'rules', index], 'asks for more than completions', 'Lower it, or raise completions.')
        );
      }),
    when(
      ({ podFailurePolicy }) => podFailurePolicy,
      formAt('template.spec.restartPolicy', choice('Never')),
      formAt('podReplacementPolicy', choice('Failed')),
      namesOwnContainer,
      when(
        ({ backoffLimitPerIndex }) => backoffLimitPerIndex === undefined,
        formAt('podFailurePolicy.rules.action', choice('FailJob Ignore Count')),
      ),
    ),
  ],
  'batch.v1.PodFailurePolicyOnExitCodesRequirement': [needs('operator values'), exitCodes],
  'batch.v1.PodFailurePolicyOnPodConditionsPattern': [
    { type: qualifiedName, status: choice('True False Unknown') },
    needs('type'),
  ],
  'batch.v1.PodFailurePolicyRule': [needs('action'), exactlyOne('onExitCodes onPodConditions')],
  'batch.v1.SuccessPolicy': [needs('rules')],
  'batch.v1.SuccessPolicyRule': [
    {
      succeededCount: notNegative,
      succeededIndexes: text('a list of indexes', 'Write it like 0,2-4.', /^\d+(-\d+)?(,\d+(-\d+)?)*$/),
    },
    needsAny('succeededCount succeededIndexes'),
  ],
  'core.v1.ReplicationControllerSpec': [
    { selector: labels },
    needs('template'),
    ({ selector, template }) => template && selectsOwnPods({ selector: { matchLabels: selector }, template }),
  ],
  'policy.v1.PodDisruptionBudgetSpec': [
    { 'minAvailable maxUnavailable': countOrShare },
    atMostOne('minAvailable maxUnavailable'),
  ],
};
