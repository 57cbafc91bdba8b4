apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: serving.knative.dev}
spec:
  group: serving.knative.dev
  kind: "*"
  description: Knative's Service, Route and Configuration. Ready is False only after a failure.
  health:
    statusOptional: false
    degraded: conditions.Ready.status == "False"
