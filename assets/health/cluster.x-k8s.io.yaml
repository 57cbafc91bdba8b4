apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: cluster.x-k8s.io}
spec:
  group: cluster.x-k8s.io
  kind: "*"
  description: Cluster API's Cluster, Machine, MachineSet, MachineDeployment and MachinePool must have a status.
  health:
    statusOptional: object.kind in ["ClusterClass", "MachineDrainRule"]
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: machinehealthcheck.cluster.x-k8s.io}
spec:
  group: cluster.x-k8s.io
  kind: MachineHealthCheck
  description: A MachineHealthCheck has failed once so many machines are unhealthy that it may repair none.
  health:
    degraded: conditions.RemediationAllowed.status == "False"
    suspended: conditions.Paused.status == "True"
    progressing: object.status.?currentHealthy.orValue(0) < object.status.expectedMachines
    healthy: >-
      "RemediationAllowed" in conditions || has(object.status.expectedMachines)
    message: '"some of its machines are not healthy"'
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: subgroups.cluster.x-k8s.io}
spec:
  group: "*.cluster.x-k8s.io"
  kind: "*"
  description: The kinds of Cluster API's providers. A template or an identity needs no status.
  health:
    statusOptional: object.kind.endsWith("Template") || object.kind.endsWith("Identity")
