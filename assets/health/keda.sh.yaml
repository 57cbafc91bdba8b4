apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: keda.sh}
spec:
  group: keda.sh
  kind: "*"
  description: >-
    KEDA's ScaledObject and ScaledJob. One that is idle is well, and one that has fallen back is not. A
    TriggerAuthentication needs no status.
  health:
    statusOptional: >-
      !object.kind.startsWith("Scaled")
    degraded: conditions.Ready.status == "False" || conditions.Fallback.status == "True"
    progressing: object.kind.startsWith("Scaled") && !("Ready" in conditions)
