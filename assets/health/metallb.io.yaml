apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: metallb.io}
spec:
  group: metallb.io
  kind: "*"
  description: MetalLB's IPAddressPool and other settings need no status.
  health:
    statusOptional: true
