apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: crossplane.io}
spec:
  group: "*.crossplane.io"
  kind: "*"
  description: >-
    Crossplane. A managed resource and a CompositeResourceDefinition must have a status. A ProviderConfig, a
    Composition and the like need none.
  health:
    statusOptional: >-
      !has(object.spec.forProvider) && object.kind != "CompositeResourceDefinition"
---
apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: pkg.crossplane.io}
spec:
  group: pkg.crossplane.io
  kind: "*"
  description: Crossplane's Provider, Function and Configuration must be both installed and healthy.
  health:
    statusOptional: >-
      !(object.kind in ["Provider", "Function", "Configuration"])
    progressing: conditions.Installed.status == "True" && !("Healthy" in conditions)
    message: '"it is installed, but not yet healthy"'
