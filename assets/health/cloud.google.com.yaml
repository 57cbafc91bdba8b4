apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: cloud.google.com}
spec:
  group: cloud.google.com
  kind: "*"
  description: GKE's BackendConfig gets no status.
  health:
    statusOptional: true
