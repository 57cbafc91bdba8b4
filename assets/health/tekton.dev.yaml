apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: tekton.dev}
spec:
  group: tekton.dev
  kind: "*"
  description: Tekton's Task and Pipeline need no status, unlike their runs.
  health:
    statusOptional: >-
      !object.kind.endsWith("Run")
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: triggers.tekton.dev}
spec:
  group: triggers.tekton.dev
  kind: "*"
  description: Of these, only an EventListener gets a status.
  health:
    statusOptional: object.kind != "EventListener"
