apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: getambassador.io}
spec:
  group: getambassador.io
  kind: "*"
  description: Emissary's Mapping and other settings get no status by default.
  health:
    statusOptional: true
