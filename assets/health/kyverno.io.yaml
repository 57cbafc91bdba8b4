apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: kyverno.io}
spec:
  group: kyverno.io
  kind: "*"
  description: Kyverno's exceptions and cleanup policies need no status, unlike a Policy or a ClusterPolicy.
  health:
    statusOptional: >-
      !(object.kind in ["Policy", "ClusterPolicy"])
