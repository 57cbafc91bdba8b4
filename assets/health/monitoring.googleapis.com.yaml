apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: monitoring.googleapis.com}
spec:
  group: monitoring.googleapis.com
  kind: "*"
  description: Google's PodMonitoring and Rules need no status.
  health:
    statusOptional: true
