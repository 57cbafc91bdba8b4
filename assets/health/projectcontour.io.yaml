apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: projectcontour.io}
spec:
  group: projectcontour.io
  kind: "*"
  description: Contour's settings need no status, unlike an HTTPProxy.
  health:
    statusOptional: >-
      !(object.kind in ["HTTPProxy", "ExtensionService"])
