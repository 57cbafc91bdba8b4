apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: rollout.argoproj.io}
spec:
  group: argoproj.io
  kind: Rollout
  description: Argo Rollouts. A Rollout that waits at a step is Suspended, and so holds the next wave.
  health:
    degraded: >-
      object.status.phase == "Degraded" || object.status.abort
      || conditions.InvalidSpec.status == "True"
      || conditions.Progressing.reason in ["ProgressDeadlineExceeded", "RolloutAborted"]
    suspended: object.spec.paused || object.status.phase == "Paused" || size(object.status.pauseConditions) > 0
    progressing: >-
      object.metadata.annotations["rollout.argoproj.io/workload-generation"] !=
      object.status.workloadObservedGeneration
      || object.status.stableRS != object.status.currentPodHash
    healthy: >-
      has(object.status.phase) ? object.status.phase == "Healthy"
      : conditions.Available.status == "True" && object.status.?updatedReplicas.orValue(0) == object.status.replicas
    message: object.status.message
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: application.argoproj.io}
spec:
  group: argoproj.io
  kind: Application
  description: An Argo CD Application is well once it is both Synced and Healthy.
  health:
    degraded: >-
      object.status.health.status == "Degraded" || conditions.exists(name, name.endsWith("Error"))
      || (object.status.sync.status != "Synced" && object.status.operationState.phase in ["Failed", "Error"])
    suspended: object.status.health.status == "Suspended"
    healthy: object.status.health.status == "Healthy" && object.status.sync.status == "Synced"
    message: >-
      "Argo CD says " + object.status.sync.status + " and " + object.status.health.status
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: argoproj.io}
spec:
  group: argoproj.io
  kind: "*"
  description: An AppProject, a template or a CronWorkflow needs no status.
  health:
    statusOptional: object.kind in ["AppProject", "CronWorkflow"] || object.kind.endsWith("Template")
