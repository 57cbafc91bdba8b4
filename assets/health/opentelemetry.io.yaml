apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: opentelemetry.io}
spec:
  group: opentelemetry.io
  kind: "*"
  description: >-
    An OpenTelemetryCollector is well once its pods are ready. A sidecar has none, and an Instrumentation needs no
    status.
  health:
    statusOptional: object.kind != "OpenTelemetryCollector" || has(object.status.version)
    progressing: object.status.scale.statusReplicas.split("/")[0] != object.status.scale.statusReplicas.split("/")[1]
    message: object.status.scale.statusReplicas + " pods are ready"
