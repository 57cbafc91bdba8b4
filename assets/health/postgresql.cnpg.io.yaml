apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: cluster.postgresql.cnpg.io}
spec:
  group: postgresql.cnpg.io
  kind: Cluster
  description: CloudNativePG's Cluster, by its phase. It has also failed if it cannot archive its log.
  health:
    degraded: >-
      object.status.phase.matches("(?i)fail|unrecoverable|unable|cannot|invalid|error")
      || conditions.ContinuousArchiving.status == "False"
    suspended: >-
      object.metadata.annotations["cnpg.io/hibernation"] == "on"
      || object.metadata.annotations["cnpg.io/reconciliationLoop"] == "disabled"
      || object.status.phase == "Waiting for user action"
    progressing: conditions.Ready.status == "False" || object.status.readyInstances < object.spec.instances
    healthy: object.status.phase == "Cluster in healthy state"
    message: object.status.phase
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: postgresql.cnpg.io}
spec:
  group: postgresql.cnpg.io
  kind: "*"
  description: >-
    A Database, Publication or Subscription must have been applied. A Pooler, a ScheduledBackup and a catalog need
    no status.
  health:
    statusOptional: object.kind in ["Pooler", "ScheduledBackup"] || object.kind.endsWith("Catalog")
    degraded: >-
      !object.status.applied
    message: object.status.message
