apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: fluent.io}
spec:
  group: "*.fluent.io"
  kind: "*"
  description: The Fluent Operator's kinds get no status.
  health:
    statusOptional: true
