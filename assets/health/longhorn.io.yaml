apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: longhorn.io}
spec:
  group: longhorn.io
  kind: "*"
  description: Longhorn's RecurringJob and Setting need no status.
  health:
    statusOptional: object.kind in ["RecurringJob", "Setting"]
