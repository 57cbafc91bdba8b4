apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: cilium.io}
spec:
  group: cilium.io
  kind: "*"
  description: Cilium's CiliumNetworkPolicy and settings need no status.
  health:
    statusOptional: true
