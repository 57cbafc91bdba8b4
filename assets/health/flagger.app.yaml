apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: flagger.app}
spec:
  group: flagger.app
  kind: "*"
  description: Flagger's MetricTemplate and AlertProvider need no status.
  health:
    statusOptional: object.kind in ["MetricTemplate", "AlertProvider"]
