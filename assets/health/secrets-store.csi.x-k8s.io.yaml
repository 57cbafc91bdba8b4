apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: secrets-store.csi.x-k8s.io}
spec:
  group: secrets-store.csi.x-k8s.io
  kind: "*"
  description: A SecretProviderClass needs no status.
  health:
    statusOptional: true
