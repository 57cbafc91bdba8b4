apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: upbound.io}
spec:
  group: "*.upbound.io"
  kind: "*"
  description: >-
    Upbound's providers for Crossplane. A managed resource must have a status, and a ProviderConfig needs none.
  health:
    statusOptional: >-
      !has(object.spec.forProvider)
