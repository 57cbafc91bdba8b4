apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: actions.github.com}
spec:
  group: actions.github.com
  kind: "*"
  description: The status of an AutoscalingRunnerSet only counts its runners.
  health:
    statusOptional: true
