apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: configuration.konghq.com}
spec:
  group: configuration.konghq.com
  kind: "*"
  description: Kong's KongPlugin and other settings need no status.
  health:
    statusOptional: true
